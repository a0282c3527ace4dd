// The REST API, typed by its document.

/** @import { Problem } from "api" */
/** @import { Item, Options, Reply, Route } from "console" */
/** @typedef {{ path?: object, query?: object, header?: object, body?: unknown, signal?: AbortSignal }} AnyOptions */

/** Tells of `reached`, `lost` and `unauthorized`. */
export const link = new EventTarget();

export class Refusal extends Error {
  /** @param {Pick<Problem, "detail"> & Partial<Problem>} problem */
  constructor({ detail, status = 0, code = "", field }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field ?? "";
  }

  /** Whether the same request may do better in a moment. */
  get isPassing() {
    return ["unreachable", "unavailable", "rate_limited"].includes(this.code);
  }

  /** Whether the API itself has said no. */
  get isFinal() {
    return !!this.code && this.status < 500 && !this.isPassing;
  }
}

/**
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 * @returns {Promise<Reply<R>>}
 */
export async function call(route, options) {
  const response = await send(route, options);
  const text = await response.text().catch((error) => Promise.reject(lost(error)));
  return text ? JSON.parse(text) : /** @type {Reply<R>} */ (undefined);
}

/**
 * For a reply that is not JSON.
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 */
export async function send(route, options) {
  const { header, body, signal } = /** @type {AnyOptions} */ (options);
  const request = fetch(address(route, options), {
    method: route.split(" ")[0],
    // Another site's page cannot send this header, so the API takes the cookie only with it.
    headers: { "Tapfleet-Console": "1", "Content-Type": "application/json", ...header },
    body: JSON.stringify(body),
    signal,
  });
  const response = await request.catch((error) => Promise.reject(lost(error)));
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  if (!response.ok && !isProblem) throw response.status < 500 ? fromProxy(response) : lost(null);
  const refusal = isProblem ? new Refusal(await response.json()) : null;
  link.dispatchEvent(new Event(refusal?.code === "unavailable" ? "lost" : "reached"));
  if (refusal?.status === 401) link.dispatchEvent(new Event("unauthorized"));
  if (refusal) throw refusal;
  return response;
}

/**
 * For a link or a picture, which the browser fetches with the cookie.
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 */
export function address(route, options) {
  const { path = {}, query = {} } = /** @type {AnyOptions} */ (options);
  const values = new Map(Object.entries(path));
  const filled = route.split(" ")[1].replace(/{(\w+)}/g, (_, name) => encodeURIComponent(values.get(name)));
  const given = Object.entries(query).filter(([, value]) => value != null);
  return given.length ? `${filled}?${new URLSearchParams(given)}` : filled;
}

/**
 * One page of a list.
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 * @param {{ cursor?: string, limit: number }} which
 */
export async function page(route, options, which) {
  const query = { .../** @type {AnyOptions} */ (options).query, ...which };
  const reply = await call(route, /** @type {Options<R>} */ ({ ...options, query }));
  return /** @type {{ items: Item<R>[], next_cursor?: string | null }} */ (reply);
}

/**
 * Every item of a list.
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 */
export async function all(route, options) {
  let last = await page(route, options, { limit: 1000 });
  const items = last.items;
  while (last.next_cursor) {
    last = await page(route, options, { cursor: last.next_cursor, limit: 1000 });
    items.push(...last.items);
  }
  return items;
}

/** @param {unknown} cause */
function lost(cause) {
  if (cause instanceof DOMException) return cause;
  link.dispatchEvent(new Event("lost"));
  return new Refusal({ code: "unreachable", detail: "the API cannot be reached: check that it is running" });
}

/** @param {Response} response */
function fromProxy({ status }) {
  return new Refusal({ status, detail: `a proxy in front of the API answered ${status}: check its settings` });
}
