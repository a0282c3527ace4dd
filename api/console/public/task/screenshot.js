// A stored screenshot, with the gesture that was really sent drawn on it.

/** @import { Gesture, Size } from "api" */
/** @typedef {{ gesture?: Gesture | null, screen?: Size | null }} Touch */

import { address } from "../lib/api.js";
import { h, svg } from "../lib/dom.js";
import { button } from "../lib/parts.js";

const TRIES = 5;
const RETRY_MS = 700;

/** A press enlarges it. @param {string} task @param {string} name @param {string} label @param {Touch} [touch] */
export function picture(task, name, label, touch = {}) {
  const element = h("button", { type: "button", class: "picture", title: label }, framed(task, name, label, touch));
  element.addEventListener("click", () => {
    const close = button("Close", () => dialog.close());
    const dialog = h(
      "dialog",
      { "aria-label": label },
      h("div", "row apart", label, close),
      framed(task, name, label, touch),
    );
    dialog.addEventListener("close", () => dialog.remove());
    document.querySelector("main")?.append(dialog);
    dialog.showModal();
  });
  return element;
}

/** @param {string} id @param {string} name @param {string} alt @param {Touch} [touch] */
export function framed(id, name, alt, { gesture, screen } = {}) {
  const src = address("GET /v1/tasks/{id}/artifacts/{name}", { path: { id, name } });
  const image = h("img", { loading: "lazy", src, alt });
  const frame = h("span", "frame", image, gesture && screen && trace(gesture, screen));
  let tries = 1;
  // A screenshot is uploaded beside the loop, so it may arrive after the event that names it.
  image.addEventListener("error", () => {
    if (tries++ < TRIES) setTimeout(() => image.setAttribute("src", src), RETRY_MS * tries);
    else frame.replaceChildren(h("small", "gone", "Not kept"));
  });
  return frame;
}

/** A ring where each stroke began, and a line to where it ended. @param {Gesture} gesture @param {Size} screen */
function trace({ strokes }, { width, height }) {
  const radius = Math.max(width, height) / 30;
  const drawn = strokes.map(({ points }) => {
    const [first, last] = [points[0], points[points.length - 1]];
    return [
      svg("polyline", { points: points.map(({ x, y }) => `${x},${y}`).join(" ") }),
      svg("circle", { class: "start", cx: first.x, cy: first.y, r: radius }),
      svg("circle", { class: "end", cx: last.x, cy: last.y, r: radius / 3 }),
    ];
  });
  return svg("svg", { class: "gesture", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, drawn);
}
