// The elements on a screen, and what a task file would call them.

/** @import { Element as Item, ElementList, Target } from "api" */
/** @import { Screen } from "./screen.js" */

import { call } from "../lib/api.js";
import { fill, h, svg } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { button, toastError, copyable, facts, notice } from "../lib/parts.js";

const STATES = /** @type {const} */ (["clickable", "editable", "checked", "focused", "password"]);

/**
 * While it is open, a click on the screen picks an element.
 * @param {Screen} screen
 * @param {() => string} device
 * @param {AbortSignal} signal
 * @param {(target: Target) => Promise<unknown>} [tap]
 */
export function inspector(screen, device, signal, tap) {
  const [list, chosen] = [h("ul", "elements"), h("div", "stack")];
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the elements" });
  /** @type {ElementList | undefined} */
  let read;

  const draw = (/** @type {Item | undefined} */ lit) => {
    const boxes = read?.items.map((item) => svg("rect", { ...item.bounds, class: item === lit && "lit" }));
    fill(screen.overlay, element.open && boxes);
  };
  const choose = (/** @type {Item} */ item) => {
    const target = { element: item.number, observation_id: read?.observation_id };
    fill(
      chosen,
      about(item, read?.targets?.[item.number]),
      tap &&
        h(
          "div",
          "row",
          button("Tap it", () => tap(target).then(reread)),
        ),
    );
    draw(item);
  };
  const showList = () => {
    const wanted = search.value.toLowerCase();
    const items = read?.items.filter((item) =>
      `${item.role} ${item.id} ${item.value} ${wording(item)}`.toLowerCase().includes(wanted),
    );
    const rows = items?.map((item) => {
      const row = button(item.value || wording(item) || item.id || "(no text)", () => choose(item), { look: "quiet" });
      row.append(h("small", {}, item.role));
      return h("li", {}, row);
    });
    fill(list, rows?.length ? rows : h("li", "muted", "No element."));
  };
  const reread = async () => {
    read = await call("GET /v1/devices/{name}/elements", {
      path: { name: device() },
      query: { targets: true },
      signal,
    });
    fill(
      chosen,
      read.unusable ? notice("warn", sentence(read.unusable)) : h("p", "muted", "Pick one here or on the screen."),
    );
    showList();
    draw(undefined);
  };

  const tools = h("div", "row unwrapped", search, button("Read again", reread));
  const element = h("details", "card", h("summary", {}, "Inspect elements"), h("div", "stack", tools, list, chosen));
  element.addEventListener("toggle", () => {
    screen.frame.classList.toggle("inspected", element.open);
    if (element.open) reread().catch(toastError);
    else draw(undefined);
  });
  search.addEventListener("input", showList);
  screen.frame.addEventListener("click", (event) => {
    const { x, y } = screen.pointOf(event);
    const under = read?.items.filter(
      ({ bounds: it }) => x >= it.x && y >= it.y && x < it.x + it.width && y < it.y + it.height,
    );
    const smallest = under?.sort((one, other) => area(one) - area(other))[0];
    if (element.open && smallest) choose(smallest);
  });
  return element;
}

/** @param {Item} item @param {Target} [target] One that the matcher has proved. */
function about(item, target) {
  const { x, y, width, height } = item.bounds;
  const centre = { x: x + Math.floor(width / 2), y: y + Math.floor(height / 2) };
  const states = [...STATES.filter((state) => item[state]), ...(item.enabled ? [] : ["disabled"])];
  return [
    facts({
      Role: item.role,
      Text: item.text || null,
      Description: item.description || null,
      Value: item.value || null,
      Id: item.id || null,
      Bounds: `${width}×${height} at ${x}, ${y}`,
      State: states.join(", ") || null,
    }),
    !target && notice("warn", "No words take this element alone. This point takes whatever is there at the time."),
    copyable(`- tap: ${JSON.stringify(target ?? centre)}`),
  ];
}

/** @param {Item} item */
function wording({ text, description }) {
  return text || description;
}

/** @param {Item} item */
function area({ bounds }) {
  return bounds.width * bounds.height;
}
