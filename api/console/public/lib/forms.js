// Forms whose controls are named as the API names its fields, so that a refusal lands beside its cause.

/** @import { Attributes, Child } from "console" */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */
/** @typedef {Attributes & { hint?: string }} FieldOptions */

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { sentence, words } from "./format.js";
import { errorMessage, whileBusy } from "./parts.js";

let lastId = 0;

/** @param {string} label @param {string} name @param {FieldOptions} [options] */
export function input(label, name, { hint, ...attributes } = {}) {
  return field(label, h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }), hint);
}

/** @param {string} label @param {string} name @param {FieldOptions} [options] */
export function numberInput(label, name, options) {
  return input(label, name, { inputmode: "decimal", ...options });
}

/** @param {string} label @param {string} name @param {FieldOptions & { value?: string | null }} [options] */
export function textArea(label, name, { hint, value, ...attributes } = {}) {
  return field(label, h("textarea", { name, rows: 3, spellcheck: "false", ...attributes }, value), hint);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {readonly (string | [value: string, label: string])[]} choices
 * @param {{ value?: string | null, unset?: string, hint?: string }} [options] `unset` is the label of no choice.
 */
export function select(label, name, choices, { value, unset, hint } = {}) {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, words(choice)] : choice));
  // A stored value that is no longer on offer must not be lost by saving.
  if (value && !pairs.some(([own]) => own === value)) pairs.push([value, value]);
  if (unset) pairs.unshift(["", unset]);
  const options = pairs.map(([own, text]) => h("option", { value: own, selected: own === value }, text));
  return field(label, h("select", { name }, options), hint);
}

/** @param {string} label @param {string} name @param {{ value?: string, checked?: boolean }} [options] */
export function checkbox(label, name, options) {
  return h("label", "check", h("input", { type: "checkbox", name, ...options }), label);
}

/** @param {string} label @param {string} [look] @param {string} [value] */
export function submit(label, look = "primary", value = "") {
  return h("button", { class: look, value }, label);
}

/** @param {Child[]} fields */
export function columns(...fields) {
  return h("div", "columns", fields);
}

/** @param {string} title @param {Child[]} content */
export function fold(title, ...content) {
  return h("details", {}, h("summary", {}, title), h("div", "stack", content));
}

/** @param {(values: Values, pressed: string) => unknown} work @param {Child[]} content */
export function form(work, ...content) {
  const element = h("form", { class: "stack", novalidate: true }, content);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    for (const old of element.querySelectorAll(".error")) old.remove();
    for (const control of controls(element)) control.ariaInvalid = null;
    const pressed = event.submitter?.getAttribute("value") ?? "";
    await whileBusy(element, () => work(new Values(element), pressed)).catch((error) => showFault(element, error));
  });
  return element;
}

/** @param {string} field @param {string} message */
export function invalid(field, message) {
  return new ApiError({ field, detail: message });
}

/** What a form holds. An empty control gives `undefined`, which a request leaves out. */
export class Values {
  /** @param {HTMLFormElement} element */
  constructor(element) {
    this.data = new FormData(element);
  }

  /** With its spaces. @param {string} name */
  exact(name) {
    return String(this.data.get(name) ?? "");
  }

  /** @param {string} name */
  text(name) {
    return this.exact(name).trim() || undefined;
  }

  /** @param {string} name */
  required(name) {
    const text = this.text(name);
    if (!text) throw invalid(name, "fill this in");
    return text;
  }

  /** @param {string} name */
  number(name) {
    const text = this.text(name);
    if (text && !Number.isFinite(Number(text))) throw invalid(name, "write a number, such as 12 or 0.5");
    return text ? Number(text) : undefined;
  }

  /** @template {string} T @param {string} name @param {readonly T[]} choices */
  choice(name, choices) {
    return choices.find((choice) => choice === this.data.get(name));
  }

  /** @template {string} T @param {string} name @param {readonly T[]} choices */
  ticked(name, choices) {
    return choices.filter((choice) => this.data.getAll(name).includes(choice));
  }

  /** @param {string} name */
  isOn(name) {
    return this.data.has(name);
  }

  /** @param {string} name */
  list(name, separator = ",") {
    const items = this.text(name)?.split(separator);
    return items?.map((item) => item.trim()).filter(Boolean);
  }

  /** @param {string} name */
  pairs(name, separator = ",") {
    const pairs = this.list(name, separator)?.map((pair) => {
      const at = pair.indexOf("=");
      if (at < 1) throw invalid(name, `write “${pair}” as name=value`);
      return /** @type {const} */ ([pair.slice(0, at).trim(), pair.slice(at + 1).trim()]);
    });
    const twice = pairs?.find(([key], index) => pairs.findIndex(([other]) => other === key) < index);
    if (twice) throw invalid(name, `“${twice[0]}” is given twice: keep one`);
    return pairs && Object.fromEntries(pairs);
  }
}

/** @param {string} label @param {Control} control @param {string} [hint] */
function field(label, control, hint) {
  control.id = `field-${++lastId}`;
  control.setAttribute("aria-describedby", `${control.id}-notes`);
  const notes = h("div", { id: `${control.id}-notes`, class: "notes" }, hint && h("small", {}, hint));
  return h("div", "field", h("label", { for: control.id }, label), control, notes);
}

/** @param {HTMLFormElement} element */
function controls(element) {
  return /** @type {Control[]} */ ([...element.querySelectorAll(".field [name]")]);
}

/** @param {HTMLFormElement} element @param {unknown} error */
function showFault(element, error) {
  // A batch and a schedule hold the form's one task in a list.
  const path = error instanceof ApiError ? error.field.replace(/^(batch\.)?tasks\[0]\./, "") : "";
  const holds = (/** @type {Control} */ { name }) => path === name || [".", "["].some((c) => path.startsWith(name + c));
  const cause = controls(element).find((control) => holds(control) && !control.closest("[hidden]"));
  if (!cause || !(error instanceof ApiError)) {
    return element.append(h("p", { class: "error", role: "alert" }, errorMessage(error)));
  }
  const message = cause.name === path ? error.message.replace(`${error.field}: `, "") : error.message;
  cause.nextElementSibling?.prepend(h("p", { class: "error", role: "alert" }, sentence(message)));
  cause.ariaInvalid = "true";
  cause.closest("details")?.setAttribute("open", "");
  cause.focus();
}
