// Turns what a person does on the live picture into actions.

/** @import { Action, Point } from "api" */
/** @import { ActionQueue } from "./action-queue.js" */
/** @import { Screen } from "./screen.js" */
/** @typedef {{ isLive: () => boolean, isInspected: () => boolean, isPhone: () => boolean }} Situation */

const STILL_PX = 6;
const HELD_MS = 500;
const WHEEL_REST_MS = 200;
const LONGEST_MS = 5000;
const BUTTONS = /** @type {const} */ (["left", "middle", "right"]);
/** Tab is not among them, so that it still moves the focus on. */
const NAMED_KEYS = /^(Enter|Escape|Backspace|Delete|Insert|Home|End|Page(Up|Down)|Arrow\w+|F\d+)$/;

/** @param {Screen} screen @param {ActionQueue} queue @param {Situation} situation */
export function lendHands(screen, queue, situation) {
  const { frame } = screen;
  frame.tabIndex = 0;
  frame.role = "application";
  frame.ariaLabel = "The device's screen. What you type goes to it, and Tab leaves it.";
  point(screen, queue, situation);
  type(frame, (action, isRepeat) => (isRepeat && queue.isBusy) || queue.send(action), situation);
  scroll(screen, (action) => queue.send(action), situation);
}

/** @param {Screen} screen @param {(action: Action) => void} send @param {Situation} situation */
function scroll(screen, send, { isLive, isPhone }) {
  let lastAt = 0;
  screen.frame.addEventListener("wheel", (event) => {
    const { deltaX, deltaY, ctrlKey, timeStamp } = event;
    // Without the focus, the wheel is for the page.
    if (!isLive() || document.activeElement !== screen.frame || ctrlKey || (!deltaX && !deltaY)) return;
    event.preventDefault();
    const isSameTurn = timeStamp - lastAt < WHEEL_REST_MS;
    lastAt = timeStamp;
    if (isSameTurn) return;
    const direction =
      Math.abs(deltaX) > Math.abs(deltaY) ? (deltaX > 0 ? "right" : "left") : deltaY > 0 ? "down" : "up";
    send({ action: "scroll", direction, within: isPhone() ? undefined : screen.pointOf(event) });
  });
}

/** @param {Screen} screen @param {ActionQueue} queue @param {Situation} situation */
function point(screen, queue, { isPhone, ...situation }) {
  const { frame } = screen;
  const isLive = () => situation.isLive() && !situation.isInspected();
  /** @type {{ down: PointerEvent, from: Point, movedAt?: number } | undefined} */
  let press;
  frame.addEventListener("contextmenu", (event) => isLive() && event.preventDefault());
  frame.addEventListener("pointerdown", (down) => {
    press =
      isLive() && down.isPrimary && down.button < BUTTONS.length ? { down, from: screen.pointOf(down) } : undefined;
    if (press) frame.setPointerCapture(down.pointerId);
  });
  frame.addEventListener("pointermove", ({ clientX, clientY, timeStamp }) => {
    if (press && Math.hypot(clientX - press.down.clientX, clientY - press.down.clientY) > STILL_PX)
      press.movedAt ??= timeStamp;
  });
  frame.addEventListener("pointercancel", () => {
    press = undefined;
  });
  frame.addEventListener("pointerup", (up) => {
    if (!press || !isLive()) return;
    const { down, from, movedAt } = press;
    const button = isPhone() ? "left" : BUTTONS[down.button];
    const since = (/** @type {number} */ start) => Math.min(LONGEST_MS, Math.round(up.timeStamp - start));
    press = undefined;
    if (movedAt) {
      const action = isPhone() && movedAt - down.timeStamp < HELD_MS ? "swipe" : "drag";
      queue.send({ action, from, to: screen.pointOf(up), duration_ms: Math.max(100, since(movedAt)) });
    } else if (since(down.timeStamp) >= HELD_MS) {
      queue.send({ action: "long_press", target: from, button, duration_ms: Math.max(1200, since(down.timeStamp)) });
    } else if (button === "left" && !isPhone()) queue.click(from);
    else queue.send({ action: "tap", target: from, button });
  });
}

/** @param {HTMLElement} frame @param {(action: Action, isRepeat: boolean) => void} send @param {Situation} situation */
function type(frame, send, { isLive, isPhone }) {
  frame.addEventListener("keydown", (event) => {
    const { key, ctrlKey, altKey, metaKey, shiftKey, repeat } = event;
    const isCharacter = [...key].length === 1;
    // AltGr makes characters, and so does a Mac's Option.
    const isComposed = event.getModifierState("AltGraph") || (altKey && !ctrlKey && !metaKey && /[^\w ]/.test(key));
    const isChord = (ctrlKey || altKey || metaKey) && !isComposed;
    // A phone's Home leaves the app.
    if (!isLive() || !(isCharacter || NAMED_KEYS.test(key)) || (key === "Home" && isPhone())) return;
    event.preventDefault();
    if (isCharacter && !isChord) return send({ action: "input_text", text: key }, repeat);
    const held = Object.entries({ ctrl: ctrlKey, alt: altKey, meta: metaKey, shift: shiftKey }).filter(([, is]) => is);
    send({ action: "press_key", keys: [...held.map(([name]) => name), key.toLowerCase()] }, repeat);
  });
}
