// The small pieces that views are made of.

/** @import { AuditEntry } from "api" */
/** @import { Child } from "console" */

import { h } from "./dom.js";
import { moment, pairTexts, sentence, shortId, words } from "./format.js";

const TONES = {
  good: ["idle", "succeeded", "progressed", "delivered"],
  busy: ["busy", "running"],
  warn: ["waiting", "paused", "draining", "no_effect", "wrong_turn", "pending"],
  bad: ["failed", "unhealthy", "stopped"],
};
const TOAST_MS = 8000;

export const toasts = h("div", { class: "toasts", role: "status" });

/** The URL of a view. @param {string[]} path @param {Record<string, string | null | undefined>} [query] */
export function to(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return `#/${path.map(encodeURIComponent).join("/")}${search.size ? `?${search}` : ""}`;
}

/** @param {string[]} path @param {Child} label */
export function linkTo(path, label) {
  return h("a", { href: to(path) }, label);
}

/** The view of a subject, by the first word of its entry's type. @type {Record<string, string | undefined>} */
const VIEWS = { task: "tasks", step: "tasks", batch: "batches", device: "devices" };

/** @param {AuditEntry} entry */
export function subjectOf({ type, subject }) {
  const view = VIEWS[type.split(".")[0]];
  return view ? linkTo([view, subject], view === "devices" ? subject : shortId(subject)) : subject;
}

/** @param {string} href @param {string} label @param {string} [look] */
export function linkButton(href, label, look = "") {
  return h("a", { href, class: `button ${look}` }, label);
}

/** @param {string} href @param {string} label @param {string} file */
export function download(href, label, file) {
  return h("a", { href, class: "button", download: file }, label);
}

/** @param {string} href @param {string} label */
export function newTab(href, label) {
  return h("a", { href, class: "button", target: "_blank" }, label);
}

/**
 * It takes no second press while its work is under way, and shows a failure.
 * @param {string} label
 * @param {() => unknown} work
 * @param {{ look?: string, confirm?: string }} [options]
 */
export function button(label, work, { look, confirm } = {}) {
  const element = h("button", { type: "button", class: look }, label);
  element.addEventListener("click", async () => {
    if (confirm && !window.confirm(confirm)) return;
    await whileBusy(element, work).catch(toastError);
  });
  return element;
}

/** Unlike `disabled`, this leaves the focus where it is. @param {Element} element @param {() => unknown} work */
export async function whileBusy(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

/** @param {string} status */
export function tone(status) {
  return Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? "plain";
}

/** @param {string} status */
export function badge(status) {
  return h("span", `badge ${tone(status)}`, words(status));
}

/** @param {Record<string, string> | string[] | undefined} labels */
export function chips(labels) {
  const texts = Array.isArray(labels) ? labels : pairTexts(labels);
  return texts.length > 0 && h("span", "chips", ...texts.map((text) => h("span", "chip", text)));
}

/** @param {string | null | undefined} at */
export function time(at) {
  return at ? h("time", { datetime: at, title: at }, moment(at)) : null;
}

/** @param {Child} title @param {Child[]} controls */
export function heading(title, ...controls) {
  return h("header", "heading", h("h1", {}, title), h("div", "row", controls));
}

/** @param {string} title @param {Child[]} content */
export function card(title, ...content) {
  return h("section", "card", h("h2", {}, title), content);
}

/** Those without a value are left out. @param {Record<string, Child>} named */
export function facts(named) {
  const known = Object.entries(named).filter(([, value]) => value != null && value !== false);
  return h("dl", "facts", ...known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/** @param {string} title @param {Child} advice What to do next. @param {Child[]} controls */
export function empty(title, advice, ...controls) {
  return h("div", "empty", h("h2", {}, title), h("p", {}, advice), controls);
}

/** @param {string} look @param {Child[]} content */
export function notice(look, ...content) {
  return h("div", `notice ${look}`, content);
}

/** @param {string} text */
export function code(text) {
  return h("code", {}, text);
}

/** Browsers keep the clipboard from pages without TLS, so the text is also there to select. @param {string} text */
export function copyable(text) {
  return h(
    "div",
    "copyable",
    h("pre", {}, text),
    button("Copy", () => copy(text)),
  );
}

/** @param {string} text */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    toast("This browser keeps its clipboard from the page: select the text and copy it.");
  }
}

/** @param {string} text */
export function toast(text, look = "plain") {
  const element = notice(`${look} passing`, text);
  toasts.querySelector(".passing")?.remove();
  toasts.append(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** For what must not be missed. It stays, on every view, until it is dismissed. @param {string} text */
export function announce(text) {
  const dismiss = button("Dismiss", () => element.remove());
  const element = notice("warn lasting", h("p", { role: "alert" }, text), dismiss);
  toasts.prepend(element);
}

/** @param {unknown} error */
export function toastError(error) {
  if (!(error instanceof DOMException && error.name === "AbortError")) toast(errorMessage(error), "bad");
}

/** @param {unknown} error */
export function errorMessage(error) {
  return sentence(error instanceof Error ? error.message : String(error));
}
