// Each device's display, model and humanizing.

/** @import { Device, DeviceSettings, Display, StoredModel } from "api" */
/** @import { View } from "console" */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { columns, form, numberInput, select } from "../lib/forms.js";
import { badge, chips, code, empty, linkButton, linkTo, to, toast } from "../lib/parts.js";
import { liveTable } from "../lib/table.js";
import { editor, intro, saveOrLeave, settings } from "./layout.js";
import { allModels } from "./models.js";

const WORKERS = "the worker's";

/** @type {View} */
export async function deviceSettings(visit) {
  const [name, signal] = [visit.query.get("edit"), visit.signal];
  if (name) {
    const [device, models] = await Promise.all([
      call("GET /v1/devices/{name}", { path: { name }, signal }),
      allModels(signal),
    ]);
    return editor("devices", `Device ${name}`, deviceForm(device, models));
  }
  const table = await liveTable(
    visit,
    "GET /v1/devices",
    {},
    {
      Device: ({ name }) => linkTo(["devices", name], name),
      Status: ({ status }) => badge(status),
      Display: ({ displays, settings }) => {
        const display = displays.find(({ index }) => index === (settings.display ?? 0));
        return display ? inWords(display) : "not there now";
      },
      Model: ({ settings }) => settings.model ?? WORKERS,
      Humanizing: ({ settings }) => {
        const own = Object.entries(settings.humanize ?? {}).filter(([, value]) => value != null);
        return chips(own.map(([key, value]) => `${key}=${value}`)) || WORKERS;
      },
      "": ({ name }) => linkButton(to(["settings", "devices"], { edit: name }), "Edit"),
    },
    empty("No devices yet", ["A device appears when ", code("tapfleet worker"), " attaches it."]),
  );
  return settings(
    "devices",
    intro("devices", "A task's own settings win over these. A running one keeps the old."),
    table,
  );
}

/** @param {Display} display */
function inWords({ label, size }) {
  return `${label}, ${size.width}×${size.height}`;
}

/** @param {Device} device @param {StoredModel[]} models */
function deviceForm({ name, displays, settings: old }, models) {
  const humanize = old.humanize ?? {};
  return form(
    async (values) => {
      const enabled = values.text("settings.humanize.enabled");
      /** @type {DeviceSettings} */
      const settings = {
        // The whole is replaced, and someone may have set its variables since this form was opened.
        ...(await call("GET /v1/devices/{name}", { path: { name } })).settings,
        display: values.number("settings.display"),
        model: values.text("settings.model"),
        humanize: {
          seed: humanize.seed,
          enabled: enabled ? enabled === "true" : undefined,
          tap_radius_px: values.number("settings.humanize.tap_radius_px"),
          swipe_curvature: values.number("settings.humanize.swipe_curvature"),
          swipe_waypoints: values.number("settings.humanize.swipe_waypoints"),
          duration_spread: values.number("settings.humanize.duration_spread"),
        },
      };
      await call("PATCH /v1/devices/{name}", { path: { name }, body: { settings } });
      toast(`Saved the settings of ${name}.`);
      location.assign("#/settings/devices");
    },
    columns(
      select(
        "Display",
        "settings.display",
        displays.map((display) => [String(display.index), inWords(display)]),
        {
          value: old.display?.toString(),
          unset: "the primary one",
        },
      ),
      select(
        "Model",
        "settings.model",
        models.map(({ name }) => [name, name]),
        { value: old.model, unset: WORKERS },
      ),
    ),
    h("h3", {}, "Humanizing"),
    columns(
      select(
        "Gestures",
        "settings.humanize.enabled",
        [
          ["true", "humanized"],
          ["false", "exact"],
        ],
        {
          value: humanize.enabled?.toString(),
          unset: WORKERS,
        },
      ),
      numberInput("Tap radius", "settings.humanize.tap_radius_px", {
        value: humanize.tap_radius_px,
        hint: "In pixels; usually 5",
      }),
      numberInput("Swipe curvature", "settings.humanize.swipe_curvature", {
        value: humanize.swipe_curvature,
        hint: "A share of its length; usually 0.15",
      }),
      numberInput("Swipe waypoints", "settings.humanize.swipe_waypoints", {
        value: humanize.swipe_waypoints,
        hint: "Usually 8",
      }),
      numberInput("Duration spread", "settings.humanize.duration_spread", {
        value: humanize.duration_spread,
        hint: "A share either way; usually 0.15",
      }),
    ),
    saveOrLeave("devices"),
  );
}
