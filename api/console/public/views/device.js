// One device: its screen, its state, and what it has run.

/** @import { Device } from "api" */
/** @import { PageProps, Refresh } from "console" */

import { Button, LinkButton } from "../components/buttons.js";
import { Card, Chips, Empty, Facts, Heading, Link, Muted, Notice, Stack, tone } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { call } from "../lib/api.js";
import { useButtonGuard } from "../lib/click-guard.js";
import { moment, sentence, shortId, words } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { Fragment, h } from "../lib/preact.js";
import { isFleetAdmin, may, mayActFor } from "../lib/session.js";
import { to } from "../lib/urls.js";
import { Inspector, useInspection } from "../task/inspector.js";
import { reserve } from "../task/reservation.js";
import { Screen } from "../task/screen.js";
import { TaskTable } from "./tasks.js";

const FPS = 5;
/** The list has the newest first, and the oldest run first. */
const QUEUE_READ = 200;
const QUEUE_SHOWN = 10;

/** @param {PageProps} props */
export function DevicePage({ id: name, query }) {
  const resource = useLive((signal) => call("GET /v1/devices/{name}", { path: { name }, signal }), [name]);
  const inspection = useInspection(name);
  const device = resource.data;
  if (!device) return h(Pending, { resource });
  return h(
    Fragment,
    null,
    h(Header, { device, refresh: resource.refresh }),
    h(
      "div",
      { class: "split" },
      h("div", { class: "pinned" }, h(Screen, { device: name, fps: FPS, inspection })),
      h(Stack, null, h(About, { device }), h(Queue, { name }), h(Inspector, { inspection })),
    ),
    h("h2", null, "Tasks"),
    h(
      TaskTable,
      { query, filter: { device: name } },
      h(Empty, { title: "Nothing has run here", advice: "Its tasks will be listed." }),
    ),
  );
}

/** @param {string} device */
async function control(device) {
  location.assign(to(["tasks", await reserve(device), "control"]));
}

/** The tasks that name it. Those that any matching device may take belong to none. @param {{ name: string }} props */
function Queue({ name }) {
  const query = { device: name, status: /** @type {const} */ ("queued"), limit: QUEUE_READ };
  const { data } = useLive((signal) => call("GET /v1/tasks", { query, signal }), [name]);
  const items = data?.items
    .toReversed()
    .slice(0, QUEUE_SHOWN)
    .map(({ id, name }) => h("li", { key: id }, h(Link, { path: ["tasks", id] }, name ?? `Task ${shortId(id)}`)));
  return h(
    Card,
    { title: "Queue" },
    items?.length
      ? h("ul", { class: "queue" }, items)
      : data && h(Muted, null, "No task is waiting for this device by its name."),
    (data?.items.length ?? 0) > QUEUE_SHOWN &&
      h("a", { href: to(["tasks"], { device: name, status: "queued" }) }, "All of them"),
  );
}

/** @param {{ device: Device, refresh: Refresh }} props */
function Header({ device: { name, status, reason, team, reservation }, refresh }) {
  const ref = useButtonGuard();
  const path = { name };
  const [isOperator, isAdmin] = [may("operator"), team ? may("admin") : isFleetAdmin()];
  const isWorking = status === "idle" || status === "busy";
  const isResting = status === "draining" || status === "unhealthy";
  const drain = () => call("POST /v1/devices/{name}/drain", { path }).then(refresh);
  const resume = () => call("POST /v1/devices/{name}/resume", { path }).then(refresh);
  const remove = () => call("DELETE /v1/devices/{name}", { path }).then(() => location.assign("#/"));
  const unreserve = () => call("DELETE /v1/devices/{name}/reservation", { path }).then(refresh);
  const mayUnreserve = reservation && (reservation.by ? mayActFor(reservation.by) : isFleetAdmin());
  const confirm = `Remove ${name}, with its labels and settings?`;
  return h(
    "div",
    { ref, class: "stack" },
    h(
      Heading,
      { title: name, status },
      isOperator && isWorking && h(Button, { look: "primary", onClick: () => control(name) }, "Reserve and control"),
      isOperator && isWorking && h(LinkButton, { href: to(["flows", "new"], { device: name }) }, "Record a flow"),
      isOperator && h(LinkButton, { href: to(["new"], { device: name }) }, "New task here"),
      mayUnreserve && h(Button, { onClick: unreserve }, "End the reservation"),
      isAdmin && h(LinkButton, { href: to(["settings", "devices"], { edit: name }) }, "Settings"),
      isAdmin && isWorking && h(Button, { onClick: drain }, "Drain"),
      isAdmin && isResting && h(Button, { onClick: resume }, "Give it work again"),
      isAdmin && status === "offline" && h(Button, { look: "danger", confirm, onClick: remove }, "Remove"),
    ),
    reason && h(Notice, { look: tone(status) }, sentence(reason)),
    reservation &&
      h(Notice, null, `Reserved by ${reservation.by ?? "another team"} until ${moment(reservation.until)}.`),
  );
}

/** @param {{ device: Device }} props */
function About({ device }) {
  const { task_id, task_name, labels, displays, capabilities, permissions, settings, connection } = device;
  const lacking = Object.keys(permissions).filter((permission) => !permissions[permission]);
  const sizes = displays.map(({ label, size }) => `${label} ${size.width}×${size.height}`);
  const facts = {
    Task: task_id && h(Link, { path: ["tasks", task_id] }, task_name ?? "Its task"),
    Team: !device.team && "Shared by all teams",
    Labels: Object.keys(labels).length > 0 && h(Chips, { labels }),
    Displays: sizes.length > 0 && h(Chips, { labels: sizes }),
    Connection: connection && sentence(connection),
    Model: settings.model,
    Capabilities: capabilities.map(words).join(", ") || null,
    "Permissions to grant": lacking.map(words).join(", ") || null,
  };
  return h(Card, { title: "About" }, h(Facts, { facts }));
}
