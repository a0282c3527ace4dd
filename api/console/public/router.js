// Which page a URL stands for.

/** @import { Role } from "api" */
/** @import { Children, PageProps } from "console" */
/** @typedef {{ path: string, query: URLSearchParams }} Place */

import { LinkButton } from "./components/buttons.js";
import { Empty } from "./components/parts.js";
import { Failure } from "./components/pending.js";
import { FlowsPage, NewFlowPage } from "./editor/flows.js";
import { EditorPage } from "./editor/page.js";
import { useAbortable } from "./lib/hooks.js";
import { h, useErrorBoundary, useLayoutEffect, useState } from "./lib/preact.js";
import { may } from "./lib/session.js";
import { DeviceSettingsPage } from "./settings/devices.js";
import { ModelsPage } from "./settings/models.js";
import { SecretsPage } from "./settings/secrets.js";
import { TeamsPage } from "./settings/teams.js";
import { TokensPage } from "./settings/tokens.js";
import { DeliveriesPage, WebhooksPage } from "./settings/webhooks.js";
import { ControlPage } from "./task/control.js";
import { TaskPage } from "./task/page.js";
import { AuditPage } from "./views/audit.js";
import { BatchesPage, BatchPage } from "./views/batches.js";
import { DevicePage } from "./views/device.js";
import { FleetPage } from "./views/fleet.js";
import { InboxPage } from "./views/inbox.js";
import { NewTaskPage } from "./views/new-task.js";
import { RecordingsPage } from "./views/recordings.js";
import { SchedulePage } from "./views/schedule.js";
import { SchedulesPage } from "./views/schedules.js";
import { StatsPage } from "./views/stats.js";
import { SuitesPage } from "./views/suites.js";
import { TasksPage } from "./views/tasks.js";

/** @type {[path: string, least: Role, page: (props: PageProps) => Children][]} */
const ROUTES = [
  ["/", "viewer", FleetPage],
  ["/devices/:id", "viewer", DevicePage],
  ["/new", "operator", NewTaskPage],
  ["/tasks", "viewer", TasksPage],
  ["/tasks/:id", "viewer", TaskPage],
  ["/tasks/:id/control", "operator", ControlPage],
  ["/inbox", "viewer", InboxPage],
  ["/batches", "viewer", BatchesPage],
  ["/batches/:id", "viewer", BatchPage],
  ["/flows", "viewer", FlowsPage],
  ["/flows/new", "operator", NewFlowPage],
  ["/flows/:id", "viewer", EditorPage],
  ["/suites", "viewer", SuitesPage],
  ["/schedules", "viewer", SchedulesPage],
  ["/schedules/:id", "viewer", SchedulePage],
  ["/recordings", "viewer", RecordingsPage],
  ["/stats", "viewer", StatsPage],
  ["/audit", "admin", AuditPage],
  ["/settings", "admin", ModelsPage],
  ["/settings/models", "admin", ModelsPage],
  ["/settings/devices", "admin", DeviceSettingsPage],
  ["/settings/secrets", "admin", SecretsPage],
  ["/settings/teams", "admin", TeamsPage],
  ["/settings/tokens", "admin", TokensPage],
  ["/settings/webhooks", "admin", WebhooksPage],
  ["/settings/webhooks/:id", "admin", DeliveriesPage],
];

/** Each visit has a `query` object of its own, so an effect can depend on it. */
export function useLocation() {
  const [place, setPlace] = useState(readLocation);
  useAbortable((signal) => window.addEventListener("hashchange", () => setPlace(readLocation()), { signal }), []);
  return place;
}

/** A page that throws, as on a malformed URL, leaves the shell standing. @param {Place} props */
export function Router({ path, query }) {
  const [error, retry] = useErrorBoundary();
  useLayoutEffect(() => {
    if (error) retry();
  }, [query]);
  return error ? h(Failure, { error, onRetry: retry }) : h(Page, { path, query });
}

/** @param {Place} props */
function Page({ path, query }) {
  for (const [pattern, least, page] of ROUTES) {
    const found = path.match(`^${pattern.replace(":id", "([^/]+)")}$`);
    if (!found) continue;
    if (may(least)) return h(page, { id: decodeURIComponent(found[1] ?? ""), query });
    return h(Empty, { title: "Not for this token", advice: `This page needs the role ${least}. Ask an admin for it.` });
  }
  const advice = "Check the address, or start from the fleet.";
  return h(Empty, { title: "No such page", advice }, h(LinkButton, { href: "#/" }, "Fleet"));
}

/** @returns {Place} */
function readLocation() {
  const [path, search] = (location.hash.slice(1) || "/").split(/\?(.*)/);
  return { path, query: new URLSearchParams(search) };
}
