// Who did what.

/** @import { PageProps } from "console" */

import { Download } from "../components/buttons.js";
import { Input } from "../components/fields.js";
import { Filters } from "../components/filters.js";
import { Brief, Empty, Heading, Subject, Time } from "../components/parts.js";
import { Table, useTable } from "../components/table.js";
import { address } from "../lib/api.js";
import { Fragment, h } from "../lib/preact.js";

/** @param {PageProps} props */
export function AuditPage({ query }) {
  const [actor, type, subject, since] = ["actor", "type", "subject", "since"].map(
    (name) => query.get(name) ?? undefined,
  );
  // A date's field holds a day in the reader's time zone.
  const filter = { actor, type, subject, since: since && new Date(`${since}T00:00`).toISOString() };
  const table = useTable(
    "GET /v1/audit",
    { query: filter },
    {
      query,
      keyOf: ({ seq }) => seq,
      columns: {
        Time: ({ at }) => h(Time, { at }),
        Actor: (entry) => entry.actor,
        Type: (entry) => h("code", null, entry.type),
        Subject: (entry) => entry.subject && h(Subject, { entry }),
        Details: ({ data }) => Object.keys(data).length > 0 && h(Brief, { text: JSON.stringify(data) }),
      },
    },
  );
  const href = address("GET /v1/audit/export", { query: filter });
  return h(
    Fragment,
    null,
    h(Heading, { title: "Audit log" }, h(Download, { href, file: "audit.jsonl" }, "Export")),
    h(
      Filters,
      { query },
      h(Input, { label: "Actor", name: "actor", initial: actor, placeholder: "a token's name" }),
      h(Input, { label: "Type", name: "type", initial: type, placeholder: "token, task.failed" }),
      h(Input, { label: "Subject", name: "subject", initial: subject, placeholder: "an id or a name" }),
      h(Input, { label: "Since", name: "since", initial: since, type: "date" }),
      h("button", null, "Filter"),
    ),
    h(Table, { table }, h(Empty, { title: "No entry matches", advice: "Loosen the filters above." })),
  );
}
