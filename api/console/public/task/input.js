// Turns what a person does on the live picture into actions.

/** @import { Point } from "api" */
/** @import { RefObject } from "preact" */
/** @import { ActionQueue } from "./action-queue.js" */
/**
 * @typedef {{ queue: ActionQueue, isEnabled: boolean, isPhone: boolean, ref: RefObject<HTMLDivElement | null> }} Remote
 */
/** @typedef {(event: MouseEvent) => Point} PointOf */
/** @typedef {{ down: PointerEvent, from: Point, movedAt?: number }} Press */

import { useRef } from "../lib/preact.js";

const STILL_PX = 6;
const HELD_MS = 500;
const WHEEL_REST_MS = 200;
const LONGEST_MS = 5000;
const BUTTONS = /** @type {const} */ (["left", "middle", "right"]);
/** Tab is not among them, so that it still moves the focus on. */
const NAMED_KEYS = /^(Enter|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/;

/**
 * Gives the props of the element that holds the picture.
 * @param {Remote | undefined} remote Without one, the picture is only to look at.
 * @param {{ isShown: boolean, isInspected: boolean, pointOf: PointOf }} screen
 */
export function useScreenInput(remote, { isShown, isInspected, pointOf }) {
  const live = remote?.isEnabled && isShown ? remote : undefined;
  const pointer = usePointer(isInspected ? undefined : live, pointOf);
  const onWheel = useWheel(live, pointOf);
  if (!remote) return {};
  return {
    ...pointer,
    onWheel,
    onKeyDown: (/** @type {KeyboardEvent} */ event) => live && sendKey(live, event),
    ref: remote.ref,
    tabIndex: 0,
    role: /** @type {const} */ ("application"),
    "aria-label": "The device's screen. What you type goes to it, and Tab leaves it.",
  };
}

/** @param {Remote | undefined} remote @param {PointOf} pointOf */
function useWheel(remote, pointOf) {
  const lastAt = useRef(0);
  return (/** @type {WheelEvent} */ event) => {
    const { deltaX, deltaY, ctrlKey, timeStamp } = event;
    // Without the focus, the wheel is for the page.
    if (!remote || document.activeElement !== event.currentTarget || ctrlKey || (!deltaX && !deltaY)) return;
    event.preventDefault();
    const isSameTurn = timeStamp - lastAt.current < WHEEL_REST_MS;
    lastAt.current = timeStamp;
    if (isSameTurn) return;
    const direction =
      Math.abs(deltaX) > Math.abs(deltaY) ? (deltaX > 0 ? "right" : "left") : deltaY > 0 ? "down" : "up";
    remote.queue.send({ action: "scroll", direction, within: remote.isPhone ? undefined : pointOf(event) });
  };
}

/** @param {Remote | undefined} remote @param {PointOf} pointOf */
function usePointer(remote, pointOf) {
  const press = useRef(/** @type {Press | undefined} */ (undefined));
  return {
    onContextMenu: (/** @type {MouseEvent} */ event) => remote && event.preventDefault(),
    onPointerDown: (/** @type {PointerEvent} */ down) => {
      const counts = remote && down.isPrimary && down.button < BUTTONS.length;
      press.current = counts ? { down, from: pointOf(down) } : undefined;
      if (counts) remote.ref.current?.setPointerCapture(down.pointerId);
    },
    onPointerMove: (/** @type {PointerEvent} */ { clientX, clientY, timeStamp }) => {
      const held = press.current;
      if (held && Math.hypot(clientX - held.down.clientX, clientY - held.down.clientY) > STILL_PX)
        held.movedAt ??= timeStamp;
    },
    onPointerCancel: () => {
      press.current = undefined;
    },
    onPointerUp: (/** @type {PointerEvent} */ up) => {
      if (remote && press.current) sendGesture(remote, press.current, pointOf(up), up.timeStamp);
      press.current = undefined;
    },
  };
}

/** @param {Remote} remote @param {Press} press @param {Point} to @param {number} endedAt */
function sendGesture({ queue, isPhone }, { down, from, movedAt }, to, endedAt) {
  const button = isPhone ? "left" : BUTTONS[down.button];
  const since = (/** @type {number} */ start) => Math.min(LONGEST_MS, Math.round(endedAt - start));
  if (movedAt) {
    const action = isPhone && movedAt - down.timeStamp < HELD_MS ? "swipe" : "drag";
    queue.send({ action, from, to, duration_ms: Math.max(100, since(movedAt)) });
  } else if (since(down.timeStamp) >= HELD_MS) {
    queue.send({ action: "long_press", target: from, button, duration_ms: Math.max(1200, since(down.timeStamp)) });
  } else if (button === "left" && !isPhone) queue.click(from);
  else queue.send({ action: "tap", target: from, button });
}

/** @param {Remote} remote @param {KeyboardEvent} event */
function sendKey({ queue, isPhone }, event) {
  const { key, ctrlKey, altKey, metaKey, shiftKey, repeat } = event;
  const isCharacter = [...key].length === 1;
  // AltGr makes characters, and so does a Mac's Option.
  const isComposed = event.getModifierState("AltGraph") || (altKey && !ctrlKey && !metaKey && /[^\w ]/.test(key));
  const isChord = (ctrlKey || altKey || metaKey) && !isComposed;
  // A phone's Home leaves the app.
  if (!(isCharacter || NAMED_KEYS.test(key)) || (key === "Home" && isPhone)) return;
  event.preventDefault();
  if (repeat && queue.isBusy) return;
  const held = Object.entries({ ctrl: ctrlKey, alt: altKey, meta: metaKey, shift: shiftKey }).filter(([, is]) => is);
  if (isCharacter && !isChord) queue.send({ action: "input_text", text: key });
  else queue.send({ action: "press_key", keys: [...held.map(([name]) => name), key.toLowerCase()] });
}
