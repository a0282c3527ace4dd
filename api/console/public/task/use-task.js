// Follows one task: its state and its journal.

/** @import { Task } from "api" */

import { call, send } from "../lib/api.js";
import { useAbortable, useLive } from "../lib/hooks.js";
import { follow } from "../lib/polling.js";
import { useMemo, useState } from "../lib/preact.js";
import { may, mayActFor } from "../lib/session.js";
import { Journal } from "./journal.js";

/** Its events say when to read it again. Only the reason why it is queued changes without one. */
const REREAD_MS = 5000;

/** @param {string} id */
export function useTask(id) {
  const path = { id };
  const resource = useLive((signal) => call("GET /v1/tasks/{id}", { path, signal }), [id], REREAD_MS);
  // The journal grows in place, so its position is the state that causes a render.
  const journal = useMemo(() => new Journal(), [id]);
  const [, setLastSeq] = useState(0);
  const exists = !!resource.data;
  useAbortable(
    (signal) => {
      if (!exists) return;
      follow(
        signal,
        (signal) => send("GET /v1/tasks/{id}/events/stream", { path, query: { after: journal.lastSeq }, signal }),
        (events) => {
          for (const { data } of events) journal.add(JSON.parse(data));
          setLastSeq(journal.lastSeq);
          resource.refresh();
        },
      );
    },
    [journal, exists],
  );
  return { resource, journal };
}

/** Whether it has its device now. @param {Task} task */
export function holdsDevice({ status }) {
  return status === "running" || status === "waiting" || status === "paused";
}

/**
 * A manual task, and one with secrets, takes actions only from its owner.
 * @param {Task} task
 * @param {Journal} journal
 */
export function maySteer({ request }, { owner }) {
  return request.manual || request.secrets?.length ? mayActFor(owner) : may("operator");
}
