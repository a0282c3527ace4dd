// The field for a task file's text.

/** @import { Values } from "../lib/values.js" */

import { TextArea } from "../components/fields.js";
import { ApiError, call } from "../lib/api.js";
import { h } from "../lib/preact.js";
import { invalid } from "../lib/values.js";

const EXAMPLE = "- launch_app: settings\n- tap: Display\n- assert: Dark theme";

/** @param {{ label: string, hidden?: boolean }} props */
export function StepsField({ label, hidden }) {
  const hint = "A list of steps, or a whole task file, in YAML or JSON";
  return h(TextArea, { label, name: "steps", hidden, rows: 9, look: "mono", placeholder: EXAMPLE, hint });
}

/** @param {Values} values */
export function parseSteps(values) {
  values.required("steps");
  return call("POST /v1/task-files/parse", { body: { text: values.exact("steps") } }).catch((error) => {
    throw error instanceof ApiError && error.field ? invalid("steps", error.message.replace("text: ", "")) : error;
  });
}
