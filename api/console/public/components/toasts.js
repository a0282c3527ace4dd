// Shows the messages of lib/toasts.js.

/** @import { Toast } from "../lib/toasts.js" */

import { h } from "../lib/preact.js";
import { dismiss, useToasts } from "../lib/toasts.js";
import { Button } from "./buttons.js";
import { Notice } from "./parts.js";

export function Toasts() {
  const messages = useToasts().map((toast) => h(Message, { key: toast.id, toast }));
  return h("div", { class: "toasts", role: "status" }, messages);
}

/** @param {{ toast: Toast }} props */
function Message({ toast: { id, text, look, isLasting } }) {
  if (!isLasting) return h(Notice, { look }, text);
  return h(
    Notice,
    { look: `${look} lasting` },
    h("p", { role: "alert" }, text),
    h(Button, { onClick: () => dismiss(id) }, "Dismiss"),
  );
}
