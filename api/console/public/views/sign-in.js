// Trades a token for a cookie. The page keeps neither.

import { call, ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { form, input, invalid, submit } from "../lib/forms.js";
import { code, notice } from "../lib/parts.js";

/** @param {string} secret A token, or the code of a sign-in link. */
export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw invalid("token", "a token has no spaces or accents: copy it again");
  const header = /** @type {never} */ ({ Authorization: `Bearer ${secret}` });
  await call("POST /v1/session", { header }).catch((error) => {
    throw error instanceof ApiError && !error.isTransient ? invalid("token", error.message) : error;
  });
}

/** @param {() => Promise<void>} signedIn @param {string} [remark] */
export function signInForm(signedIn, remark) {
  return h(
    "main",
    "sign-in",
    h("h1", "brand", h("img", { src: "/console/icon.svg", alt: "" }), "Tapfleet"),
    remark && notice("warn", remark),
    form(
      (values) => signIn(values.required("token")).then(signedIn),
      input("Token", "token", { type: "password", autocomplete: "current-password", autofocus: true }),
      submit("Sign in"),
    ),
    h("p", "muted", "No token at hand? ", code("tapfleet console"), " prints a link that signs you in once."),
  );
}
