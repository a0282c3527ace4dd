// Signs in, and then shows the view that the URL names.

import { call, apiEvents, ApiError } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { announce, errorMessage, toasts } from "./lib/parts.js";
import { session } from "./lib/session.js";
import { route } from "./router.js";
import { connection, shell } from "./shell.js";
import { signIn, signInForm } from "./views/sign-in.js";

const LINK = "#/sign-in/";

let signedIn = new AbortController();

/** @param {string} [remark] */
function showSignIn(remark) {
  signedIn.abort();
  session.token = undefined;
  document.title = "Sign in · Tapfleet";
  fill(document.body, signInForm(start, remark));
}

async function start() {
  const code = location.hash.startsWith(LINK) && location.hash.slice(LINK.length);
  if (code) history.replaceState(null, "", "#/");
  signedIn.abort();
  session.token = undefined;
  // A link that is opened twice is spent, but its session may be good.
  const spent = code && (await signIn(code).then(() => "", errorMessage));
  try {
    session.token = await call("GET /v1/session", {});
  } catch (error) {
    return showSignIn(spent || (error instanceof ApiError && error.status === 401 ? undefined : errorMessage(error)));
  }
  signedIn = new AbortController();
  const { sidebar, main } = shell(signedIn.signal, showSignIn);
  fill(document.body, sidebar, main, connection, toasts);
  route(main, signedIn.signal);
}

apiEvents.addEventListener("unauthorized", () => {
  if (session.token) showSignIn("Your session has ended, or its token has: sign in again.");
});
apiEvents.addEventListener("other_session", async () => {
  const was = session.token?.name;
  if (!was) return;
  fill(document.body);
  await start();
  if (session.token) announce(`Another tab has signed in, so this one is now ${session.token.name}, and not ${was}.`);
});
window.addEventListener("hashchange", () => location.hash.startsWith(LINK) && start());
start();
