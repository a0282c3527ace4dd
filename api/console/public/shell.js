// What stands around every page.

/** @import { Role } from "api" */

import { Button, LinkButton } from "./components/buttons.js";
import { Toasts } from "./components/toasts.js";
import { apiEvents, call } from "./lib/api.js";
import { useAbortable } from "./lib/hooks.js";
import { beginLogin, forgetTeams, teamsOf } from "./lib/login.js";
import { poll } from "./lib/polling.js";
import { Fragment, h, useLayoutEffect, useRef, useState } from "./lib/preact.js";
import { DEFAULT_TEAM, may, session } from "./lib/session.js";
import { Router, useLocation } from "./router.js";

/** @type {[label: string, href: string, isAt: RegExp, least: Role][]} */
const PLACES = [
  ["Fleet", "#/", /^\/($|devices)/, "viewer"],
  ["Tasks", "#/tasks", /^\/tasks/, "viewer"],
  ["Inbox", "#/inbox", /^\/inbox/, "viewer"],
  ["Batches", "#/batches", /^\/batches/, "viewer"],
  ["Flows", "#/flows", /^\/flows/, "viewer"],
  ["Suites", "#/suites", /^\/suites/, "viewer"],
  ["Schedules", "#/schedules", /^\/schedules/, "viewer"],
  ["Recordings", "#/recordings", /^\/recordings/, "viewer"],
  ["Statistics", "#/stats", /^\/stats/, "viewer"],
  ["Audit log", "#/audit", /^\/audit/, "admin"],
  ["Settings", "#/settings/models", /^\/settings/, "admin"],
];
const THEMES = ["system", "light", "dark"];
const MOST_COUNTED = 99;

// The sign-in page has the theme too.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? THEMES[0];

/** @param {{ onSignedOut: () => void }} props */
export function Shell({ onSignedOut }) {
  const { path, query } = useLocation();
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    window.scrollTo(0, 0);
    if (!main.current?.querySelector("[autofocus]")) main.current?.focus({ preventScroll: true });
  }, [path, query.get("cursor")]);
  return h(
    Fragment,
    null,
    h(Sidebar, { path, onSkip: () => main.current?.focus(), onSignedOut }),
    h("main", { ref: main, tabIndex: -1 }, h(Router, { key: path, path, query })),
    h(ConnectionWarning, null),
    h(Toasts, null),
  );
}

/** @param {{ path: string, onSkip: () => void, onSignedOut: () => void }} props */
function Sidebar({ path, onSkip, onSignedOut }) {
  const links = PLACES.filter(([, , , least]) => may(least)).map(([label, href, isAt]) =>
    h(
      "a",
      { key: href, href, "aria-current": isAt.test(path) ? "page" : undefined },
      label,
      href === "#/inbox" && h(WaitingCount, null),
    ),
  );
  return h(
    "header",
    { class: "sidebar" },
    h(Button, { look: "skip", onClick: onSkip }, "Skip to the content"),
    h("a", { class: "brand", href: "#/" }, h("img", { src: "/console/icon.svg", alt: "" }), "Tapfleet"),
    may("operator") && h(LinkButton, { href: "#/new", look: "primary" }, "New task"),
    h("nav", { "aria-label": "Views" }, links),
    h(
      "div",
      { class: "account" },
      h(Account, null),
      h(ThemeButton, null),
      h("a", { href: "/docs/", target: "_blank" }, "API reference"),
      h(Button, { look: "quiet", onClick: () => signOut().then(onSignedOut) }, "Sign out"),
    ),
  );
}

/** A fleet with one team never hears of teams. */
function Account() {
  const { name, role, team } = session.token ?? {};
  const others = teamsOf(name).filter((it) => it !== team);
  return h(
    Fragment,
    null,
    h("p", null, h("strong", null, name), ` · ${role}`, (team !== DEFAULT_TEAM || others.length > 0) && ` in ${team}`),
    others.map((it) => h(Button, { key: it, look: "quiet", onClick: () => beginLogin(it) }, `Switch to ${it}`)),
  );
}

function WaitingCount() {
  const [count, setCount] = useState("0");
  useAbortable((signal) => {
    const read = () =>
      call("GET /v1/tasks", { query: { status: "waiting", limit: MOST_COUNTED }, signal }).then(
        ({ items, next_cursor }) => setCount(`${items.length}${next_cursor ? "+" : ""}`),
        // It is on every page, so it leaves failures to the page to report.
        () => {},
      );
    read();
    poll(signal, read);
  }, []);
  return h("span", { class: "count", hidden: count === "0" }, count);
}

function ThemeButton() {
  const { dataset } = document.documentElement;
  const [theme, setTheme] = useState(dataset.theme ?? "");
  const change = () => {
    const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    dataset.theme = next;
    localStorage.setItem("theme", next);
    setTheme(next);
  };
  return h("button", { type: "button", class: "quiet", onClick: change }, `Theme: ${theme}`);
}

function ConnectionWarning() {
  const [isLost, setLost] = useState(false);
  useAbortable((signal) => {
    apiEvents.addEventListener("lost", () => setLost(true), { signal });
    apiEvents.addEventListener("reached", () => setLost(false), { signal });
  }, []);
  return h(
    "div",
    { class: "connection", role: "alert", hidden: !isLost },
    "The API cannot be reached, so this may be out of date. Trying again…",
  );
}

async function signOut() {
  await call("DELETE /v1/session", {});
  // The drafts of forms are there.
  sessionStorage.clear();
  forgetTeams();
}
