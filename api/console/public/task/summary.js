// A task's title, state and controls.

/** @import { Task } from "api" */
/** @import { Journal } from "./journal.js" */

import { address, call, create } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { between, count, dollars, sentence, shortId, words } from "../lib/format.js";
import { badge, button, download, facts, heading, linkTo, newTab, notice, time, to } from "../lib/parts.js";
import { may } from "../lib/session.js";
import { holdsDevice, maySteer } from "./use-task.js";
import { ActionQueue } from "./action-queue.js";

const TITLE_CHARS = 140;

/** @param {Task} task */
export function titleOf({ id, request }) {
  const title = [...(request.name ?? request.goal ?? `Task ${shortId(id)}`)];
  return title.slice(0, TITLE_CHARS).join("") + (title.length > TITLE_CHARS ? "…" : "");
}

/** @param {Task} task */
export async function takeOver({ id, status, request }) {
  if (status === "running" && !request.manual) await call("POST /v1/tasks/{id}/pause", { path: { id } });
  location.assign(to(["tasks", id, "control"]));
}

/** @param {Task} task */
export function taskFile({ id }) {
  return download(address("GET /v1/tasks/{id}/export", { path: { id } }), "Save as a task file", "task.yaml");
}

/** @param {Task} task @param {Journal} journal */
export function header(task, journal) {
  const { id, status } = task;
  return heading(
    [titleOf(task), badge(task.cancel_requested && !task.finished_at ? "cancelling" : status)],
    may("operator") && controls(task, journal),
    journal.wasSteered && taskFile(task),
    task.finished_at &&
      newTab(address("GET /v1/tasks/{id}/report", { path: { id }, query: { format: "html" } }), "Report"),
  );
}

/** @param {Task} task */
export function summary(task) {
  const { status, device, batch_id, usage, error, request } = task;
  const tokens = usage.input_tokens + usage.output_tokens;
  return [
    request.goal && request.goal !== titleOf(task) && h("p", "asked", request.goal),
    facts({
      Device: device && linkTo(["devices", device], device),
      Batch: batch_id && linkTo(["batches", batch_id], shortId(batch_id)),
      Submitted: time(task.created_at),
      Took: between(task.started_at, task.finished_at),
      Steps: task.steps_taken,
      Attempt: task.attempt > 1 && task.attempt,
      Model: usage.model_calls > 0 && `${count(usage.model_calls, "call")}, ${count(tokens, "token")}`,
      Cost: usage.model_calls > 0 && (usage.cost_usd == null ? "Unknown" : dollars(usage.cost_usd)),
    }),
    task.queued_reason && notice("plain", sentence(task.queued_reason)),
    error && notice("bad", h("strong", {}, `${words(error.code)}: `), error.message),
    status === "succeeded" && task.summary && notice("good", task.summary),
  ];
}

/** @param {Task} task @param {Journal} journal */
function controls(task, journal) {
  const path = { id: task.id };
  const runAgain = async () => {
    const { id } = await create("POST /v1/tasks", { body: { ...task.request, not_before: undefined } });
    location.assign(to(task.request.manual ? ["tasks", id, "control"] : ["tasks", id]));
  };
  const resume = async () => (await ActionQueue.of(task.id).settled()) && call("POST /v1/tasks/{id}/resume", { path });
  if (task.finished_at) return button("Run again", runAgain, { look: "primary" });
  if (task.cancel_requested) return null;
  return [
    task.status === "paused" && button("Resume", resume, { look: "primary" }),
    holdsDevice(task) && maySteer(task, journal) && button("Take over", () => takeOver(task)),
    button("Cancel", () => call("POST /v1/tasks/{id}/cancel", { path }), {
      look: "danger",
      confirm: "Cancel this task?",
    }),
  ];
}
