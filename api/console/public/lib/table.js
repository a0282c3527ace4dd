// Lists that stay current, with their page and their filters in the URL.

/** @import { Child, Item, Options, Route, Visit } from "console" */

import { page } from "./api.js";
import { h, listIn, valueIn } from "./dom.js";
import { watch } from "./live.js";
import { linkButton } from "./parts.js";

/**
 * @template {Route} R
 * @param {Visit} visit
 * @param {R} route
 * @param {Options<R>} options
 * @param {Record<string, (item: Item<R>, refresh: () => Promise<void>) => Child>} columns By their headings. "" is for controls.
 * @param {Child} whenEmpty
 */
export async function liveTable({ query, signal }, route, options, columns, whenEmpty) {
  const [body, foot, cursor] = [h("tbody"), h("div", "stack"), query.get("cursor") ?? undefined];
  const headings = Object.keys(columns).map((name) =>
    h("th", { scope: "col", "aria-label": name || "Controls" }, name),
  );
  const table = h("table", "list", h("thead", {}, h("tr", {}, headings)), body);
  /** @type {() => Promise<void>} */
  const refreshLater = () => refresh();
  const showRows = listIn(body, (/** @type {Item<R>} */ item) => {
    const cells = Object.entries(columns).map(([name, cell]) => {
      const content = cell(item, refreshLater);
      return h(
        "td",
        { "data-label": name },
        content || content === 0 ? h("div", { class: !name && "row" }, content) : null,
      );
    });
    return h("tr", {}, cells);
  });
  const showFoot = valueIn(foot, (/** @type {{ next?: string | null, isEmpty: boolean }} */ { next, isEmpty }) => [
    isEmpty && whenEmpty,
    (cursor || next) &&
      h("div", "row", cursor && linkButton(at(query), "First page"), next && linkButton(at(query, next), "Next page")),
  ]);
  const refresh = await watch(
    signal,
    () => page(route, { ...options, signal }, { cursor, limit: 50 }),
    ({ items, next_cursor: next }) => {
      table.hidden = items.length === 0;
      showRows(items);
      showFoot({ next, isEmpty: items.length === 0 });
    },
  );
  return h("div", "stack", table, foot);
}

/** Using them leads to a new URL: a choice at once, and what is typed with Enter. @param {Child[]} fields */
export function filters(...fields) {
  const element = h("form", { class: "filters", role: "search" }, fields);
  if (element.querySelector("input")) element.append(h("button", {}, "Filter"));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    location.assign(at(filled(element)));
  });
  element.addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && element.requestSubmit());
  return element;
}

/** @param {HTMLFormElement} element */
export function filled(element) {
  const given = [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]);
  return new URLSearchParams(given.filter(([, value]) => value));
}

/** This view's URL with another query. @param {URLSearchParams} query @param {string} [cursor] */
export function at(query, cursor) {
  const next = new URLSearchParams([...query].filter(([name]) => name !== "cursor"));
  if (cursor) next.set("cursor", cursor);
  return `${location.hash.split("?")[0] || "#/"}${next.size ? `?${next}` : ""}`;
}
