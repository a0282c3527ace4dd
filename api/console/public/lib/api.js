// The REST API, typed by its document.

/** @import { Problem } from "api" */
/** @import { Item, Options, Reply, Route } from "console" */
/** @typedef {{ path?: object, query?: object, header?: object, body?: unknown, signal?: AbortSignal }} AnyOptions */

import { session } from "./session.js";

/** A browser sends no larger body from a page that is closing. */
const KEEPALIVE_CHARS = 8000;

/** Tells of `reached`, `lost`, `unauthorized` and `other_session`. */
export const apiEvents = new EventTarget();

export class ApiError extends Error {
  /** @param {Pick<Problem, "detail"> & Partial<Problem>} problem */
  constructor({ detail, status = 0, code = "", field }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field ?? "";
  }

  /** Whether the same request may do better in a moment. */
  get isTransient() {
    return ["unreachable", "unavailable", "rate_limited"].includes(this.code);
  }

  /** Whether the API itself has said no. */
  get isFinal() {
    return !!this.code && this.status < 500 && !this.isTransient;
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
 * For a request that makes something. Until its reply has come, the same request has the same `Idempotency-Key`, also
 * after a reload, so that a second press makes no second one.
 * @template {"POST /v1/tasks" | "POST /v1/batches" | "POST /v1/batches/{id}/rerun"} R
 * @param {R} route
 * @param {Options<R>} options
 */
export async function create(route, options) {
  const slot = `unanswered ${digest(JSON.stringify([route, options]))}`;
  // `randomUUID` needs TLS.
  const key = sessionStorage.getItem(slot) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(slot, key);
  const keyed = /** @type {Options<R>} */ ({ ...options, header: { "Idempotency-Key": key } });
  const made = await call(route, keyed).catch((error) => {
    if (error instanceof ApiError && error.code === "idempotency_key_reused") sessionStorage.removeItem(slot);
    throw error;
  });
  sessionStorage.removeItem(slot);
  return made;
}

/**
 * For a reply that is not JSON.
 * @template {Route} R
 * @param {R} route
 * @param {Options<R>} options
 */
export async function send(route, options) {
  const { header, body, signal } = /** @type {AnyOptions} */ (options);
  const [method, json] = [route.split(" ")[0], JSON.stringify(body)];
  const request = fetch(address(route, options), {
    method,
    // Another site's page cannot send this header, so the API takes the cookie only with it, and only for this token.
    headers: { "Tapfleet-Console": session.token?.id ?? "1", "Content-Type": "application/json", ...header },
    body: json,
    keepalive: method !== "GET" && (json?.length ?? 0) < KEEPALIVE_CHARS,
    signal,
  });
  const response = await request.catch((error) => Promise.reject(lost(error)));
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  if (!response.ok && !isProblem) throw response.status < 500 ? fromProxy(response) : lost(null);
  const problem = isProblem ? new ApiError(await response.json()) : null;
  apiEvents.dispatchEvent(new Event(problem?.code === "unavailable" ? "lost" : "reached"));
  if (problem?.status === 401) apiEvents.dispatchEvent(new Event("unauthorized"));
  if (problem?.code === "other_session") apiEvents.dispatchEvent(new Event("other_session"));
  if (problem) throw problem;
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

/** FNV-1a, so that no request is left in the browser's storage. @param {string} text */
function digest(text) {
  return new TextEncoder().encode(text).reduce((hash, byte) => Math.imul(hash ^ byte, 16_777_619), 2_166_136_261);
}

/** @param {unknown} cause */
function lost(cause) {
  if (cause instanceof DOMException) return cause;
  apiEvents.dispatchEvent(new Event("lost"));
  return new ApiError({ code: "unreachable", detail: "the API cannot be reached: check that it is running" });
}

/** @param {Response} response */
function fromProxy({ status }) {
  return new ApiError({ status, detail: `a proxy in front of the API answered ${status}: check its settings` });
}
