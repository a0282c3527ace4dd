// Each device's labels, display, model and humanizing.

/** @import { Device, DeviceSettings, Display, StoredModel, Team } from "api" */
/** @import { PageProps } from "console" */
/** @import { Values } from "../lib/values.js" */

import { LinkButton } from "../components/buttons.js";
import { NumberInput, Select, TextArea } from "../components/fields.js";
import { Columns, Form } from "../components/form.js";
import { Badge, Chips, Empty, Link } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { Table, useTable } from "../components/table.js";
import { all, call } from "../lib/api.js";
import { pairTexts } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { h } from "../lib/preact.js";
import { toast } from "../lib/toasts.js";
import { to } from "../lib/urls.js";
import { Editor, Overview, SaveOrLeave } from "./layout.js";

const WORKERS = "the worker's";
const AMOUNTS = /** @type {const} */ ([
  ["tap_radius_px", "Tap radius", "In pixels; usually 5"],
  ["swipe_curvature", "Swipe curvature", "A share of its length; usually 0.15"],
  ["swipe_waypoints", "Swipe waypoints", "Usually 8"],
  ["duration_spread", "Duration spread", "A share either way; usually 0.15"],
]);

/** @param {PageProps} props */
export function DeviceSettingsPage({ query }) {
  const name = query.get("edit");
  return name ? h(DeviceEditor, { key: name, name }) : h(DeviceList, { query });
}

/** @param {{ query: URLSearchParams }} props */
function DeviceList({ query }) {
  const table = useTable(
    "GET /v1/devices",
    { query: { team: query.get("team") ?? undefined } },
    {
      query,
      keyOf: ({ name }) => name,
      columns: {
        Device: ({ name }) => h(Link, { path: ["devices", name] }, name),
        Status: ({ status }) => h(Badge, { status }),
        Labels: ({ admin_labels }) => h(Chips, { labels: admin_labels, whenEmpty: WORKERS }),
        Display: ({ displays, settings }) => {
          const display = displays.find(({ index }) => index === (settings.display ?? 0));
          return display ? inWords(display) : "not there now";
        },
        Model: ({ settings }) => settings.model ?? WORKERS,
        Humanizing: ({ settings }) => {
          const own = Object.entries(settings.humanize ?? {}).filter(([, value]) => value != null);
          return h(Chips, { labels: own.map(([key, value]) => `${key}=${value}`), whenEmpty: WORKERS });
        },
        "": ({ name }) => h(LinkButton, { href: to(["settings", "devices"], { edit: name }) }, "Edit"),
      },
    },
  );
  const advice = ["A device appears when ", h("code", null, "tapfleet worker"), " attaches it."];
  return h(
    Overview,
    { page: "devices", purpose: "A task's own settings win over these. A running one keeps the old." },
    h(Table, { table }, h(Empty, { title: "No devices yet", advice })),
  );
}

/** @param {{ name: string }} props */
function DeviceEditor({ name }) {
  const resource = useLoad(
    (signal) =>
      Promise.all([
        call("GET /v1/devices/{name}", { path: { name }, signal }),
        all("GET /v1/models", { signal }),
        all("GET /v1/teams", { signal }),
      ]),
    [name],
  );
  if (!resource.data) return h(Pending, { resource });
  const [device, models, teams] = resource.data;
  return h(Editor, { page: "devices", title: `Device ${name}` }, h(DeviceForm, { device, models, teams }));
}

/** @param {{ device: Device, models: StoredModel[], teams: Team[] }} props */
function DeviceForm({ device, models, teams }) {
  const { display, model, humanize } = device.settings;
  return h(
    Form,
    { onSubmit: (values) => save(device, values) },
    teams.length > 1 &&
      h(Select, {
        label: "Team",
        name: "team",
        choices: teams.map(({ name }) => ({ value: name, label: name })),
        initial: device.team,
        unset: "shared by all",
        hint: "A shared device loses its apps and data whenever it goes to another team.",
      }),
    h(TextArea, {
      label: "Labels",
      name: "labels",
      initial: pairTexts(device.admin_labels).join("\n"),
      placeholder: "team=qa",
      hint: "One name=value a line. They win over its worker's.",
    }),
    h(
      Columns,
      null,
      h(Select, {
        label: "Display",
        name: "settings.display",
        choices: device.displays.map((display) => ({ value: String(display.index), label: inWords(display) })),
        initial: display?.toString(),
        unset: "the primary one",
      }),
      h(Select, {
        label: "Model",
        name: "settings.model",
        choices: models.map(({ name }) => ({ value: name, label: name })),
        initial: model,
        unset: WORKERS,
      }),
    ),
    h("h3", null, "Humanizing"),
    h(
      Columns,
      null,
      h(Select, {
        label: "Gestures",
        name: "settings.humanize.enabled",
        choices: [
          { value: "true", label: "humanized" },
          { value: "false", label: "exact" },
        ],
        initial: humanize?.enabled?.toString(),
        unset: WORKERS,
      }),
      AMOUNTS.map(([key, label, hint]) =>
        h(NumberInput, { key, label, name: `settings.humanize.${key}`, initial: humanize?.[key], hint }),
      ),
    ),
    h(SaveOrLeave, { page: "devices" }),
  );
}

/** @param {Device} device @param {Values} values */
async function save({ name, settings: old, admin_labels, team: owner }, values) {
  const isRelabelled = values.exact("labels") !== pairTexts(admin_labels).join("\n");
  const labels = isRelabelled ? (values.pairs("labels", "\n") ?? {}) : undefined;
  const enabled = values.text("settings.humanize.enabled");
  /** @type {DeviceSettings} */
  const settings = {
    // The whole is replaced, and someone may have set its variables since this form was opened.
    ...(await call("GET /v1/devices/{name}", { path: { name } })).settings,
    display: values.number("settings.display"),
    model: values.text("settings.model"),
    humanize: {
      seed: old.humanize?.seed,
      enabled: enabled ? enabled === "true" : undefined,
      tap_radius_px: values.number("settings.humanize.tap_radius_px"),
      swipe_curvature: values.number("settings.humanize.swipe_curvature"),
      swipe_waypoints: values.number("settings.humanize.swipe_waypoints"),
      duration_spread: values.number("settings.humanize.duration_spread"),
    },
  };
  await call("PATCH /v1/devices/{name}", { path: { name }, body: { labels, settings } });
  const team = values.text("team");
  // By itself, so that the variables of its last team do not go with it.
  if (values.isOn("team") && team !== (owner ?? undefined)) {
    await call("PATCH /v1/devices/{name}", { path: { name }, body: team ? { team } : { shared: true } });
  }
  toast(`Saved the settings of ${name}.`);
  location.assign("#/settings/devices");
}

/** @param {Display} display */
function inWords({ label, size }) {
  return `${label}, ${size.width}×${size.height}`;
}
