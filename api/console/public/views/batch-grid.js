// A batch's tasks by their devices. Tasks of one name share a row.

/** @import { TaskSummary } from "api" */
/** @typedef {{ name: string, cells: Pick<TaskSummary, "id" | "status" | "error">[][] }} Row */

import { h, listIn, valueIn } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { empty, linkTo, to, tone } from "../lib/parts.js";

const MARKS = { succeeded: "✓", failed: "✕", cancelled: "–", waiting: "?", paused: "‖", running: "▸", queued: "·" };
const MOST_CELLS = 10_000;

export function grid() {
  const [head, body, foot] = [h("tr"), h("tbody"), h("div", "stack")];
  const scroller = h("div", "scrolls", h("table", "grid", h("thead", {}, head), body));
  const showDevices = valueIn(head, (/** @type {string[]} */ devices) => [
    h("th", {}, "Task"),
    devices.map((device) => h("th", { scope: "col" }, device ? linkTo(["devices", device], device) : "no device")),
  ]);
  const showRows = listIn(body, (/** @type {Row} */ { name, cells }) =>
    h("tr", {}, h("th", { scope: "row" }, name), ...cells.map((tasks) => h("td", {}, tasks.map(mark)))),
  );
  const showFoot = valueIn(foot, (/** @type {{ rows: number, left: number }} */ { rows, left }) => {
    if (rows === 0) return empty("No task has that status", "Choose another above.");
    return left > 0 && h("p", "muted", `${count(left, "more row")}: filter by status, or open the report.`);
  });
  const show = (/** @type {TaskSummary[]} */ tasks) => {
    const devices = [...new Set(tasks.map(deviceOf))].sort(new Intl.Collator("en", { numeric: true }).compare);
    const named = [...Map.groupBy(tasks, (task) => task.name ?? "Unnamed")];
    const rows = named.slice(0, Math.ceil(MOST_CELLS / devices.length)).map(([name, own]) => {
      const byDevice = Map.groupBy(own, deviceOf);
      const brief = (/** @type {TaskSummary} */ { id, status, error }) => ({ id, status, error });
      return { name, cells: devices.map((device) => byDevice.get(device)?.map(brief) ?? []) };
    });
    scroller.hidden = rows.length === 0;
    showDevices(devices);
    showRows(rows);
    showFoot({ rows: rows.length, left: named.length - rows.length });
  };
  return { element: h("div", "stack", scroller, foot), show };
}

/** @param {TaskSummary} task */
function deviceOf(task) {
  return task.device ?? task.wanted_device ?? "";
}

/** @param {Row["cells"][0][0]} task */
function mark({ id, status, error }) {
  const title = error ? `${status}: ${error.message}` : status;
  return h("a", { href: to(["tasks", id]), class: `mark ${tone(status)}`, title, "aria-label": title }, MARKS[status]);
}
