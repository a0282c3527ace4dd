// The wall of devices.

/** @import { Device, DeviceStatus } from "api" */
/** @import { View } from "console" */

import { all } from "../lib/api.js";
import { h, listIn, valueIn } from "../lib/dom.js";
import { count, pairTexts, sentence } from "../lib/format.js";
import { input, select } from "../lib/forms.js";
import { watch } from "../lib/live.js";
import { badge, chips, code, empty, heading, linkTo, to, tone } from "../lib/parts.js";
import { at, filled } from "../lib/table.js";
import { Thumbnails } from "./thumbnails.js";

/** @type {DeviceStatus[]} */
const STATUSES = ["idle", "busy", "unhealthy", "draining", "offline"];
const PLATFORMS = ["android", "ios", "linux", "macos", "windows"];

/** @param {AbortSignal} signal */
export function allDevices(signal) {
  return all("GET /v1/devices", { signal });
}

/** @type {View} */
export async function fleet({ query, signal }) {
  const [wall, tally, note, thumbnails] = [h("ul", "wall"), h("div", "row"), h("div"), new Thumbnails(signal)];
  const filters = h(
    "form",
    { class: "filters", role: "search" },
    input("Name or label", "search", { type: "search", value: query.get("search"), placeholder: "pixel team=qa" }),
    select("Status", "status", STATUSES, { value: query.get("status"), unset: "any" }),
    select("Platform", "platform", PLATFORMS, { value: query.get("platform"), unset: "any" }),
  );
  const showTiles = listIn(wall, (/** @type {Device} */ device) => tile(device, thumbnails));
  const showNote = valueIn(note, emptyWall);
  const showTally = valueIn(tally, (/** @type {DeviceStatus[]} */ statuses) => [
    h("span", "muted", count(statuses.length, "device")),
    STATUSES.map((status) => {
      const amount = statuses.filter((own) => own === status).length;
      return amount > 0 && h("span", `badge ${tone(status)}`, `${amount} ${status}`);
    }),
  ]);
  /** @type {Device[]} */
  let devices = [];
  const show = (loaded = devices) => {
    devices = loaded;
    const passing = devices.filter(passes(filled(filters)));
    filters.hidden = devices.length === 0;
    showTally(devices.map(({ status }) => status));
    showTiles(passing);
    showNote({ hasAny: devices.length > 0, showsAny: passing.length > 0 });
  };
  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", () => {
    history.replaceState(null, "", at(filled(filters)));
    show();
  });
  await watch(signal, () => allDevices(signal), show);
  return [heading("Fleet", tally), filters, wall, note];
}

/** @param {URLSearchParams} filter @returns {(device: Device) => boolean} */
function passes(filter) {
  const [status, platform] = [filter.get("status"), filter.get("platform")];
  const terms = (filter.get("search") ?? "").toLowerCase().split(/\s+/);
  return (device) => {
    const text = [device.name, ...pairTexts(device.labels)].join(" ").toLowerCase();
    const fits = (status ?? device.status) === device.status && (platform ?? device.platform) === device.platform;
    return fits && terms.every((term) => text.includes(term));
  };
}

/** @param {Device} device @param {Thumbnails} thumbnails */
function tile(device, thumbnails) {
  const { name, status, reason, task_id, task_name } = device;
  const { platform, simulated, ...labels } = device.labels;
  return h(
    "li",
    "tile",
    h("a", { href: to(["devices", name]), tabindex: -1, "aria-hidden": "true" }, thumbnails.of(device)),
    h(
      "div",
      "about",
      h("div", "row apart", h("h2", {}, linkTo(["devices", name], name)), badge(status)),
      task_id && h("p", "clipped", linkTo(["tasks", task_id], task_name ?? "Its task")),
      reason && h("p", `reason ${tone(status)}`, sentence(reason)),
      chips([simulated === "true" ? `simulated ${platform}` : device.platform, ...pairTexts(labels)]),
    ),
  );
}

/** @param {{ hasAny: boolean, showsAny: boolean }} wall */
function emptyWall({ hasAny, showsAny }) {
  if (hasAny) return !showsAny && empty("No device matches", "Loosen the filters above.");
  const advice = ["Plug a phone into a host that runs ", code("tapfleet worker"), ", or try simulated ones with "];
  return empty("No devices yet", [advice, code("tapfleet dev --sim android:2"), "."]);
}
