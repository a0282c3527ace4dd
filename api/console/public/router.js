// Which view a URL stands for.

/** @import { Role } from "api" */
/** @import { Child, View } from "console" */

import { ApiError } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { pause } from "./lib/live.js";
import { button, empty, errorMessage, linkButton } from "./lib/parts.js";
import { may } from "./lib/session.js";
import { deviceSettings } from "./settings/devices.js";
import { models } from "./settings/models.js";
import { secrets } from "./settings/secrets.js";
import { tokens } from "./settings/tokens.js";
import { deliveries, webhooks } from "./settings/webhooks.js";
import { control } from "./task/control.js";
import { task } from "./task/page.js";
import { audit } from "./views/audit.js";
import { batch, batches } from "./views/batches.js";
import { device } from "./views/device.js";
import { fleet } from "./views/fleet.js";
import { inbox } from "./views/inbox.js";
import { newTask } from "./views/new-task.js";
import { recordings } from "./views/recordings.js";
import { schedules } from "./views/schedules.js";
import { stats } from "./views/stats.js";
import { tasks } from "./views/tasks.js";

/** @type {[path: string, least: Role, view: View][]} */
const ROUTES = [
  ["/", "viewer", fleet],
  ["/devices/:id", "viewer", device],
  ["/new", "operator", newTask],
  ["/tasks", "viewer", tasks],
  ["/tasks/:id", "viewer", task],
  ["/tasks/:id/control", "operator", control],
  ["/inbox", "viewer", inbox],
  ["/batches", "viewer", batches],
  ["/batches/:id", "viewer", batch],
  ["/schedules", "viewer", schedules],
  ["/recordings", "viewer", recordings],
  ["/stats", "viewer", stats],
  ["/audit", "admin", audit],
  ["/settings/models", "admin", models],
  ["/settings/devices", "admin", deviceSettings],
  ["/settings/secrets", "admin", secrets],
  ["/settings/tokens", "admin", tokens],
  ["/settings/webhooks", "admin", webhooks],
  ["/settings/webhooks/:id", "admin", deliveries],
];
const RETRY_MS = 1000;

/** @param {HTMLElement} main @param {AbortSignal} signedIn */
export function route(main, signedIn) {
  let [visit, shownPath] = [new AbortController(), ""];
  const show = async () => {
    visit.abort();
    visit = new AbortController();
    const signal = AbortSignal.any([signedIn, visit.signal]);
    const [path, search] = (location.hash.slice(1) || "/").split(/\?(.*)/);
    if (path !== shownPath) fill(main, h("p", "loading", "Loading…"));
    const content = await open(path, new URLSearchParams(search), signal).catch((error) => {
      if (error instanceof ApiError && error.isTransient)
        pause(RETRY_MS, signal).then(() => (signal.aborted ? undefined : show()));
      return failure(error, show);
    });
    if (signal.aborted) return;
    fill(main, content);
    document.title = `${main.querySelector("h1")?.textContent ?? "Console"} · Tapfleet`;
    if (path !== shownPath) window.scrollTo(0, 0);
    const first = main.querySelector("[autofocus]") ?? (path !== shownPath && main);
    if (first instanceof HTMLElement) first.focus({ preventScroll: first === main });
    shownPath = path;
  };
  window.addEventListener("hashchange", show, { signal: signedIn });
  show();
}

/** @param {string} path @param {URLSearchParams} query @param {AbortSignal} signal @returns {Promise<Child>} */
async function open(path, query, signal) {
  for (const [pattern, least, view] of ROUTES) {
    const found = path.match(`^${pattern.replace(":id", "([^/]+)")}$`);
    if (!found) continue;
    if (!may(least)) return empty("Not for this token", `This page needs the role ${least}. Ask an admin for it.`);
    return view({ id: decodeURIComponent(found[1] ?? ""), query, signal });
  }
  return empty("No such page", "Check the address, or start from the fleet.", linkButton("#/", "Fleet"));
}

/** @param {unknown} error @param {() => unknown} again */
function failure(error, again) {
  const isMissing = error instanceof ApiError && error.status === 404;
  const next = isMissing ? linkButton("#/", "Back to the fleet") : button("Try again", again);
  return empty(isMissing ? "Not found" : "This could not be loaded", errorMessage(error), next);
}
