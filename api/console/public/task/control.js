// Drives a device by hand, through the task that holds it.

/** @import { Action, Task } from "api" */
/** @import { PageProps } from "console" */
/** @import { Values } from "../lib/values.js" */
/** @import { Journal } from "./journal.js" */

import { Button, LinkButton } from "../components/buttons.js";
import { Input } from "../components/fields.js";
import { Form, Submit } from "../components/form.js";
import { Card, Heading, Muted, Notice, Row, Stack } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { call } from "../lib/api.js";
import { useButtonGuard } from "../lib/click-guard.js";
import { sentence } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { Fragment, h, useEffect, useRef } from "../lib/preact.js";
import { to } from "../lib/urls.js";
import { ActionQueue } from "./action-queue.js";
import { Inspector, useInspection } from "./inspector.js";
import { Screen } from "./screen.js";
import { TaskFileLink, takeOver, titleOf } from "./summary.js";
import { Timeline } from "./timeline.js";
import { holdsDevice, maySteer, useTask } from "./use-task.js";

const FPS = 20;
const RECENT = 5;
const KEYS = {
  android: ["Back", "Home", "Recents", "Enter"],
  ios: ["Back", "Home", "Enter"],
  desktop: ["Enter", "Tab", "Escape"],
};
const NOT_YOURS = "A manual task, and one with secrets, takes actions only from its own token or an admin's.";
const ENDED = "This task has ended, and its device is free. Reserve it again from the fleet.";
const HOW_TO =
  "Click, hold, drag, scroll and type on the picture. The journal keeps all but the text of fields marked as passwords.";

/** @param {PageProps} props */
export function ControlPage({ id }) {
  const { resource, journal } = useTask(id);
  const task = resource.data;
  if (!task) return h(Pending, { resource });
  return h(Fragment, null, h(Header, { task, journal }), h(Workspace, { task, journal }));
}

/** @param {{ task: Task, journal: Journal }} props */
function Workspace({ task, journal }) {
  const device = useHeldDevice(task);
  const inspection = useInspection(device?.name);
  const frame = useRef(/** @type {HTMLDivElement | null} */ (null));
  const queue = ActionQueue.of(task.id);
  const kind = device?.platform === "android" || device?.platform === "ios" ? device.platform : "desktop";
  const isEnabled = takesActions(task) && maySteer(task, journal);
  const remote = { queue, isEnabled, isPhone: kind !== "desktop", ref: frame };

  /**
   * What is typed after a click is for the device, and would otherwise press the button again.
   * @param {Action} action
   */
  const sendByButton = (action) => {
    if (!document.activeElement?.matches("button:focus-visible")) frame.current?.focus({ preventScroll: true });
    return queue.send(action);
  };
  const keys = KEYS[kind].map((key) =>
    h(Button, { key, onClick: () => void sendByButton({ action: "press_key", keys: [key.toLowerCase()] }) }, key),
  );
  return h(
    "div",
    { class: "split wide" },
    h("div", { class: "pinned" }, h(Screen, { device: device?.name, fps: FPS, inspection, remote })),
    h(
      Stack,
      null,
      h(
        "div",
        { class: "stack", hidden: !isEnabled },
        h(Card, { title: "Keyboard" }, h(Row, null, device && keys), h(TypingForm, { queue })),
        h(Inspector, { inspection, onTap: (target) => sendByButton({ action: "tap", target }) }),
      ),
      h("div", { class: "compact" }, h(Timeline, { taskId: task.id, entries: journal.steps.slice(-RECENT).reverse() })),
    ),
  );
}

/** Its platform decides what a gesture means, so there is no screen until that is known. @param {Task} task */
function useHeldDevice(task) {
  const name = holdsDevice(task) ? task.device : null;
  const { data, error, refresh } = useLoad(
    async (signal) => (name ? call("GET /v1/devices/{name}", { path: { name }, signal }) : undefined),
    [name],
  );
  // After a failure, the next reading of the task tries again.
  useEffect(() => {
    if (error) refresh();
  }, [task]);
  return data?.name === name ? data : undefined;
}

/** @param {Task} task */
function takesActions(task) {
  return holdsDevice(task) && !task.cancel_requested && (task.status !== "running" || !!task.request.manual);
}

/** @param {{ task: Task, journal: Journal }} props */
function Header({ task, journal }) {
  const ref = useButtonGuard();
  const isAllowed = maySteer(task, journal);
  const back = isAllowed && task.status === "waiting" ? "Back to its question" : "Timeline";
  return h(
    "div",
    { ref, class: "stack" },
    h(
      Heading,
      { title: titleOf(task), status: task.status },
      isAllowed && h(MainButton, { key: task.status, task }),
      isAllowed && journal.wasSteered && h(TaskFileLink, { task }),
      h(LinkButton, { href: to(["tasks", task.id]) }, back),
    ),
    isAllowed ? h(Advice, { task }) : journal.owner && h(Notice, null, NOT_YOURS),
  );
}

/** @param {{ task: Task }} props */
function MainButton({ task }) {
  const path = { id: task.id };
  const queue = ActionQueue.of(task.id);
  const leaveAfter = (/** @type {() => Promise<unknown>} */ work) => async () => {
    if ((await queue.settled()) && (await work())) location.assign(to(["tasks", task.id]));
  };
  const release = leaveAfter(() => queue.send({ action: "done", success: true }));
  const handBack = leaveAfter(() => call("POST /v1/tasks/{id}/resume", { path }));
  const cancel = leaveAfter(() => call("POST /v1/tasks/{id}/cancel", { path }));
  switch (task.status) {
    case "running":
      return task.request.manual
        ? h(Button, { look: "primary", onClick: release }, "Release the device")
        : h(Button, { look: "primary", onClick: () => takeOver(task) }, "Pause and take over");
    case "paused":
      return h(Button, { look: "primary", onClick: handBack }, "Hand back");
    case "queued":
      return h(Button, { onClick: cancel }, "Stop waiting");
    default:
      return null;
  }
}

/** @param {{ task: Task }} props */
function Advice({ task }) {
  if (task.queued_reason) return h(Notice, null, `Waiting for the device. ${sentence(task.queued_reason)}`);
  if (task.finished_at) return h(Notice, null, ENDED);
  return takesActions(task) && h(Muted, null, HOW_TO);
}

/** For touch screens and input methods, which give no key presses. @param {{ queue: ActionQueue }} props */
function TypingForm({ queue }) {
  /** @param {Values} values @param {string} _pressed @param {HTMLFormElement} form */
  const type = (values, _pressed, form) => {
    form.reset();
    if (values.exact("text")) queue.send({ action: "input_text", text: values.exact("text") });
  };
  return h(
    Form,
    { onSubmit: type },
    h(
      "div",
      { class: "row unwrapped ends" },
      h(Input, { label: "Text for the focused field", name: "text" }),
      h(Submit, { look: "" }, "Type"),
    ),
  );
}
