// Keeps a click from a button that has just taken the place of the one that it was aimed at.

const STEADY_MS = 700;

/** Its buttons take no click for a moment. @template {Element} E @param {E} element */
export function steady(element) {
  const mark = String(performance.now());
  element.setAttribute("data-moved", mark);
  setTimeout(() => element.getAttribute("data-moved") === mark && element.removeAttribute("data-moved"), STEADY_MS);
  return element;
}

/** Steadies an element if this change to it puts other buttons where it had some. @param {Element} parent @param {() => void} change */
export function keepingSteady(parent, change) {
  const before = buttonsIn(parent);
  change();
  if (buttonsIn(parent).some((now, place) => before.length > 0 && now !== before[place])) steady(parent);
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
