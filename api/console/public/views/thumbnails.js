// Small pictures of the devices that are scrolled into view, and of no others.

/** @import { Device } from "api" */
/** @typedef {{ name: string, box: HTMLElement, isOnline: boolean, isInView: boolean, dueAt: number }} Thumbnail */

import { ApiError, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { pause, whileVisible } from "../lib/live.js";

/** A browser opens six connections to a server, and the rest of the page needs some. */
const LANES = 3;
const EVERY_MS = 2000;
const PATIENCE_MS = 8000;
const AFTER_A_FAILURE_MS = 10_000;
const IDLE_MS = 100;

export class Thumbnails {
  /** @type {Map<string, Thumbnail>} */
  #known = new Map();
  #observer = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      const thumbnail = this.#known.get(target.getAttribute("data-device") ?? "");
      if (thumbnail) thumbnail.isInView = isIntersecting;
    }
  });

  /** @param {AbortSignal} signal */
  constructor(signal) {
    signal.addEventListener("abort", () => this.#observer.disconnect());
    for (let lane = 0; lane < LANES; lane++) whileVisible(signal, (visible) => this.#work(visible));
  }

  /** The same element for as long as the view lasts, so a change of status does not blank it. @param {Device} device */
  of({ name, status }) {
    const thumbnail = this.#known.get(name) ?? this.#add(name);
    if (thumbnail.isOnline !== (status !== "offline")) {
      Object.assign(thumbnail, { isOnline: status !== "offline", dueAt: 0 });
      fill(thumbnail.box, status === "offline" && "Offline");
    }
    return thumbnail.box;
  }

  /** @param {string} name */
  #add(name) {
    const box = h("div", { class: "thumbnail", "data-device": name });
    const thumbnail = { name, box, isOnline: true, isInView: false, dueAt: 0 };
    this.#known.set(name, thumbnail);
    this.#observer.observe(box);
    return thumbnail;
  }

  /** @param {AbortSignal} visible */
  async #work(visible) {
    while (!visible.aborted) {
      const due = [...this.#known.values()].filter((it) => it.isOnline && it.isInView && it.dueAt <= performance.now());
      const [oldest] = due.sort((one, other) => one.dueAt - other.dueAt);
      await (oldest ? capture(oldest, visible) : pause(IDLE_MS, visible));
    }
  }
}

/** @param {Thumbnail} thumbnail @param {AbortSignal} visible */
async function capture(thumbnail, visible) {
  const signal = AbortSignal.any([visible, AbortSignal.timeout(PATIENCE_MS)]);
  const options = { path: { name: thumbnail.name }, query: { max_edge: 480, quality: 60 }, signal };
  let restMs = EVERY_MS;
  thumbnail.dueAt = Number.POSITIVE_INFINITY;
  try {
    const picture = await createImageBitmap(await (await send("GET /v1/devices/{name}/screenshot", options)).blob());
    const canvas = h("canvas", { width: picture.width, height: picture.height });
    canvas.getContext("2d")?.drawImage(picture, 0, 0);
    picture.close();
    if (thumbnail.isOnline) fill(thumbnail.box, canvas);
  } catch (error) {
    const isWithheld = error instanceof ApiError && error.code === "screen_withheld";
    if (!visible.aborted && thumbnail.isOnline && !(error instanceof ApiError && error.isTransient)) {
      fill(thumbnail.box, isWithheld ? "Withheld: it may show a secret" : "No picture");
      restMs = AFTER_A_FAILURE_MS;
    }
  }
  thumbnail.dueAt = performance.now() + restMs;
}
