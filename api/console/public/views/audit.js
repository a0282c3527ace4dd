// Who did what.

/** @import { View } from "console" */

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { input } from "../lib/forms.js";
import { code, download, empty, heading, subjectOf, time } from "../lib/parts.js";
import { filters, liveTable } from "../lib/table.js";

/** @type {View} */
export async function audit(visit) {
  const [actor, type, subject, since] = ["actor", "type", "subject", "since"].map(
    (name) => visit.query.get(name) ?? undefined,
  );
  // A date's field holds a day in the reader's time zone.
  const filter = { actor, type, subject, since: since && new Date(`${since}T00:00`).toISOString() };
  const table = await liveTable(
    visit,
    "GET /v1/audit",
    { query: filter },
    {
      Time: ({ at }) => time(at),
      Actor: (entry) => entry.actor,
      Type: (entry) => code(entry.type),
      Subject: subjectOf,
      Details: ({ data }) => Object.keys(data).length > 0 && details(JSON.stringify(data)),
    },
    empty("No entry matches", "Loosen the filters above."),
  );
  return [
    heading("Audit log", download(address("GET /v1/audit/export", { query: filter }), "Export", "audit.jsonl")),
    filters(
      input("Actor", "actor", { value: actor, placeholder: "a token's name" }),
      input("Type", "type", { value: type, placeholder: "token, task.failed" }),
      input("Subject", "subject", { value: subject, placeholder: "an id or a name" }),
      input("Since", "since", { value: since, type: "date" }),
    ),
    table,
  ];
}

/** @param {string} json */
function details(json) {
  return h("details", "brief", h("summary", "mono", json));
}
