// Who may use the fleet.

/** @import { Role } from "api" */
/** @import { View } from "console" */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { checkbox, columns, form, input, invalid, numberInput, select } from "../lib/forms.js";
import { button, chips, copyable, linkButton, time } from "../lib/parts.js";
import { ROLES, session } from "../lib/session.js";
import { liveTable } from "../lib/table.js";
import { editor, intro, saveOrLeave, settings } from "./layout.js";

/** @type {Role[]} */
const EVERY_ROLE = [...ROLES, "worker"];
const DAY_MS = 86_400_000;
const MOST_DAYS = 36_500;

/** @type {View} */
export async function tokens(visit) {
  if (visit.query.has("new")) return editor("tokens", "New token", tokenForm());
  const table = await liveTable(
    visit,
    "GET /v1/tokens",
    {},
    {
      Name: ({ id, name }) => [h("strong", {}, name), id === session.token?.id && h("span", "muted", " (you)")],
      Role: ({ role, may_answer }) => [role, !may_answer && h("span", "muted", ", may not answer")],
      Devices: ({ labels }) => chips(labels) || "any",
      Created: ({ created_at }) => time(created_at),
      Expires: ({ expires_at }) => time(expires_at) ?? "never",
      "": ({ id, name }, refresh) =>
        button("Revoke", () => call("DELETE /v1/tokens/{id}", { path: { id } }).then(refresh), {
          look: "danger",
          confirm: `Revoke ${name}? Whatever uses it stops at once.`,
        }),
    },
    null,
  );
  return settings(
    "tokens",
    intro("tokens", "Give each person and program its own: the audit log names it.", "New token"),
    table,
  );
}

function tokenForm() {
  const element = form(
    async (values) => {
      const days = values.number("expires_at");
      if (days && days > MOST_DAYS) throw invalid("expires_at", "leave it empty for a token that never expires");
      const body = {
        name: values.required("name"),
        role: values.choice("role", EVERY_ROLE) ?? "viewer",
        labels: values.pairs("labels"),
        may_answer: values.isOn("may_answer"),
        expires_at: days === undefined ? undefined : new Date(Date.now() + Math.max(days, -1) * DAY_MS).toISOString(),
      };
      const { token } = await call("POST /v1/tokens", { body });
      element.replaceWith(shownOnce("tokens", "token", token));
    },
    columns(
      input("Name", "name", { autofocus: true }),
      select("Role", "role", EVERY_ROLE, { value: "operator" }),
      input("Only devices with", "labels", { placeholder: "team=qa", hint: "For a viewer or an operator" }),
      numberInput("Days until it expires", "expires_at", { placeholder: "never" }),
    ),
    checkbox("It may answer questions and approve actions", "may_answer", { checked: true }),
    saveOrLeave("tokens", "Create"),
  );
  return element;
}

/** @param {string} page @param {string} what @param {string} value */
export function shownOnce(page, what, value) {
  return h(
    "div",
    { class: "stack", role: "status" },
    h("p", {}, `Copy the ${what} now. It is not shown again.`),
    copyable(value),
    h("div", "row", linkButton(`#/settings/${page}`, "Done")),
  );
}
