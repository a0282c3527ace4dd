// Where the fleet reports to, and how that went.

/** @import { WebhookEvent } from "api" */
/** @import { View } from "console" */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { checkbox, columns, form, input } from "../lib/forms.js";
import { badge, button, chips, code, empty, linkButton, subjectOf, time, to } from "../lib/parts.js";
import { liveTable } from "../lib/table.js";
import { editor, intro, saveOrLeave, settings } from "./layout.js";
import { shownOnce } from "./tokens.js";

/** @type {WebhookEvent[]} */
const EVENTS = [
  "task.succeeded",
  "task.failed",
  "task.cancelled",
  "task.waiting",
  "device.online",
  "device.offline",
  "device.unhealthy",
  "device.draining",
  "device.removed",
];

/** @type {View} */
export async function webhooks(visit) {
  if (visit.query.has("new")) return editor("webhooks", "New webhook", webhookForm());
  const table = await liveTable(
    visit,
    "GET /v1/webhooks",
    {},
    {
      Name: ({ name, url }) => [h("strong", {}, name), h("p", "muted", url)],
      Events: ({ events }) => chips(events),
      "": ({ name }, refresh) => [
        linkButton(to(["settings", "webhooks", name]), "Deliveries"),
        button("Delete", () => call("DELETE /v1/webhooks/{name}", { path: { name } }).then(refresh), {
          look: "danger",
          confirm: `Delete ${name}, with what it has yet to deliver?`,
        }),
      ],
    },
    empty("No webhooks", "Add one to hear when a task ends or waits, or a device falls ill."),
  );
  return settings(
    "webhooks",
    intro("webhooks", "Deliveries are signed, and tried again if they fail.", "New webhook"),
    table,
  );
}

/** @type {View} */
export async function deliveries(visit) {
  const table = await liveTable(
    visit,
    "GET /v1/webhooks/{name}/deliveries",
    { path: { name: visit.id } },
    {
      Event: ({ entry }) => code(entry.type),
      Subject: ({ entry }) => subjectOf(entry),
      Time: ({ entry }) => time(entry.at),
      Status: ({ status }) => badge(status),
      Attempts: ({ attempts }) => attempts.length,
      "Last answer": ({ attempts }) => attempts.at(-1)?.error ?? attempts.at(-1)?.status,
      "Next attempt": ({ next_attempt_at }) => time(next_attempt_at),
    },
    empty("Nothing to deliver yet", "Each of its events will be listed here."),
  );
  return settings("webhooks", h("h2", {}, `Deliveries to ${visit.id}`), table);
}

function webhookForm() {
  const ticks = EVENTS.map((value) => checkbox(value, "events", { value, checked: /failed|waiting/.test(value) }));
  const element = form(
    async (values) => {
      const body = {
        name: values.required("name"),
        url: values.required("url"),
        events: values.ticked("events", EVENTS),
      };
      const { secret } = await call("POST /v1/webhooks", { body });
      element.replaceWith(shownOnce("webhooks", "signing secret", secret ?? ""));
    },
    columns(input("Name", "name", { autofocus: true }), input("URL", "url", { placeholder: "https://" })),
    h("fieldset", {}, h("legend", {}, "Events"), columns(ticks)),
    saveOrLeave("webhooks", "Create"),
  );
  return element;
}
