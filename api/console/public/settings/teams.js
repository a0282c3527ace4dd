// Teams, with their limits and the groups that may sign in to them.

/** @import { Role, Team } from "api" */
/** @import { PageProps, Refresh } from "console" */
/** @import { Values } from "../lib/values.js" */

import { Button, LinkButton } from "../components/buttons.js";
import { Input, NumberInput, TextArea } from "../components/fields.js";
import { Columns, Form } from "../components/form.js";
import { Chips, Row } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { Table, useTable } from "../components/table.js";
import { call } from "../lib/api.js";
import { dollars, pairTexts } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { h } from "../lib/preact.js";
import { DEFAULT_TEAM, isFleetAdmin, ROLES } from "../lib/session.js";
import { toast } from "../lib/toasts.js";
import { to } from "../lib/urls.js";
import { invalid } from "../lib/values.js";
import { Editor, Overview, SaveOrLeave } from "./layout.js";

const LIMITS = /** @type {const} */ ([
  ["devices", "Devices at once"],
  ["queued_tasks", "Queued tasks"],
  ["monthly_spend_usd", "Model spend a month, in USD"],
]);

/** @param {PageProps} props */
export function TeamsPage({ query }) {
  const name = query.get("edit");
  if (name) return h(TeamEditor, { key: name, name });
  return query.has("new") ? h(Editor, { page: "teams", title: "New team" }, h(TeamForm, {})) : h(TeamList, { query });
}

/** @param {{ query: URLSearchParams }} props */
function TeamList({ query }) {
  const table = useTable(
    "GET /v1/teams",
    {},
    {
      query,
      keyOf: ({ name }) => name,
      columns: {
        Name: ({ name }) => h("strong", null, name),
        Devices: ({ usage, limits }) => ofLimit(usage.devices, limits.devices, String),
        Queued: ({ usage, limits }) => ofLimit(usage.queued_tasks, limits.queued_tasks, String),
        "Spent this month": ({ usage, limits }) => ofLimit(usage.monthly_spend_usd, limits.monthly_spend_usd, dollars),
        Groups: ({ groups }) => h(Chips, { labels: groups, whenEmpty: "none" }),
        "": ({ name }, refresh) => isFleetAdmin() && h(Controls, { name, refresh }),
      },
    },
  );
  const purpose = "A team sees only its own tasks, secrets, apps and devices, and the devices that are shared.";
  return h(Overview, { page: "teams", purpose, add: isFleetAdmin() ? "New team" : undefined }, h(Table, { table }));
}

/** @param {number} used @param {number | null | undefined} limit @param {(amount: number) => string} inWords */
function ofLimit(used, limit, inWords) {
  return limit == null ? inWords(used) : `${inWords(used)} of ${inWords(limit)}`;
}

/** @param {{ name: string, refresh: Refresh }} props */
function Controls({ name, refresh }) {
  const remove = () => call("DELETE /v1/teams/{name}", { path: { name } }).then(refresh);
  const confirm = `Delete ${name}, with its tokens, secrets, schedules, webhooks, apps, flows and recordings?`;
  return h(
    Row,
    null,
    h(LinkButton, { href: to(["settings", "tokens"], { team: name }) }, "Its tokens"),
    h(LinkButton, { href: to(["settings", "devices"], { team: name }) }, "Its devices"),
    h(LinkButton, { href: to(["settings", "teams"], { edit: name }) }, "Edit"),
    name !== DEFAULT_TEAM && h(Button, { look: "danger", confirm, onClick: remove }, "Delete"),
  );
}

/** @param {{ name: string }} props */
function TeamEditor({ name }) {
  const resource = useLoad((signal) => call("GET /v1/teams/{name}", { path: { name }, signal }), [name]);
  if (!resource.data) return h(Pending, { resource });
  return h(Editor, { page: "teams", title: `Team ${name}` }, h(TeamForm, { team: resource.data }));
}

/** @param {{ team?: Team }} props */
function TeamForm({ team }) {
  const limits = LIMITS.map(([key, label]) =>
    h(NumberInput, { key, label, name: `limits.${key}`, initial: team?.limits[key], placeholder: "no limit" }),
  );
  return h(
    Form,
    { onSubmit: (values) => save(team, values) },
    !team && h(Input, { label: "Name", name: "name", autofocus: true }),
    h(Columns, null, limits),
    h(TextArea, {
      label: "Groups",
      name: "groups",
      initial: pairTexts(team?.groups ?? {}).join("\n"),
      placeholder: "qa-engineers=operator",
      hint: "One group=role a line. The identity provider's members of each can sign in to this team.",
    }),
    h(SaveOrLeave, { page: "teams" }),
  );
}

/** @param {Team | undefined} team @param {Values} values */
async function save(team, values) {
  const name = team?.name ?? values.required("name");
  const limits = Object.fromEntries(LIMITS.map(([key]) => [key, values.number(`limits.${key}`)]));
  const groups = Object.fromEntries(values.list("groups", "\n")?.map(group) ?? []);
  if (team) await call("PATCH /v1/teams/{name}", { path: { name }, body: { limits, groups } });
  else await call("POST /v1/teams", { body: { name, limits, groups } });
  toast(`Saved the team ${name}.`);
  location.assign("#/settings/teams");
}

/** A group's own name may have `=` in it, as a directory's does. @param {string} line @returns {[string, Role]} */
function group(line) {
  const at = line.lastIndexOf("=");
  const role = ROLES.find((it) => it === line.slice(at + 1).trim());
  if (at < 1 || !role) throw invalid("groups", `end “${line}” with =viewer, =operator or =admin`);
  return [line.slice(0, at).trim(), role];
}
