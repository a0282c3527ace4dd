// Small pictures of the devices that are scrolled into view, and of no others.

/** @import { Device } from "api" */
/** @typedef {Blob | string | undefined} Shot A picture, or why there is none. */
/** @typedef {{ name: string, isInView: boolean, dueAt: number, shot?: Shot, show?: (shot: Shot) => void }} Slot */

import { ApiError, send } from "../lib/api.js";
import { useAbortable } from "../lib/hooks.js";
import { pause, whileVisible } from "../lib/polling.js";
import { h, useLayoutEffect, useRef, useState } from "../lib/preact.js";

/** A browser opens six connections to a server, and the rest of the page needs some. */
const LANES = 3;
const EVERY_MS = 2000;
const PATIENCE_MS = 8000;
const AFTER_A_FAILURE_MS = 10_000;
const IDLE_MS = 100;

/** Gives the queue that a page's thumbnails share. */
export function useCaptureQueue() {
  const [queue] = useState(() => new CaptureQueue());
  useAbortable((signal) => queue.run(signal), []);
  return queue;
}

/** @param {{ device: Device, queue: CaptureQueue }} props */
export function Thumbnail({ device: { name, status }, queue }) {
  const box = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [shot, setShot] = useState(/** @type {Shot} */ (undefined));
  const isOnline = status !== "offline";
  useLayoutEffect(() => {
    if (isOnline && box.current) return queue.watch(name, box.current, setShot);
    queue.forget(name);
    setShot("Offline");
  }, [queue, name, isOnline]);
  const content = shot instanceof Blob ? h(Canvas, { blob: shot, onError: () => setShot("No picture") }) : shot;
  return h("div", { ref: box, class: "thumbnail", "data-device": name }, content);
}

/**
 * The security policy allows no `blob:` URL, so an `img` will not do.
 * @param {{ blob: Blob, onError: () => void }} props
 */
function Canvas({ blob, onError }) {
  const ref = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  useAbortable(
    async (signal) => {
      const picture = await createImageBitmap(blob).catch(() => undefined);
      if (!picture) return signal.aborted || onError();
      if (ref.current && !signal.aborted) {
        Object.assign(ref.current, { width: picture.width, height: picture.height });
        ref.current.getContext("2d")?.drawImage(picture, 0, 0);
      }
      picture.close();
    },
    [blob],
  );
  return h("canvas", { ref, width: 0, height: 0 });
}

export class CaptureQueue {
  /** They outlast their tiles, so that a change of filter costs no capture. @type {Map<string, Slot>} */
  #slots = new Map();
  #observer = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      const slot = this.#slots.get(target.getAttribute("data-device") ?? "");
      if (slot?.show) slot.isInView = isIntersecting;
    }
  });

  /** @param {AbortSignal} signal */
  run(signal) {
    for (let lane = 0; lane < LANES; lane++) whileVisible(signal, (visible) => this.#work(visible));
  }

  /** Gives a function that stops it. @param {string} name @param {Element} box @param {(shot: Shot) => void} show */
  watch(name, box, show) {
    const slot = this.#slots.get(name) ?? { name, isInView: false, dueAt: 0 };
    this.#slots.set(name, slot);
    slot.show = show;
    show(slot.shot);
    this.#observer.observe(box);
    return () => {
      this.#observer.unobserve(box);
      Object.assign(slot, { show: undefined, isInView: false });
    };
  }

  /** @param {string} name */
  forget(name) {
    this.#slots.delete(name);
  }

  /** @param {AbortSignal} visible */
  async #work(visible) {
    while (!visible.aborted) {
      const due = [...this.#slots.values()].filter((it) => it.isInView && it.dueAt <= performance.now());
      const [oldest] = due.sort((one, other) => one.dueAt - other.dueAt);
      await (oldest ? capture(oldest, visible) : pause(IDLE_MS, visible));
    }
  }
}

/** @param {Slot} slot @param {AbortSignal} visible */
async function capture(slot, visible) {
  const signal = AbortSignal.any([visible, AbortSignal.timeout(PATIENCE_MS)]);
  const options = { path: { name: slot.name }, query: { max_edge: 480, quality: 60 }, signal };
  let restMs = EVERY_MS;
  slot.dueAt = Number.POSITIVE_INFINITY;
  try {
    slot.shot = await (await send("GET /v1/devices/{name}/screenshot", options)).blob();
  } catch (error) {
    const isWithheld = error instanceof ApiError && error.code === "screen_withheld";
    if (!visible.aborted && !(error instanceof ApiError && error.isTransient)) {
      slot.shot = isWithheld ? "Withheld: it may show a secret" : "No picture";
      restMs = AFTER_A_FAILURE_MS;
    }
  }
  slot.dueAt = performance.now() + restMs;
  slot.show?.(slot.shot);
}
