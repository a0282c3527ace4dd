// A device's screen as it is now.

/** @import { LiveFrame, Point, Size } from "api" */

import { send } from "../lib/api.js";
import { fill, h, svg } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { follow } from "../lib/live.js";

export class Screen {
  image = h("img", { alt: "The live screen", draggable: "false" });
  /** What is drawn here is in the pixels that targets use. */
  overlay = svg("svg", { class: "overlay", "aria-hidden": "true" });
  frame = h("div", { class: "frame", hidden: true }, this.image, this.overlay);
  /** Absent while there is no picture. @type {Size | undefined} */
  size;
  #remark = h("p", "blank");
  element = h("div", "screen", this.frame, this.#remark);
  /** @type {string | null} */
  #device = null;
  #following = new AbortController();
  #signal;
  #fps;

  /** @param {AbortSignal} signal @param {number} fps */
  constructor(signal, fps) {
    this.#signal = signal;
    this.#fps = fps;
  }

  /** @param {string | null} name None stops it. */
  follow(name) {
    if (name === this.#device) return;
    this.#device = name;
    this.#following.abort();
    this.#following = new AbortController();
    this.#blank(name ? "Connecting to the screen…" : "No device");
    if (!name) return;
    const following = this.#following.signal;
    const query = { fps: this.#fps, max_edge: 1600, quality: 70 };
    follow(
      AbortSignal.any([this.#signal, following]),
      (signal) => send("GET /v1/devices/{name}/frames", { path: { name }, query, signal }),
      (events) => {
        const { type, data } = events[events.length - 1];
        if (type === "frame") this.#show(JSON.parse(data));
        else this.#blank(sentence(JSON.parse(data).detail));
      },
      // An old picture must not take clicks.
      () => following.aborted || this.#blank("Connecting to the screen…"),
    );
  }

  /** The device's pixel under the pointer, or the nearest. @param {MouseEvent} event @returns {Point} */
  pointOf({ clientX, clientY }) {
    const [box, { width, height } = { width: 1, height: 1 }] = [this.image.getBoundingClientRect(), this.size];
    const along = (/** @type {number} */ share, /** @type {number} */ length) =>
      Math.max(0, Math.min(length - 1, Math.floor(share * length)));
    return { x: along((clientX - box.left) / box.width, width), y: along((clientY - box.top) / box.height, height) };
  }

  /** @param {LiveFrame} frame */
  #show({ image, screen }) {
    this.size = screen;
    this.image.src = `data:image/jpeg;base64,${image}`;
    this.overlay.setAttribute("viewBox", `0 0 ${screen.width} ${screen.height}`);
    [this.frame.hidden, this.#remark.hidden] = [false, true];
  }

  /** @param {string} why */
  #blank(why) {
    this.size = undefined;
    fill(this.#remark, why);
    [this.frame.hidden, this.#remark.hidden] = [true, false];
  }
}
