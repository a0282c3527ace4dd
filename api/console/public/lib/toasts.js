// Messages that outlive the page that raised them.

/** @typedef {{ id: number, text: string, look: string, isLasting: boolean }} Toast */

import { errorMessage } from "./format.js";
import { useLayoutEffect, useState } from "./preact.js";

const TOAST_MS = 8000;

/** @type {Toast[]} */
let toasts = [];
let lastId = 0;
/** @type {Set<(toasts: Toast[]) => void>} */
const listeners = new Set();

/** It takes the place of the last one, and goes by itself. @param {string} text */
export function toast(text, look = "plain") {
  const id = ++lastId;
  publish([...toasts.filter(({ isLasting }) => isLasting), { id, text, look, isLasting: false }]);
  setTimeout(() => dismiss(id), TOAST_MS);
}

/** @param {unknown} error */
export function toastError(error) {
  if (!(error instanceof DOMException && error.name === "AbortError")) toast(errorMessage(error), "bad");
}

/** For what must not be missed. It stays, on every page, until it is dismissed. @param {string} text */
export function announce(text) {
  publish([{ id: ++lastId, text, look: "warn", isLasting: true }, ...toasts]);
}

/** @param {number} id */
export function dismiss(id) {
  publish(toasts.filter((other) => other.id !== id));
}

export function useToasts() {
  const [shown, setShown] = useState(toasts);
  useLayoutEffect(() => {
    listeners.add(setShown);
    return () => void listeners.delete(setShown);
  }, []);
  return shown;
}

/** @param {Toast[]} next */
function publish(next) {
  toasts = next;
  for (const listener of listeners) listener(next);
}
