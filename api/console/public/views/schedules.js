// Batches that submit themselves.

/** @import { Schedule } from "api" */
/** @import { View } from "console" */

import { call, ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { checkbox, columns, form, input, invalid, submit } from "../lib/forms.js";
import { badge, button, card, code, empty, heading, linkButton, linkTo, time, to } from "../lib/parts.js";
import { may, mayActFor } from "../lib/session.js";
import { liveTable } from "../lib/table.js";
import { parseSteps, stepsField } from "./new-task.js";

/** @type {View} */
export async function schedules(visit) {
  if (visit.query.has("new") && may("operator")) return [heading("Schedules"), newSchedule()];
  const table = await liveTable(
    visit,
    "GET /v1/schedules",
    {},
    {
      Schedule: ({ name }) => h("a", { href: to(["batches"], { schedule: name }) }, name),
      When: ({ cron, time_zone }) => [code(cron), ` ${time_zone}`],
      Next: ({ next_at, paused, stopped }) =>
        stopped
          ? [badge("stopped"), h("p", "muted", sentence(stopped))]
          : (time(next_at) ?? (paused ? badge("paused") : "never")),
      Last: ({ last_firing: last }) =>
        last?.batch_id
          ? linkTo(["batches", last.batch_id], time(last.due_at))
          : last && [time(last.due_at), h("p", "muted", `Skipped: ${last.skipped}`)],
      Owner: ({ owner }) => owner,
      "": (schedule, refresh) => mayActFor(schedule.owner) && controls(schedule, refresh),
    },
    empty("No schedules yet", "A schedule submits a batch at the times that you give, such as a nightly smoke test."),
  );
  return [heading("Schedules", may("operator") && linkButton("#/schedules?new", "New schedule")), table];
}

/** @param {Schedule} schedule @param {() => Promise<void>} refresh */
function controls({ name, paused, stopped }, refresh) {
  const path = { name };
  const setPaused = (/** @type {boolean} */ paused) => async () => {
    const { request } = await call("GET /v1/schedules/{name}", { path });
    if (request) await call("PUT /v1/schedules/{name}", { path, body: { ...request, paused } });
    await refresh();
  };
  const remove = () => call("DELETE /v1/schedules/{name}", { path }).then(refresh);
  return [
    paused || stopped ? button("Resume", setPaused(false)) : button("Pause", setPaused(true)),
    button("Delete", remove, { look: "danger", confirm: `Delete the schedule ${name}?` }),
  ];
}

function newSchedule() {
  const element = form(
    async (values) => {
      const [path, cron] = [{ name: values.required("name") }, values.required("cron")];
      const batch = { name: path.name, tasks: [await parseSteps(values)], each_device: values.isOn("each_device") };
      const isMissing = (/** @type {unknown} */ error) => error instanceof ApiError && error.status === 404;
      const isFree = await call("GET /v1/schedules/{name}", { path }).then(() => false, isMissing);
      if (!isFree) throw invalid("name", "a schedule has this name: choose another, or delete that one");
      await call("PUT /v1/schedules/{name}", { path, body: { cron, time_zone: values.text("time_zone"), batch } });
      location.assign("#/schedules");
    },
    columns(
      input("Name", "name", { autofocus: true }),
      input("Cron", "cron", { placeholder: "30 2 * * MON-FRI", hint: "Minute, hour, day, month, weekday" }),
      input("Time zone", "time_zone", { value: Intl.DateTimeFormat().resolvedOptions().timeZone }),
    ),
    stepsField("Task"),
    checkbox("Run it on every matching device", "each_device"),
    h("div", "row", submit("Save"), linkButton("#/schedules", "Cancel")),
  );
  return h("div", "narrow", card("New schedule", element));
}
