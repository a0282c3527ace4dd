// Who may use the fleet.

/** @import { Role } from "api" */
/** @import { PageProps, Refresh } from "console" */
/** @import { Values } from "../lib/values.js" */

import { Button } from "../components/buttons.js";
import { Checkbox, Input, NumberInput, Select } from "../components/fields.js";
import { Columns, Form } from "../components/form.js";
import { Chips, Time } from "../components/parts.js";
import { Table, useTable } from "../components/table.js";
import { all, call } from "../lib/api.js";
import { useLoad } from "../lib/hooks.js";
import { h, useState } from "../lib/preact.js";
import { isFleetAdmin, ROLES, session } from "../lib/session.js";
import { invalid } from "../lib/values.js";
import { Editor, Overview, SaveOrLeave, ShownOnce } from "./layout.js";

/** @type {Role[]} */
const EVERY_ROLE = [...ROLES, "worker"];
const DAY_MS = 86_400_000;
const MOST_DAYS = 36_500;

/** @param {PageProps} props */
export function TokensPage({ query }) {
  return query.has("new")
    ? h(Editor, { page: "tokens", title: "New token" }, h(TokenForm, null))
    : h(TokenList, { query });
}

/** @param {{ query: URLSearchParams }} props */
function TokenList({ query }) {
  const team = query.get("team") ?? undefined;
  const table = useTable(
    "GET /v1/tokens",
    { query: { team } },
    {
      query,
      keyOf: ({ id }) => id,
      columns: {
        Name: ({ id, name }) => [
          h("strong", null, name),
          id === session.token?.id && h("span", { class: "muted" }, " (you)"),
        ],
        Role: ({ role, may_answer }) => [role, !may_answer && h("span", { class: "muted" }, ", may not answer")],
        Devices: ({ labels }) => h(Chips, { labels, whenEmpty: "any" }),
        Created: ({ created_at }) => h(Time, { at: created_at }),
        Expires: ({ expires_at }) => (expires_at ? h(Time, { at: expires_at }) : "never"),
        "": ({ id, name }, refresh) => h(RevokeButton, { id, name, refresh }),
      },
    },
  );
  const purpose = team
    ? `The tokens of the team ${team}.`
    : "Give each person and program its own: the audit log names it.";
  return h(Overview, { page: "tokens", purpose, add: "New token" }, h(Table, { table }));
}

/** @param {{ id: string, name: string, refresh: Refresh }} props */
function RevokeButton({ id, name, refresh }) {
  const revoke = () => call("DELETE /v1/tokens/{id}", { path: { id } }).then(refresh);
  const confirm = `Revoke ${name}? Whatever uses it stops at once.`;
  return h(Button, { look: "danger", confirm, onClick: revoke }, "Revoke");
}

function TokenForm() {
  const [token, setToken] = useState("");
  const teams = useLoad((signal) => all("GET /v1/teams", { signal }), []).data ?? [];
  if (token) return h(ShownOnce, { page: "tokens", what: "token", value: token });
  return h(
    Form,
    { onSubmit: (values) => createToken(values).then(({ token }) => setToken(token)) },
    h(
      Columns,
      null,
      h(Input, { label: "Name", name: "name", autofocus: true }),
      h(Select, { label: "Role", name: "role", choices: isFleetAdmin() ? EVERY_ROLE : ROLES, initial: "operator" }),
      teams.length > 1 &&
        h(Select, {
          label: "Team",
          name: "team",
          choices: teams.map(({ name }) => ({ value: name, label: name })),
          initial: session.token?.team,
        }),
      h(Input, {
        label: "Only devices with",
        name: "labels",
        placeholder: "team=qa",
        hint: "For a viewer or an operator",
      }),
      h(NumberInput, { label: "Days until it expires", name: "expires_at", placeholder: "never" }),
    ),
    h(Checkbox, { label: "It may answer questions and approve actions", name: "may_answer", initial: true }),
    h(SaveOrLeave, { page: "tokens", label: "Create" }),
  );
}

/** @param {Values} values */
async function createToken(values) {
  const days = values.number("expires_at");
  if (days && days > MOST_DAYS) throw invalid("expires_at", "leave it empty for a token that never expires");
  const body = {
    name: values.required("name"),
    team: values.text("team"),
    role: values.choice("role", EVERY_ROLE) ?? "viewer",
    labels: values.pairs("labels"),
    may_answer: values.isOn("may_answer"),
    expires_at: days === undefined ? undefined : new Date(Date.now() + Math.max(days, -1) * DAY_MS).toISOString(),
  };
  return call("POST /v1/tokens", { body });
}
