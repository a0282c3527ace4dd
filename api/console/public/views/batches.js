// The list of batches, and one batch.

/** @import { Batch, Counts } from "api" */
/** @import { View } from "console" */

import { address, all, call, create } from "../lib/api.js";
import { h, valueIn } from "../lib/dom.js";
import { between, shortId } from "../lib/format.js";
import { select } from "../lib/forms.js";
import { watch } from "../lib/live.js";
import { badge, button, code, download, empty, facts, heading, linkTo, newTab, time, to, tone } from "../lib/parts.js";
import { may } from "../lib/session.js";
import { filters, liveTable } from "../lib/table.js";
import { grid } from "./batch-grid.js";
import { firstTask, STATUSES } from "./tasks.js";

const PARTS = /** @type {const} */ (["succeeded", "failed", "cancelled", "waiting", "running", "queued"]);
/** A large batch is read less often. */
const REST_MS_A_TASK = 1;

/** @type {View} */
export async function batches(visit) {
  const schedule = visit.query.get("schedule") ?? undefined;
  const advice = [
    "Run a new task on every matching device, or a folder of task files with ",
    code("tapfleet run -f"),
    ".",
  ];
  const table = await liveTable(
    visit,
    "GET /v1/batches",
    { query: { schedule } },
    {
      Batch: (batch) => linkTo(["batches", batch.id], titleOf(batch)),
      Status: ({ status }) => badge(status),
      Tasks: ({ counts }) => progress(counts),
      Schedule: (batch) => batch.schedule,
      Submitted: (batch) => time(batch.created_at),
      Took: (batch) => between(batch.created_at, batch.finished_at),
    },
    empty("No batches yet", advice, firstTask()),
  );
  return [heading(schedule ? `Batches of ${schedule}` : "Batches"), table];
}

/** @type {View} */
export async function batch({ id, query, signal }) {
  const status = STATUSES.find((status) => status === query.get("status"));
  const [head, tasks] = [h("div", "stack"), grid()];
  const showHead = valueIn(head, (/** @type {Batch} */ it) => summary(it, () => refresh()));
  /** @type {{ counts?: string, dueAt: number }} */
  let known = { dueAt: 0 };
  const load = async () => {
    const batch = await call("GET /v1/batches/{id}", { path: { id }, signal });
    const counts = JSON.stringify([batch.counts, batch.devices]);
    if (counts !== known.counts && (performance.now() >= known.dueAt || batch.finished_at)) {
      const read = await all("GET /v1/tasks", { query: { batch: id, status }, signal });
      known = { counts, dueAt: performance.now() + read.length * REST_MS_A_TASK };
      tasks.show(read.reverse());
    }
    return batch;
  };
  /** @type {() => Promise<void>} */
  const refresh = await watch(signal, load, showHead);
  return [head, filters(select("Status", "status", STATUSES, { value: status, unset: "any" })), tasks.element];
}

/** @param {Batch} batch */
function titleOf({ id, name }) {
  return name ?? `Batch ${shortId(id)}`;
}

/** @param {Batch} batch @param {() => Promise<void>} refresh */
function summary(batch, refresh) {
  const [path, isRunning] = [{ id: batch.id }, batch.status === "running"];
  const cancel = () => call("POST /v1/batches/{id}/cancel", { path }).then(refresh);
  const rerun = async () =>
    location.assign(to(["batches", (await create("POST /v1/batches/{id}/rerun", { path })).id]));
  const report = (/** @type {"html" | "junit"} */ format) =>
    address("GET /v1/batches/{id}/report", { path, query: { format } });
  return [
    heading(
      [titleOf(batch), badge(batch.status)],
      may("operator") && [
        isRunning && button("Cancel", cancel, { look: "danger", confirm: "Cancel every task that has not ended?" }),
        !isRunning && batch.status !== "succeeded" && button("Run the unsuccessful again", rerun),
      ],
      newTab(report("html"), "Report"),
      download(report("junit"), "JUnit", "junit.xml"),
    ),
    facts({
      Tasks: progress(batch.counts),
      Schedule: batch.schedule,
      Submitted: time(batch.created_at),
      Took: between(batch.created_at, batch.finished_at),
    }),
  ];
}

/** @param {Counts} counts */
function progress(counts) {
  const present = PARTS.filter((part) => counts[part] > 0);
  const shares = present.map((part) => {
    const share = h("span", tone(part));
    share.style.flexGrow = String(counts[part]);
    return share;
  });
  return [h("div", "progress", shares), h("small", {}, present.map((part) => `${counts[part]} ${part}`).join(", "))];
}
