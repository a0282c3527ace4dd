// Batches that submit themselves.

/** @import { Schedule } from "api" */
/** @import { PageProps, Refresh } from "console" */
/** @import { Values } from "../lib/values.js" */

import { Button, LinkButton } from "../components/buttons.js";
import { Checkbox, Input } from "../components/fields.js";
import { Columns, Form, Submit } from "../components/form.js";
import { Badge, Card, Empty, Heading, Link, Muted, Row, Time } from "../components/parts.js";
import { Table, useTable } from "../components/table.js";
import { ApiError, call } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { Fragment, h } from "../lib/preact.js";
import { may, mayActFor } from "../lib/session.js";
import { to } from "../lib/urls.js";
import { invalid } from "../lib/values.js";
import { parseSteps, StepsField } from "./steps-field.js";

/** @param {PageProps} props */
export function SchedulesPage({ query }) {
  const isNew = query.has("new") && may("operator");
  return h(
    Fragment,
    null,
    h(
      Heading,
      { title: "Schedules" },
      !isNew && may("operator") && h(LinkButton, { href: "#/schedules?new" }, "New schedule"),
    ),
    isNew
      ? h("div", { class: "narrow" }, h(Card, { title: "New schedule" }, h(ScheduleForm, null)))
      : h(ScheduleTable, { query }),
  );
}

/** @param {{ query: URLSearchParams }} props */
function ScheduleTable({ query }) {
  const table = useTable(
    "GET /v1/schedules",
    {},
    {
      query,
      keyOf: ({ name }) => name,
      columns: {
        Schedule: ({ name }) => h("a", { href: to(["batches"], { schedule: name }) }, name),
        When: ({ cron, time_zone }) => [h("code", null, cron), ` ${time_zone}`],
        Next: (schedule) => h(NextFiring, { schedule }),
        Last: ({ last_firing: last }) =>
          last?.batch_id
            ? h(Link, { path: ["batches", last.batch_id] }, h(Time, { at: last.due_at }))
            : last && [h(Time, { at: last.due_at }), h(Muted, null, `Skipped: ${last.skipped}`)],
        Owner: ({ owner }) => owner,
        "": (schedule, refresh) => mayActFor(schedule.owner) && h(Controls, { schedule, refresh }),
      },
    },
  );
  const advice = "A schedule submits a batch at the times that you give, such as a nightly smoke test.";
  return h(Table, { table }, h(Empty, { title: "No schedules yet", advice }));
}

/** @param {{ schedule: Schedule }} props */
function NextFiring({ schedule: { next_at, paused, stopped } }) {
  if (stopped) return h(Fragment, null, h(Badge, { status: "stopped" }), h(Muted, null, sentence(stopped)));
  if (next_at) return h(Time, { at: next_at });
  return paused ? h(Badge, { status: "paused" }) : "never";
}

/** @param {{ schedule: Schedule, refresh: Refresh }} props */
function Controls({ schedule: { name, paused, stopped }, refresh }) {
  const path = { name };
  const isActive = !paused && !stopped;
  const toggle = async () => {
    const { request } = await call("GET /v1/schedules/{name}", { path });
    if (request) await call("PUT /v1/schedules/{name}", { path, body: { ...request, paused: isActive } });
    await refresh();
  };
  const remove = () => call("DELETE /v1/schedules/{name}", { path }).then(refresh);
  return h(
    Fragment,
    null,
    h(Button, { onClick: toggle }, isActive ? "Pause" : "Resume"),
    h(Button, { look: "danger", confirm: `Delete the schedule ${name}?`, onClick: remove }, "Delete"),
  );
}

function ScheduleForm() {
  return h(
    Form,
    { onSubmit: createSchedule },
    h(
      Columns,
      null,
      h(Input, { label: "Name", name: "name", autofocus: true }),
      h(Input, {
        label: "Cron",
        name: "cron",
        placeholder: "30 2 * * MON-FRI",
        hint: "Minute, hour, day, month, weekday",
      }),
      h(Input, { label: "Time zone", name: "time_zone", initial: Intl.DateTimeFormat().resolvedOptions().timeZone }),
    ),
    h(StepsField, { label: "Task" }),
    h(Checkbox, { label: "Run it on every matching device", name: "each_device" }),
    h(Row, null, h(Submit, null, "Save"), h(LinkButton, { href: "#/schedules" }, "Cancel")),
  );
}

/** @param {Values} values */
async function createSchedule(values) {
  const [path, cron] = [{ name: values.required("name") }, values.required("cron")];
  const batch = { name: path.name, tasks: [await parseSteps(values)], each_device: values.isOn("each_device") };
  const isMissing = (/** @type {unknown} */ error) => error instanceof ApiError && error.status === 404;
  const isFree = await call("GET /v1/schedules/{name}", { path }).then(() => false, isMissing);
  if (!isFree) throw invalid("name", "a schedule has this name: choose another, or delete that one");
  await call("PUT /v1/schedules/{name}", { path, body: { cron, time_zone: values.text("time_zone"), batch } });
  location.assign("#/schedules");
}
