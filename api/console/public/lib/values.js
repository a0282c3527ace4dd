// Reads a form's controls as the values of a request.

import { ApiError } from "./api.js";

/** An error that a form shows beside the control of this name. @param {string} field @param {string} message */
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
