// The labelled controls of a form. Each takes an `initial` value, and keeps what is typed through later renders.

/** @import { Parent } from "console" */
/** @typedef {{ label: string, name: string, hint?: string, hidden?: boolean, autofocus?: boolean }} FieldProps */
/** @typedef {FieldProps & { initial?: string | number | null, placeholder?: string }} TextProps */

import { words } from "../lib/format.js";
import { h, useContext, useId, useLayoutEffect, useRef } from "../lib/preact.js";
import { FaultContext, FaultMessage } from "./form.js";

/**
 * @param {TextProps & { type?: "password" | "search" | "date", autocomplete?: string, inputMode?: "decimal" }} props
 */
export function Input({ initial, placeholder, type, autocomplete = "off", inputMode, ...props }) {
  const { field, control } = useField(props);
  const text = { defaultValue: String(initial ?? ""), placeholder, spellcheck: false };
  return h(
    Field,
    field,
    h("input", { ...control, ...text, type: /** @type {"text"} */ (type), autocomplete, inputMode }),
  );
}

/** @param {TextProps} props */
export function NumberInput(props) {
  return h(Input, { ...props, inputMode: "decimal" });
}

/** @param {TextProps & { rows?: number, look?: string }} props */
export function TextArea({ initial, placeholder, rows = 3, look, ...props }) {
  const { field, control } = useField(props);
  const text = { defaultValue: String(initial ?? ""), placeholder, spellcheck: false };
  return h(Field, field, h("textarea", { ...control, ...text, rows, class: look }));
}

/**
 * @param {FieldProps & {
 *   choices: readonly (string | { value: string, label: string })[],
 *   initial?: string | null,
 *   unset?: string,
 * }} props `unset` is the label of no choice.
 */
export function Select({ choices, initial, unset, ...props }) {
  const { field, control } = useField(props);
  const offered = choices.map((it) => (typeof it === "string" ? { value: it, label: words(it) } : it));
  // A stored value that is no longer on offer must not be lost by saving.
  if (initial && !offered.some(({ value }) => value === initial)) offered.push({ value: initial, label: initial });
  if (unset) offered.unshift({ value: "", label: unset });
  const options = offered.map(({ value, label }) =>
    h("option", { key: value, value, defaultSelected: value === initial }, label),
  );
  return h(Field, field, h("select", control, options));
}

/** @param {{ label: string, name: string, value?: string, initial?: boolean }} props */
export function Checkbox({ label, name, value, initial }) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", name, value, defaultChecked: initial }), label);
}

/** Gives the props that tie a control to its label, its hint and its fault. @param {FieldProps} props */
function useField({ label, name, hint, hidden, autofocus }) {
  const id = useId();
  const ref = useRef(/** @type {never} */ (null));
  const formFault = useContext(FaultContext);
  const fault = formFault?.name === name ? formFault : undefined;
  // A browser heeds `autofocus` only once in a document's life.
  useLayoutEffect(() => {
    if (autofocus) reveal(ref.current);
  }, [autofocus]);
  useLayoutEffect(() => {
    if (fault) reveal(ref.current);
  }, [fault]);
  return {
    field: { id, label, hint, hidden, fault },
    control: { id, ref, name, autofocus, "aria-describedby": `${id}-notes`, "aria-invalid": fault && true },
  };
}

/** @param {Parent<ReturnType<typeof useField>["field"]>} props */
function Field({ id, label, hint, hidden, fault, children }) {
  return h(
    "div",
    { class: "field", hidden },
    h("label", { for: id }, label),
    children,
    h(
      "div",
      { id: `${id}-notes`, class: "notes" },
      fault && h(FaultMessage, { fault }),
      hint && h("small", null, hint),
    ),
  );
}

/** @param {HTMLElement} control */
function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus();
}
