// Goals that have been learned.

/** @import { Recording } from "api" */
/** @import { View } from "console" */

import { address, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button, download, empty, heading, linkButton, linkTo, time, to } from "../lib/parts.js";
import { may, mayActFor } from "../lib/session.js";
import { liveTable } from "../lib/table.js";
import { firstTask } from "./tasks.js";

/** @type {View} */
export async function recordings(visit) {
  const advice = "Run a goal with Replay set to auto, or reserve a device and save what you did there.";
  const table = await liveTable(
    visit,
    "GET /v1/recordings",
    {},
    {
      Goal: ({ goal, task_id, needs_model }) => [
        h("p", "clipped", linkTo(["tasks", task_id], goal)),
        needs_model && h("p", "muted", `It needs a model, since ${needs_model}.`),
      ],
      Platform: ({ platform }) => platform,
      Namespace: ({ namespace }) => namespace,
      Version: ({ version }) => version,
      Steps: ({ steps }) => steps,
      Learned: ({ created_at }) => time(created_at),
      "": controls,
    },
    empty("No recordings yet", advice, firstTask()),
  );
  return [heading("Recordings"), table];
}

/** @param {Recording} recording @param {() => Promise<void>} refresh */
function controls({ id, goal, platform, namespace, version, needs_model }, refresh) {
  const again = {
    goal,
    // One that needs a model is never replayed, so only its goal can be run.
    replay: needs_model ? "auto" : "strict",
    recording: needs_model ? null : id,
    labels: `platform=${platform}`,
    namespace: namespace[0] === "@" ? null : namespace,
  };
  const remove = () => call("DELETE /v1/recordings/{id}", { path: { id } }).then(refresh);
  return [
    may("operator") && linkButton(to(["new"], again), needs_model ? "Run its goal" : "Run"),
    download(address("GET /v1/recordings/{id}/export", { path: { id } }), "Task file", "task.yaml"),
    (namespace[0] === "@" ? mayActFor(namespace.slice(1)) : may("operator")) &&
      button("Delete", remove, { look: "danger", confirm: `Delete version ${version} of this recording?` }),
  ];
}
