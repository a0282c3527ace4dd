// The form for a task.

/** @import { Policy, Recording, Replay, TaskRequest } from "api" */
/** @import { View } from "console" */
/** @import { Values } from "../lib/forms.js" */

import { call, create, ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { checkbox, columns, fold, form, input, invalid, numberInput, select, submit, textArea } from "../lib/forms.js";
import { copy, copyable, heading, notice, to } from "../lib/parts.js";
import { allModels } from "../settings/models.js";
import { allDevices } from "./fleet.js";

const ASK = /** @type {const} */ (["ask", "fail"]);
/** The default comes first, where it has a name. @type {{ [Kind in keyof Policy]: readonly Policy[Kind][] }} */
const POLICY = {
  irreversible: ["ask", "allow", "fail"],
  permissions: ["allow", "deny", "ask", "fail"],
  terms: ["ask", "accept", "fail"],
  confirm_plan: ["never", "always", "when_complex"],
  captcha: ASK,
  credentials: ASK,
  personal_data: ASK,
  blocked: ASK,
  account_state: ASK,
  missing_data: ASK,
};
/** @type {Replay[]} */
const REPLAYS = ["auto", "strict"];
const EXAMPLE = "- launch_app: settings\n- tap: Display\n- assert: Dark theme";

/** @type {View} */
export async function newTask({ query, signal }) {
  const [devices, models] = await Promise.all([allDevices(signal), allModels(signal)]);
  const curl = h("div", "stack");
  const id = query.get("recording");
  const recording = id ? await call("GET /v1/recordings/{id}", { path: { id }, signal }) : undefined;
  const element = form(
    async (values, pressed) => {
      const task = await request(values, recording);
      const batch = values.isOn("each_device") && { name: task.name, tasks: [task], each_device: true };
      if (pressed === "curl") {
        const command = curlCommand(batch ? "/v1/batches" : "/v1/tasks", batch || task);
        fill(curl, copyable(command));
        await copy(command);
      } else if (batch) location.assign(to(["batches", (await create("POST /v1/batches", { body: batch })).id]));
      else location.assign(to(["tasks", (await create("POST /v1/tasks", { body: task })).id]));
    },
    recording && notice("plain", `With Replay on, it replays version ${recording.version} in ${recording.namespace}.`),
    whatToDo(query),
    columns(
      select(
        "Device",
        "device",
        devices.map(({ name, status }) => [name, `${name} (${status})`]),
        {
          value: query.get("device"),
          unset: "any that matches",
        },
      ),
      input("Labels", "labels", {
        value: query.get("labels"),
        placeholder: "team=qa",
        hint: "With commas; all must match",
      }),
      select(
        "Model",
        "model",
        models.map(({ name }) => [name, name]),
        { unset: "the device's own" },
      ),
      select("Replay", "replay", REPLAYS, {
        value: query.get("replay"),
        unset: "off",
        hint: "auto learns a goal once",
      }),
    ),
    checkbox("Run it on every matching device, as a batch", "each_device"),
    fold("Policy", columns(Object.entries(POLICY).map(([kind, choices]) => policyField(kind, choices)))),
    fold(
      "Name, variables and limits",
      columns(
        input("Name", "name"),
        input("Secrets", "secrets", { hint: "The names that it may type, with commas" }),
        input("Recordings' namespace", "replay_namespace", { value: query.get("namespace") }),
        numberInput("Priority", "priority", { placeholder: 0 }),
        numberInput("Most steps", "max_steps", { placeholder: "40 for a goal" }),
        numberInput("Timeout in seconds", "timeout_s", { placeholder: 900 }),
      ),
      textArea("Variables", "variables", { hint: "One name=value a line, for each {{name}}" }),
    ),
    h("div", "row", submit("Run"), submit("Copy as curl", "", "curl")),
    curl,
  );
  element.addEventListener("input", () => fill(curl));
  return [heading("New task"), h("div", "card narrow", element)];
}

/** The field for a task file's text. @param {string} label */
export function stepsField(label) {
  const hint = "A list of steps, or a whole task file, in YAML or JSON";
  return textArea(label, "steps", { rows: 9, class: "mono", placeholder: EXAMPLE, hint });
}

/** @param {Values} values */
export function parseSteps(values) {
  values.required("steps");
  return call("POST /v1/task-files/parse", { body: { text: values.exact("steps") } }).catch((error) => {
    throw error instanceof ApiError && error.field ? invalid("steps", error.message.replace("text: ", "")) : error;
  });
}

/** @param {URLSearchParams} query */
function whatToDo(query) {
  const placeholder = "Open the settings and turn on dark mode";
  const panes = {
    goal: textArea("What should be done?", "goal", { value: query.get("goal"), placeholder, autofocus: true }),
    steps: stepsField("Which steps?"),
  };
  const choices = Object.entries({ goal: "Goal", steps: "Steps" }).map(([value, label]) => {
    const radio = h("input", { type: "radio", name: "kind", value, checked: value === "goal" });
    radio.addEventListener("change", () => {
      for (const [kind, pane] of Object.entries(panes)) pane.hidden = kind !== value;
    });
    return h("label", {}, radio, label);
  });
  panes.steps.hidden = true;
  return [h("div", { class: "segments", role: "radiogroup", "aria-label": "Kind" }, choices), panes.goal, panes.steps];
}

/** @param {string} kind @param {readonly unknown[]} choices */
function policyField(kind, choices) {
  const label = words(kind[0].toUpperCase() + kind.slice(1));
  const usual = kind === "permissions" ? "only the task's own app" : choices[0];
  return select(label, `policy.${kind}`, choices.map(String), { unset: `default (${usual})` });
}

/**
 * What the form says wins over what a task file does.
 * @param {Values} values
 * @param {Recording} [recording]
 * @returns {Promise<TaskRequest>}
 */
async function request(values, recording) {
  /** @type {TaskRequest} */
  const written = values.text("kind") === "steps" ? await parseSteps(values) : { goal: values.required("goal") };
  const policy = given(Object.fromEntries(Object.keys(POLICY).map((kind) => [kind, values.text(`policy.${kind}`)])));
  const [device, labels] = [values.text("device"), values.pairs("labels")];
  const place = device || labels ? { device, labels } : {};
  /** @type {TaskRequest} */
  const own = {
    name: values.text("name"),
    model: values.text("model"),
    replay: values.choice("replay", REPLAYS),
    replay_namespace: values.text("replay_namespace"),
    recording_id: values.text("replay") && recording?.id,
    secrets: values.list("secrets"),
    priority: values.number("priority"),
    max_steps: values.number("max_steps"),
    timeout_s: values.number("timeout_s"),
    policy: given({ ...written.policy, ...policy }),
    variables: given({ ...written.variables, ...values.pairs("variables", "\n") }),
  };
  return { ...written, ...place, ...given(own) };
}

/** Without the fields that have no value, and nothing if none has. @template {object} T @param {T} fields */
function given(fields) {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length ? /** @type {T} */ (Object.fromEntries(entries)) : undefined;
}

/** @param {string} path @param {unknown} body */
function curlCommand(path, body) {
  const quoted = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const headers = `-H "Authorization: Bearer $TAPFLEET_TOKEN" -H 'Content-Type: application/json'`;
  return `curl ${quoted(location.origin + path)} \\\n  ${headers} \\\n  -d ${quoted(JSON.stringify(body))}`;
}
