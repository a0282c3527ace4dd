// What the settings pages share.

/** @import { Child } from "console" */

import { h } from "../lib/dom.js";
import { submit } from "../lib/forms.js";
import { heading, linkButton, to } from "../lib/parts.js";

const PAGES = { models: "Models", devices: "Devices", secrets: "Secrets", tokens: "Tokens", webhooks: "Webhooks" };

/** @param {keyof PAGES} page @param {Child[]} content */
export function settings(page, ...content) {
  const tabs = Object.entries(PAGES).map(([own, label]) =>
    h("a", { href: to(["settings", own]), "aria-current": own === page && "page" }, label),
  );
  return [heading("Settings"), h("nav", { class: "tabs", "aria-label": "Settings" }, tabs), content];
}

/** @param {keyof PAGES} page @param {string} purpose @param {string} [add] The label of the way to a new one. */
export function intro(page, purpose, add) {
  return h(
    "div",
    "row apart",
    h("p", "muted", purpose),
    add && linkButton(`${to(["settings", page])}?new`, add, "primary"),
  );
}

/** @param {keyof PAGES} page @param {string} title @param {Child[]} content */
export function editor(page, title, ...content) {
  return settings(page, h("section", "card narrow", h("h2", {}, title), content));
}

/** @param {keyof PAGES} page @param {string} label */
export function saveOrLeave(page, label = "Save") {
  return h("div", "row", submit(label), linkButton(to(["settings", page]), "Cancel"));
}
