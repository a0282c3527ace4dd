// A batch's tasks by their devices. Tasks of one name share a row.

/** @import { TaskSummary } from "api" */

import { Empty, Link, Muted, Stack, tone } from "../components/parts.js";
import { count } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { to } from "../lib/urls.js";

const MARKS = { succeeded: "✓", failed: "✕", cancelled: "–", waiting: "?", paused: "‖", running: "▸", queued: "·" };
const MOST_CELLS = 10_000;

/** @param {{ tasks: TaskSummary[] }} props */
export function BatchGrid({ tasks }) {
  if (tasks.length === 0) return h(Empty, { title: "No task has that status", advice: "Choose another above." });
  const devices = [...new Set(tasks.map(deviceOf))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const named = [...Map.groupBy(tasks, (task) => task.name ?? "Unnamed")];
  const rows = named
    .slice(0, Math.ceil(MOST_CELLS / devices.length))
    .map(([name, tasks]) => h(GridRow, { key: name, name, tasks, devices }));
  const headings = devices.map((device) =>
    h("th", { key: device, scope: "col" }, device ? h(Link, { path: ["devices", device] }, device) : "no device"),
  );
  const head = h("thead", null, h("tr", null, h("th", null, "Task"), headings));
  const left = named.length - rows.length;
  return h(
    Stack,
    null,
    h("div", { class: "scrolls" }, h("table", { class: "grid" }, head, h("tbody", null, rows))),
    left > 0 && h(Muted, null, `${count(left, "more row")}: filter by status, or open the report.`),
  );
}

/** @param {{ name: string, tasks: TaskSummary[], devices: string[] }} props */
function GridRow({ name, tasks, devices }) {
  const byDevice = Map.groupBy(tasks, deviceOf);
  const cells = devices.map((device) =>
    h(
      "td",
      { key: device },
      byDevice.get(device)?.map((task) => h(Mark, { key: task.id, task })),
    ),
  );
  return h("tr", null, h("th", { scope: "row" }, name), cells);
}

/** @param {{ task: TaskSummary }} props */
function Mark({ task: { id, status, error, flaky } }) {
  const state = flaky ? "flaky" : status;
  const title = error ? `${state}: ${error.message}` : state;
  return h("a", { href: to(["tasks", id]), class: `mark ${tone(state)}`, title, "aria-label": title }, MARKS[status]);
}

/** @param {TaskSummary} task */
function deviceOf(task) {
  return task.device ?? task.wanted_device ?? "";
}
