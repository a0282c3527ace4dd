// Goals that have been learned.

/** @import { Recording } from "api" */
/** @import { PageProps, Refresh } from "console" */

import { Button, Download, LinkButton } from "../components/buttons.js";
import { Empty, Heading, Link, Muted, Time } from "../components/parts.js";
import { Table, useTable } from "../components/table.js";
import { address, call } from "../lib/api.js";
import { Fragment, h } from "../lib/preact.js";
import { may, mayActFor } from "../lib/session.js";
import { to } from "../lib/urls.js";
import { NewTaskLink } from "./tasks.js";

/** @param {PageProps} props */
export function RecordingsPage({ query }) {
  const table = useTable(
    "GET /v1/recordings",
    {},
    {
      query,
      keyOf: ({ id }) => id,
      columns: {
        Goal: ({ goal, task_id, needs_model }) => [
          h("p", { class: "clipped" }, h(Link, { path: ["tasks", task_id] }, goal)),
          needs_model && h(Muted, null, `It needs a model, since ${needs_model}.`),
        ],
        Platform: ({ platform }) => platform,
        Namespace: ({ namespace }) => namespace,
        Version: ({ version }) => version,
        Steps: ({ steps }) => steps,
        Learned: ({ created_at }) => h(Time, { at: created_at }),
        "": (recording, refresh) => h(Controls, { recording, refresh }),
      },
    },
  );
  const advice = "Run a goal with Replay set to auto, or reserve a device and save what you did there.";
  return h(
    Fragment,
    null,
    h(Heading, { title: "Recordings" }),
    h(Table, { table }, h(Empty, { title: "No recordings yet", advice }, h(NewTaskLink, null))),
  );
}

/** @param {{ recording: Recording, refresh: Refresh }} props */
function Controls({ recording: { id, goal, platform, namespace, version, needs_model }, refresh }) {
  const again = {
    goal,
    // One that needs a model is never replayed, so only its goal can be run.
    replay: needs_model ? "auto" : "strict",
    recording: needs_model ? null : id,
    labels: `platform=${platform}`,
    namespace: namespace[0] === "@" ? null : namespace,
  };
  const remove = () => call("DELETE /v1/recordings/{id}", { path: { id } }).then(refresh);
  return h(
    Fragment,
    null,
    may("operator") && h(LinkButton, { href: to(["new"], again) }, needs_model ? "Run its goal" : "Run"),
    h(Download, { href: address("GET /v1/recordings/{id}/export", { path: { id } }), file: "task.yaml" }, "Task file"),
    (namespace[0] === "@" ? mayActFor(namespace.slice(1)) : may("operator")) &&
      h(Button, { look: "danger", confirm: `Delete version ${version} of this recording?`, onClick: remove }, "Delete"),
  );
}
