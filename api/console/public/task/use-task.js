// Follows one task: its state and its journal.

/** @import { Task } from "api" */

import { call, send } from "../lib/api.js";
import { follow, watch } from "../lib/live.js";
import { may, mayActFor } from "../lib/session.js";
import { Journal } from "./journal.js";

/** Its events say when to read it again. Only the reason why it is queued changes without one. */
const REREAD_MS = 5000;

/** @param {string} id @param {AbortSignal} signal @param {(task: Task, journal: Journal) => void} show */
export async function followTask(id, signal, show) {
  const [path, journal] = [{ id }, new Journal()];
  /** @type {Task} */
  let task;
  const take = (/** @type {Task} */ read) => {
    task = read;
    show(task, journal);
  };
  const refresh = await watch(signal, () => call("GET /v1/tasks/{id}", { path, signal }), take, REREAD_MS);
  follow(
    signal,
    (signal) => send("GET /v1/tasks/{id}/events/stream", { path, query: { after: journal.lastSeq }, signal }),
    (events) => {
      for (const { data } of events) journal.add(JSON.parse(data));
      show(task, journal);
      refresh();
    },
  );
}

/** Whether it has its device now. @param {Task} task */
export function holdsDevice({ status }) {
  return status === "running" || status === "waiting" || status === "paused";
}

/** A manual task, and one with secrets, takes actions only from its owner. @param {Task} task @param {Journal} journal */
export function maySteer({ request }, { owner }) {
  return request.manual || request.secrets?.length ? mayActFor(owner) : may("operator");
}
