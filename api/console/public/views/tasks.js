// Tasks, the newest first.

/** @import { TaskStatus } from "api" */
/** @import { Child, View, Visit } from "console" */

import { h } from "../lib/dom.js";
import { between, shortId } from "../lib/format.js";
import { input, select } from "../lib/forms.js";
import { badge, empty, heading, linkButton, linkTo, time } from "../lib/parts.js";
import { may } from "../lib/session.js";
import { filters, liveTable } from "../lib/table.js";

/** @type {TaskStatus[]} */
export const STATUSES = ["queued", "running", "waiting", "paused", "succeeded", "failed", "cancelled"];

/** @type {View} */
export async function tasks(visit) {
  const status = STATUSES.find((status) => status === visit.query.get("status"));
  const device = visit.query.get("device") ?? undefined;
  const whenEmpty =
    status || device
      ? empty("No task matches", "Loosen the filters above.")
      : empty("No tasks yet", "A task is a goal in plain words, or a list of steps.", firstTask());
  return [
    heading("Tasks"),
    filters(
      select("Status", "status", STATUSES, { value: status, unset: "any" }),
      input("Device", "device", { value: device, placeholder: "any" }),
    ),
    await taskTable(visit, { status, device }, whenEmpty),
  ];
}

export function firstTask() {
  return may("operator") && linkButton("#/new", "New task", "primary");
}

/** @param {Visit} visit @param {{ status?: TaskStatus, device?: string }} filter @param {Child} whenEmpty */
export function taskTable(visit, filter, whenEmpty) {
  return liveTable(
    visit,
    "GET /v1/tasks",
    { query: filter },
    {
      Task: ({ id, name, error }) => [
        linkTo(["tasks", id], name ?? `Task ${shortId(id)}`),
        error && h("p", "muted clipped", error.message),
      ],
      Status: ({ status }) => badge(status),
      Device: ({ device }) => device && linkTo(["devices", device], device),
      Steps: (task) => task.steps_taken,
      Submitted: (task) => time(task.created_at),
      Took: (task) => between(task.started_at, task.finished_at),
    },
    whenEmpty,
  );
}
