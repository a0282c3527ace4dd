// The models that tasks and devices can choose.

/** @import { AxisOrder, Coordinates, ModelSpec, Provider, StoredModel, Syntax } from "api" */
/** @import { View } from "console" */

import { all, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { columns, fold, form, input, invalid, numberInput, select } from "../lib/forms.js";
import { button, code, empty, linkButton, to, toast } from "../lib/parts.js";
import { liveTable } from "../lib/table.js";
import { editor, intro, saveOrLeave, settings } from "./layout.js";

/** @type {Provider[]} */
const PROVIDERS = ["anthropic", "openai", "openai-responses"];
/** @type {Coordinates[]} */
const COORDINATES = ["image-absolute", "smart-resize", "normalized-1000", "normalized-999", "normalized-0-1"];
/** @type {AxisOrder[]} */
const AXIS_ORDERS = ["xy", "yx"];
/** @type {Syntax[]} */
const SYNTAXES = ["tools", "json", "ui-tars", "autoglm", "qwen"];
const INFERRED = "inferred from its name";

/** @param {AbortSignal} signal */
export function allModels(signal) {
  return all("GET /v1/models", { signal });
}

/** @type {View} */
export async function models(visit) {
  const { query, signal } = visit;
  if (query.has("new") || query.has("edit")) {
    const stored = await allModels(signal);
    const old = stored.find(({ name }) => name === query.get("edit"));
    return editor("models", old ? `Model ${old.name}` : "New model", modelForm(stored, old));
  }
  const table = await liveTable(
    visit,
    "GET /v1/models",
    {},
    {
      Name: ({ name }) => h("strong", {}, name),
      Model: ({ spec, profile }) => [spec.model, h("p", "muted", spec.base_url ?? profile.provider)],
      Coordinates: ({ spec, profile }) =>
        profile.images === 0
          ? "none: text only"
          : [code(profile.coordinates), !spec.coordinates && h("p", "muted", "inferred")],
      Key: ({ has_key }) => (has_key ? "stored" : "none"),
      "": controls,
    },
    empty("No stored models", "Goals use their worker's own model. Store one to choose it for a task or a device."),
  );
  return settings("models", intro("models", "A test makes one small call, from the API's host.", "New model"), table);
}

/** @param {StoredModel} model @param {() => Promise<void>} refresh */
function controls({ name }, refresh) {
  const [path, finding] = [{ name }, h("p", { class: "finding", role: "status" })];
  const test = async () => {
    fill(finding);
    const { ok, detail } = await call("POST /v1/models/{name}/test", { path, query: { inference: true } });
    fill(finding, h("span", `reason ${ok ? "good" : "bad"}`, ok ? "It works. " : "It fails. ", sentence(detail)));
  };
  const remove = () => call("DELETE /v1/models/{name}", { path }).then(refresh);
  return [
    button("Test", test),
    linkButton(to(["settings", "models"], { edit: name }), "Edit"),
    button("Delete", remove, { look: "danger", confirm: `Delete ${name}?` }),
    finding,
  ];
}

/** @param {StoredModel[]} stored @param {StoredModel} [old] */
function modelForm(stored, old) {
  const spec = old?.spec ?? {};
  /** @type {[string, string][]} */
  const helpers = stored.filter((model) => model !== old).map(({ name }) => [name, name]);
  return form(
    async (values) => {
      const name = old?.name ?? values.required("name");
      if (!old && stored.some((model) => model.name === name))
        throw invalid("name", "a model has this name: edit that one");
      /** @type {ModelSpec} */
      const body = {
        ...spec,
        model: values.required("model"),
        provider: values.choice("provider", PROVIDERS),
        base_url: values.text("base_url"),
        api_key: values.text("api_key"),
        coordinates: values.choice("coordinates", COORDINATES),
        axis_order: values.choice("axis_order", AXIS_ORDERS),
        syntax: values.choice("syntax", SYNTAXES),
        images: values.number("images"),
        input_price: values.number("input_price"),
        output_price: values.number("output_price"),
        locator: values.text("locator"),
        summarizer: values.text("summarizer"),
        checker: values.text("checker"),
      };
      const { profile } = await call("PUT /v1/models/{name}", { path: { name }, body });
      toast(`Stored ${name}. Its coordinates are ${profile.coordinates}.`);
      location.assign("#/settings/models");
    },
    columns(
      !old && input("Name", "name", { autofocus: true, hint: "What tasks call it" }),
      input("Model", "model", { value: spec.model, hint: "What its server calls it" }),
      select("Provider", "provider", PROVIDERS, { value: spec.provider, unset: INFERRED }),
      input("Base URL", "base_url", { value: spec.base_url, placeholder: "the vendor's" }),
      input("API key", "api_key", {
        type: "password",
        autocomplete: "new-password",
        hint: old?.has_key ? "Left empty, it is kept, unless the server changes" : "Stored as a secret",
      }),
      select("Coordinates", "coordinates", COORDINATES, { value: spec.coordinates, unset: INFERRED }),
      numberInput("Input price", "input_price", { value: spec.input_price, hint: "US dollars a million tokens" }),
      numberInput("Output price", "output_price", { value: spec.output_price, hint: "US dollars a million tokens" }),
    ),
    fold(
      "More",
      columns(
        select("Axis order", "axis_order", AXIS_ORDERS, { value: spec.axis_order, unset: INFERRED }),
        select("Syntax", "syntax", SYNTAXES, { value: spec.syntax, unset: INFERRED }),
        numberInput("Screenshots in a prompt", "images", {
          value: spec.images,
          placeholder: 1,
          hint: "0 for text only",
        }),
        select("Locator", "locator", helpers, { value: spec.locator, unset: "itself" }),
        select("Checker", "checker", helpers, { value: spec.checker, unset: "itself" }),
        select("Summarizer", "summarizer", helpers, { value: spec.summarizer, unset: "itself" }),
      ),
    ),
    saveOrLeave("models"),
  );
}
