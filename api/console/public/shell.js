// What stands around every view.

/** @import { Role } from "api" */

import { call, apiEvents } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { watch } from "./lib/live.js";
import { button, linkButton } from "./lib/parts.js";
import { may, session } from "./lib/session.js";

/** @type {[label: string, href: string, isAt: RegExp, least: Role][]} */
const PLACES = [
  ["Fleet", "#/", /^(#\/?(\?|$)|#\/devices|$)/, "viewer"],
  ["Tasks", "#/tasks", /^#\/tasks/, "viewer"],
  ["Inbox", "#/inbox", /^#\/inbox/, "viewer"],
  ["Batches", "#/batches", /^#\/batches/, "viewer"],
  ["Schedules", "#/schedules", /^#\/schedules/, "viewer"],
  ["Recordings", "#/recordings", /^#\/recordings/, "viewer"],
  ["Statistics", "#/stats", /^#\/stats/, "viewer"],
  ["Audit log", "#/audit", /^#\/audit/, "admin"],
  ["Settings", "#/settings/models", /^#\/settings/, "admin"],
];
const THEMES = ["system", "light", "dark"];
const MOST_COUNTED = 99;

export const connection = h(
  "div",
  { class: "connection", role: "alert", hidden: true },
  "The API cannot be reached, so this may be out of date. Trying again…",
);
apiEvents.addEventListener("lost", () => connection.toggleAttribute("hidden", false));
apiEvents.addEventListener("reached", () => connection.toggleAttribute("hidden", true));
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? THEMES[0];

/** @param {AbortSignal} signal @param {() => void} signedOut */
export function shell(signal, signedOut) {
  const main = h("main", { tabindex: -1 });
  const signOut = async () => {
    await call("DELETE /v1/session", {});
    signedOut();
  };
  const sidebar = h(
    "div",
    "sidebar",
    button("Skip to the content", () => main.focus(), { look: "skip" }),
    h("a", { class: "brand", href: "#/" }, h("img", { src: "/console/icon.svg", alt: "" }), "Tapfleet"),
    may("operator") && linkButton("#/new", "New task", "primary"),
    navigation(signal),
    h(
      "footer",
      {},
      h("p", {}, h("strong", {}, session.token?.name), ` · ${session.token?.role}`),
      themeButton(),
      h("a", { href: "/docs/", target: "_blank" }, "API reference"),
      button("Sign out", signOut, { look: "quiet" }),
    ),
  );
  return { sidebar, main };
}

/** @param {AbortSignal} signal */
function navigation(signal) {
  const waiting = h("span", { class: "count", hidden: true });
  const places = PLACES.filter(([, , , least]) => may(least));
  const links = places.map(([label, href]) => h("a", { href }, label, href === "#/inbox" && waiting));
  const mark = () => {
    for (const [index, [, , isAt]] of places.entries())
      links[index].ariaCurrent = isAt.test(location.hash) ? "page" : null;
  };
  window.addEventListener("hashchange", mark, { signal });
  mark();
  watch(
    signal,
    () => call("GET /v1/tasks", { query: { status: "waiting", limit: MOST_COUNTED }, signal }).catch(() => null),
    (page) => {
      if (!page) return;
      waiting.hidden = page.items.length === 0;
      waiting.textContent = `${page.items.length}${page.next_cursor ? "+" : ""}`;
    },
  );
  return h("nav", { "aria-label": "Views" }, links);
}

function themeButton() {
  const { dataset } = document.documentElement;
  const next = () => {
    dataset.theme = THEMES[(THEMES.indexOf(dataset.theme ?? "") + 1) % THEMES.length];
    localStorage.setItem("theme", dataset.theme);
    element.textContent = `Theme: ${dataset.theme}`;
  };
  const element = button(`Theme: ${dataset.theme}`, next, { look: "quiet" });
  return element;
}
