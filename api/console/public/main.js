// Signs in, and then shows the console.

import { ApiError, apiEvents, call } from "./lib/api.js";
import { errorMessage } from "./lib/format.js";
import { finishLogin } from "./lib/login.js";
import { h, render } from "./lib/preact.js";
import { session } from "./lib/session.js";
import { announce } from "./lib/toasts.js";
import { Shell } from "./shell.js";
import { CodeToPaste, SignIn, signIn } from "./views/sign-in.js";

const LINK = "#/sign-in/";

/** Unmounts the shell, so that nothing of one token's is shown or asked for under another. */
function endSession() {
  if (session.token) render(null, document.body);
  session.token = undefined;
}

/** @param {string} [remark] */
function showSignIn(remark) {
  endSession();
  render(h(SignIn, { remark, onSignedIn: start }), document.body);
}

async function start() {
  const code = location.hash.startsWith(LINK) && location.hash.slice(LINK.length);
  if (code) history.replaceState(null, "", "#/");
  endSession();
  // A link that is opened twice is spent, but its session may be good.
  const spent = code && (await signIn(code).then(() => "", errorMessage));
  try {
    const toPaste = await finishLogin();
    if (toPaste) return render(h(CodeToPaste, { code: toPaste }), document.body);
  } catch (error) {
    return showSignIn(errorMessage(error));
  }
  try {
    session.token = await call("GET /v1/session", {});
  } catch (error) {
    return showSignIn(spent || (error instanceof ApiError && error.status === 401 ? undefined : errorMessage(error)));
  }
  render(h(Shell, { onSignedOut: () => showSignIn() }), document.body);
}

apiEvents.addEventListener("unauthorized", () => {
  if (session.token) showSignIn("Your session has ended, or its token has: sign in again.");
});
apiEvents.addEventListener("other_session", async () => {
  const was = session.token?.name;
  if (!was) return;
  await start();
  if (session.token) announce(`Another tab has signed in, so this one is now ${session.token.name}, and not ${was}.`);
});
window.addEventListener("hashchange", () => location.hash.startsWith(LINK) && start());
start();
