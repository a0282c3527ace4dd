// What tasks may type and nobody may read.

/** @import { SecretInfo } from "api" */
/** @import { View } from "console" */

import { all, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pairTexts } from "../lib/format.js";
import { columns, form, input, invalid } from "../lib/forms.js";
import { button, chips, code, empty, linkButton, time, to } from "../lib/parts.js";
import { liveTable } from "../lib/table.js";
import { editor, intro, saveOrLeave, settings } from "./layout.js";

/** @type {View} */
export async function secrets(visit) {
  const { query, signal } = visit;
  if (query.has("new") || query.has("edit")) {
    const stored = await all("GET /v1/secrets", { signal });
    const old = stored.find(({ name }) => name === query.get("edit"));
    return editor("secrets", old ? `Secret ${old.name}` : "New secret", secretForm(stored, old));
  }
  const table = await liveTable(
    visit,
    "GET /v1/secrets",
    {},
    {
      Name: ({ name }) => h("strong", {}, name),
      Tokens: ({ tokens }) => (tokens ? chips(tokens) || "none" : "any"),
      Devices: ({ labels }) => chips(labels) || "any",
      "Apps and sites": ({ apps = [], sites = [] }) => chips([...apps, ...sites]) || "where a task starts",
      Stored: ({ updated_at }) => time(updated_at),
      "": ({ name }, refresh) => [
        linkButton(to(["settings", "secrets"], { edit: name }), "Replace"),
        button("Delete", () => call("DELETE /v1/secrets/{name}", { path: { name } }).then(refresh), {
          look: "danger",
          confirm: `Delete ${name}? Tasks that name it will fail.`,
        }),
      ],
    },
    empty("No secrets", ["Store a password here, and a task can type it as ", code("{{secret.name}}"), "."]),
  );
  return settings("secrets", intro("secrets", "A value is never shown again, here or in a task.", "New secret"), table);
}

/** @param {SecretInfo[]} stored @param {SecretInfo} [old] */
function secretForm(stored, old) {
  return form(
    async (values) => {
      const name = old?.name ?? values.required("name");
      if (!old && stored.some((secret) => secret.name === name))
        throw invalid("name", "a secret has this name: replace that one");
      // An empty list is no token at all, which an empty field must not widen to any.
      const tokens = values.list("tokens") ?? (old?.tokens?.length === 0 ? [] : undefined);
      const places = { apps: values.list("apps"), sites: values.list("sites"), fields: values.list("fields") };
      const body = { value: values.exact("value"), tokens, labels: values.pairs("labels"), ...places };
      await call("PUT /v1/secrets/{name}", { path: { name }, body });
      location.assign("#/settings/secrets");
    },
    columns(
      !old && input("Name", "name", { autofocus: true }),
      input("Value", "value", { type: "password", autocomplete: "new-password" }),
      input("Only for the tokens", "tokens", {
        value: old?.tokens?.join(", "),
        placeholder: "any",
        hint: "Names, with commas",
      }),
      input("Only on devices with", "labels", {
        value: pairTexts(old?.labels).join(", "),
        placeholder: "team=qa",
        hint: "Labels that an admin has set",
      }),
      input("Apps", "apps", {
        value: old?.apps?.join(", "),
        placeholder: "com.example.shop",
        hint: "A model may type it there, and in the app that its task starts on",
      }),
      input("Sites", "sites", {
        value: old?.sites?.join(", "),
        placeholder: "shop.example, *.shop.example",
        hint: "A model may type it there, and on the site that its task starts on",
      }),
      input("Fields", "fields", {
        value: old?.fields?.join(", "),
        placeholder: "Member number",
        hint: "Labels of fields that it fits, beside those that its name says",
      }),
    ),
    saveOrLeave("secrets"),
  );
}
