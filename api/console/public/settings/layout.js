// What the settings pages share.

/** @import { Parent } from "console" */
/** @typedef {keyof typeof PAGES} Page */

import { LinkButton } from "../components/buttons.js";
import { Copyable } from "../components/copyable.js";
import { Submit } from "../components/form.js";
import { Heading, Muted, Row } from "../components/parts.js";
import { Fragment, h } from "../lib/preact.js";
import { to } from "../lib/urls.js";

const PAGES = {
  models: "Models",
  devices: "Devices",
  secrets: "Secrets",
  tokens: "Tokens",
  teams: "Teams",
  webhooks: "Webhooks",
};

/** @param {Parent<{ page: Page }>} props */
export function Settings({ page, children }) {
  const tabs = Object.entries(PAGES).map(([key, label]) =>
    h("a", { key, href: to(["settings", key]), "aria-current": key === page ? "page" : undefined }, label),
  );
  return h(
    Fragment,
    null,
    h(Heading, { title: "Settings" }),
    h("nav", { class: "tabs", "aria-label": "Settings" }, tabs),
    children,
  );
}

/** @param {Parent<{ page: Page, purpose: string, add?: string }>} props `add` is the label of the way to a new one. */
export function Overview({ page, purpose, add, children }) {
  const link = add && h(LinkButton, { href: `${to(["settings", page])}?new`, look: "primary" }, add);
  return h(Settings, { page }, h("div", { class: "row apart" }, h(Muted, null, purpose), link), children);
}

/** @param {Parent<{ page: Page, title: string }>} props */
export function Editor({ page, title, children }) {
  return h(Settings, { page }, h("section", { class: "card narrow" }, h("h2", null, title), children));
}

/** @param {{ page: Page, label?: string }} props */
export function SaveOrLeave({ page, label = "Save" }) {
  return h(Row, null, h(Submit, null, label), h(LinkButton, { href: to(["settings", page]) }, "Cancel"));
}

/** @param {{ page: Page, what: string, value: string }} props */
export function ShownOnce({ page, what, value }) {
  return h(
    "div",
    { class: "stack", role: "status" },
    h("p", null, `Copy the ${what} now. It is not shown again.`),
    h(Copyable, { text: value }),
    h(Row, null, h(LinkButton, { href: to(["settings", page]) }, "Done")),
  );
}
