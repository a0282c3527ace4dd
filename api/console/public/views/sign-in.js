// Trades a token, or the identity provider's word, for a cookie. The page keeps neither.

import { Button } from "../components/buttons.js";
import { Copyable } from "../components/copyable.js";
import { Input } from "../components/fields.js";
import { Form, Submit } from "../components/form.js";
import { Muted, Notice } from "../components/parts.js";
import { Toasts } from "../components/toasts.js";
import { ApiError, call } from "../lib/api.js";
import { useLoad, useTitle } from "../lib/hooks.js";
import { beginLogin } from "../lib/login.js";
import { h } from "../lib/preact.js";
import { invalid } from "../lib/values.js";

/** @param {string} secret A token, or the code of a sign-in link. */
export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw invalid("token", "a token has no spaces or accents: copy it again");
  const header = /** @type {never} */ ({ Authorization: `Bearer ${secret}` });
  await call("POST /v1/session", { header }).catch((error) => {
    throw error instanceof ApiError && !error.isTransient ? invalid("token", error.message) : error;
  });
}

/** @param {{ remark?: string, onSignedIn: () => Promise<void> }} props */
export function SignIn({ remark, onSignedIn }) {
  useTitle("Sign in");
  const methods = useLoad((signal) => call("GET /v1/login", { signal }), []).data;
  return h(
    "main",
    { class: "sign-in" },
    h("h1", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Tapfleet"),
    remark && h(Notice, { look: "warn" }, remark),
    methods?.oidc && h(Button, { look: "primary", onClick: () => beginLogin() }, "Use your company account"),
    h(
      Form,
      { onSubmit: (values) => signIn(values.required("token")).then(onSignedIn) },
      h(Input, { label: "Token", name: "token", type: "password", autocomplete: "current-password", autofocus: true }),
      h(Submit, null, "Sign in"),
    ),
    h(Muted, null, "No token at hand? ", h("code", null, "tapfleet console"), " prints a link that signs you in once."),
    h(Toasts, null),
  );
}

/** @param {{ code: string }} props */
export function CodeToPaste({ code }) {
  useTitle("Sign in");
  return h(
    "main",
    { class: "sign-in" },
    h("h1", { class: "brand" }, h("img", { src: "/console/icon.svg", alt: "" }), "Tapfleet"),
    h("p", null, "Paste this code into your own ", h("code", null, "tapfleet login"), "."),
    h(Copyable, { text: code }),
    h(Notice, { look: "warn" }, "Give it to nobody else. Whoever sent you here could sign in as you with it."),
    h(Toasts, null),
  );
}
