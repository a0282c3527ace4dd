// Builds and updates elements. No string ever becomes markup.

/** @import { Attributes, Child } from "console" */

import { keepingSteady } from "./click-guard.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} [attributes] A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the children. A link or a filter that comes again keeps the focus.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  keepingFocus(parent, () => parent.replaceChildren(...nodes(children)));
}

/**
 * Gives a function that shows a list. Items that have not changed keep their elements, and so what was typed there.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => Element} render
 * @param {(item: T) => string} [identity]
 * @returns {(items: T[]) => void}
 */
export function listIn(parent, render, identity = JSON.stringify) {
  /** @type {Map<string, Element>} */
  let shown = new Map();
  return (items) => {
    const before = shown;
    shown = new Map(items.map((item) => [identity(item), before.get(identity(item)) ?? render(item)]));
    const change = () => {
      for (const [key, element] of before) if (!shown.has(key)) element.remove();
      let next = parent.firstElementChild;
      for (const element of shown.values()) {
        if (element === next) next = next.nextElementSibling;
        else parent.insertBefore(element, next);
      }
    };
    keepingSteady(parent, () => keepingFocus(parent, change));
  };
}

/**
 * Gives a function that shows a value, and leaves the page alone while that is the same.
 * @template T
 * @param {Element} parent
 * @param {(value: T) => Child} render
 * @param {(value: T) => unknown} [essence]
 * @returns {(value: T) => void}
 */
export function valueIn(parent, render, essence = (value) => value) {
  let shown = "";
  return (value) => {
    const now = JSON.stringify([essence(value)]);
    if (now !== shown) keepingSteady(parent, () => fill(parent, render(value)));
    shown = now;
  };
}

/** @param {Element} parent @param {() => void} change */
function keepingFocus(parent, change) {
  const focused = document.activeElement;
  const had = focused && parent.contains(focused) && identityOf(focused);
  change();
  if (!had || focused.isConnected) return;
  const heir = [...parent.querySelectorAll(focused.tagName)].find((control) => identityOf(control) === had);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** Only a link or a filter has one. A key that was meant for one task's button must never press another's. @param {Element} control */
function identityOf(control) {
  return control.getAttribute(control.closest("[role=search]") ? "name" : "href");
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child == null) return [];
  return [child instanceof Node ? child : String(child)];
}
