// Keeps a click from a button that has just taken the place of the one that it was aimed at.

import { useLayoutEffect, useRef } from "./preact.js";

const STEADY_MS = 700;

/**
 * Gives a ref for an element whose buttons take no click for a moment when it appears, and when `subject` changes.
 * @param {unknown} subject What the buttons act on.
 */
export function useSubjectGuard(subject) {
  const ref = useRef(/** @type {never} */ (null));
  useLayoutEffect(() => guard(ref.current), [subject]);
  return ref;
}

/** Gives a ref for an element whose buttons take no click for a moment when a render puts others in their place. */
export function useButtonGuard() {
  const ref = useRef(/** @type {never} */ (null));
  const shown = useRef(/** @type {string[]} */ ([]));
  useLayoutEffect(() => {
    const before = shown.current;
    shown.current = buttonsIn(ref.current);
    if (before.length > 0 && shown.current.some((now, place) => now !== before[place])) guard(ref.current);
  });
  return ref;
}

/** It is not state, since it must be set in the very render that moved the buttons. @param {Element} element */
function guard(element) {
  const mark = String(performance.now());
  element.setAttribute("data-moved", mark);
  setTimeout(() => element.getAttribute("data-moved") === mark && element.removeAttribute("data-moved"), STEADY_MS);
}

/** Each by its label, and in a table by the row that it acts on. @param {Element} parent */
function buttonsIn(parent) {
  const buttons = [...parent.querySelectorAll("button")];
  return buttons.map((button) => `${button.closest("tr")?.cells[0].textContent} ${button.textContent}`);
}

/** @type {Element | null} */
let lastClicked = null;

// The rest of a double click belongs to the control that took its start, however slow it is and whatever view has come.
document.addEventListener(
  "click",
  (event) => {
    const control = event.target instanceof Element ? event.target.closest("button, a") : null;
    if (event.detail < 2) lastClicked = control;
    else if (control && control !== lastClicked) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);
