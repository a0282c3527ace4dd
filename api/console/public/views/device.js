// One device: its screen, its state, and what it has run.

/** @import { Device } from "api" */
/** @import { View } from "console" */

import { call, create } from "../lib/api.js";
import { h, valueIn } from "../lib/dom.js";
import { sentence, words } from "../lib/format.js";
import { watch } from "../lib/live.js";
import {
  badge,
  button,
  card,
  chips,
  empty,
  facts,
  heading,
  linkButton,
  linkTo,
  notice,
  to,
  tone,
} from "../lib/parts.js";
import { may } from "../lib/session.js";
import { inspector } from "../task/inspector.js";
import { Screen } from "../task/screen.js";
import { taskTable } from "./tasks.js";

const RESERVED_S = 3600;
const UNUSED_S = 600;

/** @type {View} */
export async function device(visit) {
  const { id: name, signal } = visit;
  const [head, state, screen] = [h("div", "stack"), h("div"), new Screen(signal, 5)];
  const showHead = valueIn(head, (/** @type {Device} */ device) => [
    heading(
      [name, badge(device.status)],
      controls(device, () => refresh()),
    ),
    device.reason && notice(tone(device.status), sentence(device.reason)),
  ]);
  const showState = valueIn(state, about);
  /** @type {() => Promise<void>} */
  const refresh = await watch(
    signal,
    () => call("GET /v1/devices/{name}", { path: { name }, signal }),
    (device) => {
      showHead(device);
      showState(device);
      screen.follow(name);
    },
  );
  const history = await taskTable(visit, { device: name }, empty("Nothing has run here", "Its tasks will be listed."));
  const side = h(
    "div",
    "stack",
    state,
    inspector(screen, () => name, signal),
  );
  return [head, h("div", "split", h("div", "pinned", screen.element), side), h("h2", {}, "Tasks"), history];
}

/** A person's click is meant for the very point. @param {string} device */
async function reserve(device) {
  const body = {
    manual: true,
    device,
    name: `Manual control of ${device}`,
    timeout_s: RESERVED_S,
    wait_timeout_s: UNUSED_S,
    humanize: { tap_radius_px: 0, swipe_curvature: 0 },
  };
  const { id } = await create("POST /v1/tasks", { body });
  location.assign(to(["tasks", id, "control"]));
}

/** @param {Device} device @param {() => Promise<void>} refresh */
function controls({ name, status }, refresh) {
  const path = { name };
  const isWorking = status === "idle" || status === "busy";
  const remove = () => call("DELETE /v1/devices/{name}", { path }).then(() => location.assign("#/"));
  return [
    may("operator") && [
      isWorking && button("Reserve and control", () => reserve(name), { look: "primary" }),
      linkButton(to(["new"], { device: name }), "New task here"),
    ],
    may("admin") && [
      linkButton(to(["settings", "devices"], { edit: name }), "Settings"),
      isWorking && button("Drain", () => call("POST /v1/devices/{name}/drain", { path }).then(refresh)),
      (status === "draining" || status === "unhealthy") &&
        button("Give it work again", () => call("POST /v1/devices/{name}/resume", { path }).then(refresh)),
      status === "offline" &&
        button("Remove", remove, { look: "danger", confirm: `Remove ${name}, with its labels and settings?` }),
    ],
  ];
}

/** @param {Device} device */
function about({ task_id, task_name, labels, displays, capabilities, permissions, settings }) {
  const lacking = Object.keys(permissions).filter((permission) => !permissions[permission]);
  return card(
    "About",
    facts({
      Task: task_id && linkTo(["tasks", task_id], task_name ?? "Its task"),
      Labels: chips(labels),
      Displays: chips(displays.map(({ label, size }) => `${label} ${size.width}×${size.height}`)),
      Model: settings.model,
      Capabilities: capabilities.map(words).join(", ") || null,
      "Permissions to grant": lacking.map(words).join(", ") || null,
    }),
  );
}
