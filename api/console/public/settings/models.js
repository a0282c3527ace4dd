// The models that tasks and devices can choose.

/** @import { AxisOrder, Coordinates, ModelSpec, Provider, StoredModel, Syntax } from "api" */
/** @import { PageProps, Refresh } from "console" */
/** @import { Values } from "../lib/values.js" */
/** @typedef {{ stored: StoredModel[], old?: StoredModel }} Editing */

import { Button, LinkButton } from "../components/buttons.js";
import { Checkbox, Input, NumberInput, Select } from "../components/fields.js";
import { Columns, Form } from "../components/form.js";
import { Empty, Fold, Muted } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { Table, useTable } from "../components/table.js";
import { all, call } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { Fragment, h, useState } from "../lib/preact.js";
import { isFleetAdmin } from "../lib/session.js";
import { toast } from "../lib/toasts.js";
import { to } from "../lib/urls.js";
import { invalid } from "../lib/values.js";
import { Editor, Overview, SaveOrLeave } from "./layout.js";

/** @type {Provider[]} */
const PROVIDERS = ["anthropic", "openai", "openai-responses", "gemini"];
/** @type {Coordinates[]} */
const COORDINATES = ["image-absolute", "smart-resize", "normalized-1000", "normalized-999", "normalized-0-1"];
/** @type {AxisOrder[]} */
const AXIS_ORDERS = ["xy", "yx"];
/** @type {Syntax[]} */
const SYNTAXES = ["tools", "json", "ui-tars", "autoglm", "qwen"];
const INFERRED = "inferred from its name";
const PRICE_UNIT = "US dollars a million tokens";

/** @param {PageProps} props */
export function ModelsPage({ query }) {
  const name = query.get("edit");
  return query.has("new") || query.has("edit") ? h(ModelEditor, { key: name, name }) : h(ModelList, { query });
}

/** @param {{ query: URLSearchParams }} props */
function ModelList({ query }) {
  const table = useTable(
    "GET /v1/models",
    {},
    {
      query,
      keyOf: ({ name }) => name,
      columns: {
        Name: ({ name }) => h("strong", null, name),
        Model: ({ spec, profile }) => [spec.model, h(Muted, null, spec.base_url ?? profile.provider)],
        Coordinates: ({ spec, profile }) =>
          profile.images === 0
            ? "none: text only"
            : [h("code", null, profile.coordinates), !spec.coordinates && h(Muted, null, "inferred")],
        Key: ({ has_key }) => (has_key ? "stored" : "none"),
        "": ({ name, spec }, refresh) =>
          isFleetAdmin() && h(Controls, { name, timeoutS: spec.timeout_s ?? 300, refresh }),
      },
    },
  );
  const advice = "Goals use their worker's own model. Store one to choose it for a task or a device.";
  return h(
    Overview,
    {
      page: "models",
      purpose: "A test makes one small call, from the API's host.",
      add: isFleetAdmin() ? "New model" : undefined,
    },
    h(Table, { table }, h(Empty, { title: "No stored models", advice })),
  );
}

/** @param {{ name: string, timeoutS: number, refresh: Refresh }} props */
function Controls({ name, timeoutS, refresh }) {
  const path = { name };
  const [finding, setFinding] = useState(/** @type {{ ok: boolean, detail: string } | undefined} */ (undefined));
  const [isTesting, setTesting] = useState(false);
  const test = async () => {
    setFinding(undefined);
    setTesting(true);
    const testing = call("POST /v1/models/{name}/test", { path, query: { inference: true } });
    setFinding(await testing.finally(() => setTesting(false)));
  };
  const waiting = `Waiting for its server, which has up to ${timeoutS} s for each answer…`;
  const remove = () => call("DELETE /v1/models/{name}", { path }).then(refresh);
  return h(
    Fragment,
    null,
    h(Button, { onClick: test }, "Test"),
    h(LinkButton, { href: to(["settings", "models"], { edit: name }) }, "Edit"),
    h(Button, { look: "danger", confirm: `Delete ${name}?`, onClick: remove }, "Delete"),
    h("p", { class: "finding", role: "status" }, isTesting ? waiting : finding && h(Finding, finding)),
  );
}

/** @param {{ ok: boolean, detail: string }} props */
function Finding({ ok, detail }) {
  return h("span", { class: `reason ${ok ? "good" : "bad"}` }, ok ? "It works. " : "It fails. ", sentence(detail));
}

/** @param {{ name: string | null }} props */
function ModelEditor({ name }) {
  const resource = useLoad((signal) => all("GET /v1/models", { signal }), []);
  const stored = resource.data;
  if (!stored) return h(Pending, { resource });
  const old = stored.find((model) => model.name === name);
  return h(
    Editor,
    { page: "models", title: old ? `Model ${old.name}` : "New model" },
    h(
      Form,
      { onSubmit: (values) => save({ stored, old }, values) },
      h(MainFields, { old }),
      old?.has_key && h(Checkbox, { label: "The new server needs no key", name: "is_keyless" }),
      h(Fold, { title: "More" }, h(MoreFields, { stored, old })),
      h(SaveOrLeave, { page: "models" }),
    ),
  );
}

/** @param {{ old?: StoredModel }} props */
function MainFields({ old }) {
  const spec = old?.spec ?? {};
  return h(
    Columns,
    null,
    !old && h(Input, { label: "Name", name: "name", autofocus: true, hint: "What tasks call it" }),
    h(Input, { label: "Model", name: "model", initial: spec.model, hint: "What its server calls it" }),
    h(Select, { label: "Provider", name: "provider", choices: PROVIDERS, initial: spec.provider, unset: INFERRED }),
    h(Input, { label: "Base URL", name: "base_url", initial: spec.base_url, placeholder: "the vendor's" }),
    h(Input, {
      label: "API key",
      name: "api_key",
      type: "password",
      autocomplete: "new-password",
      hint: old?.has_key ? "Left empty, it is kept, unless the server changes" : "Stored as a secret",
    }),
    h(Select, {
      label: "Coordinates",
      name: "coordinates",
      choices: COORDINATES,
      initial: spec.coordinates,
      unset: INFERRED,
    }),
    h(NumberInput, { label: "Input price", name: "input_price", initial: spec.input_price, hint: PRICE_UNIT }),
    h(NumberInput, { label: "Output price", name: "output_price", initial: spec.output_price, hint: PRICE_UNIT }),
  );
}

/** @param {Editing} props */
function MoreFields({ stored, old }) {
  const spec = old?.spec ?? {};
  const others = stored.filter((model) => model !== old).map(({ name }) => ({ value: name, label: name }));
  return h(
    Columns,
    null,
    h(Select, {
      label: "Axis order",
      name: "axis_order",
      choices: AXIS_ORDERS,
      initial: spec.axis_order,
      unset: INFERRED,
    }),
    h(Select, { label: "Syntax", name: "syntax", choices: SYNTAXES, initial: spec.syntax, unset: INFERRED }),
    h(NumberInput, {
      label: "Screenshots in a prompt",
      name: "images",
      initial: spec.images,
      placeholder: INFERRED,
      hint: "0 for text only",
    }),
    h(Select, { label: "Locator", name: "locator", choices: others, initial: spec.locator, unset: "itself" }),
    h(Select, { label: "Checker", name: "checker", choices: others, initial: spec.checker, unset: "itself" }),
    h(Select, { label: "Summarizer", name: "summarizer", choices: others, initial: spec.summarizer, unset: "itself" }),
  );
}

/** @param {Editing} editing @param {Values} values */
async function save({ stored, old }, values) {
  const name = old?.name ?? values.required("name");
  if (!old && stored.some((model) => model.name === name))
    throw invalid("name", "a model has this name: edit that one");
  /** @type {ModelSpec} */
  const body = {
    ...old?.spec,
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
  const hasMoved = body.base_url !== (old?.spec.base_url ?? undefined);
  if (old?.has_key && hasMoved && !body.api_key && !values.isOn("is_keyless"))
    throw invalid(
      "api_key",
      "a stored key never goes to another server: enter the key, or say below that none is needed",
    );
  const { profile } = await call("PUT /v1/models/{name}", { path: { name }, body });
  toast(`Stored ${name}. Its coordinates are ${profile.coordinates}.`);
  location.assign("#/settings/models");
}
