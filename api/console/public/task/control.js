// Drives a device by hand, through the task that holds it.

/** @import { Action, Task } from "api" */
/** @import { View } from "console" */
/** @import { Journal } from "./journal.js" */

import { call } from "../lib/api.js";
import { h, valueIn } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { form, input, submit } from "../lib/forms.js";
import { badge, button, card, heading, linkButton, notice, to } from "../lib/parts.js";
import { followTask, holdsDevice, maySteer } from "./use-task.js";
import { lendHands } from "./input.js";
import { inspector } from "./inspector.js";
import { ActionQueue } from "./action-queue.js";
import { Screen } from "./screen.js";
import { takeOver, taskFile, titleOf } from "./summary.js";
import { timeline } from "./timeline.js";

const FPS = 20;
const RECENT = 5;
const KEYS = {
  android: ["Back", "Home", "Recents", "Enter"],
  ios: ["Back", "Home", "Enter"],
  desktop: ["Enter", "Tab", "Escape"],
};

/** @type {View} */
export async function control({ id, signal }) {
  const [screen, queue, recent] = [new Screen(signal, FPS), ActionQueue.of(id), timeline(id)];
  const [head, keys] = [h("div", "stack"), h("div", "row")];
  const state = { device: "", takesActions: false, kind: /** @type {keyof KEYS} */ ("desktop") };
  /** What is typed after a click is for the device, and would otherwise press the button again. @param {Action} action */
  const sendByButton = (action) => {
    if (!document.activeElement?.matches("button:focus-visible")) screen.frame.focus({ preventScroll: true });
    return queue.send(action);
  };
  const elements = inspector(
    screen,
    () => state.device,
    signal,
    (target) => sendByButton({ action: "tap", target }),
  );
  const tools = h("div", "stack", card("Keyboard", keys, typing(queue)), elements);
  const showHead = valueIn(
    head,
    (/** @type {[Task, Journal]} */ [task, journal]) => headOf(task, journal, queue),
    ([task, journal]) => [task.status, task.queued_reason, task.cancel_requested, journal.wasSteered, journal.owner],
  );
  const showKeys = valueIn(keys, (/** @type {string[]} */ names) =>
    names.map((name) => button(name, () => void sendByButton({ action: "press_key", keys: [name.toLowerCase()] }))),
  );
  const meet = async (/** @type {string} */ name) => {
    const { platform } = await call("GET /v1/devices/{name}", { path: { name }, signal });
    state.kind = platform === "android" || platform === "ios" ? platform : "desktop";
    showKeys(KEYS[state.kind]);
    if (state.device === name) screen.follow(name);
  };
  lendHands(screen, queue, {
    isLive: () => state.takesActions && !!screen.size,
    isInspected: () => elements.open,
    isPhone: () => state.kind !== "desktop",
  });
  await followTask(id, signal, (task, journal) => {
    const device = (holdsDevice(task) && task.device) || "";
    if (device !== state.device) {
      state.device = device;
      screen.follow(null);
      // After a failure, the next reading of the task tries again.
      if (device) meet(device).catch(() => Object.assign(state, { device: "" }));
    }
    state.takesActions = takesActions(task) && maySteer(task, journal);
    screen.frame.classList.toggle("controlled", state.takesActions);
    tools.hidden = !state.takesActions;
    screen.element.hidden = !device;
    showHead([task, journal]);
    recent.show(journal.steps.slice(-RECENT).reverse());
  });
  const side = h("div", "stack", tools, h("div", "compact", recent.element));
  return [head, h("div", "split wide", h("div", "pinned", screen.element), side)];
}

/** @param {Task} task */
function takesActions(task) {
  return holdsDevice(task) && !task.cancel_requested && (task.status !== "running" || !!task.request.manual);
}

/** @param {Task} task @param {Journal} journal @param {ActionQueue} queue */
function headOf(task, journal, queue) {
  const [path, page] = [{ id: task.id }, to(["tasks", task.id])];
  if (!maySteer(task, journal)) {
    const why = "A manual task, and one with secrets, takes actions only from its own token or an admin's.";
    return [
      heading([titleOf(task), badge(task.status)], linkButton(page, "Timeline")),
      journal.owner && notice("plain", why),
    ];
  }
  const leaveAfter = (/** @type {() => Promise<unknown>} */ work) => async () => {
    if ((await queue.settled()) && (await work())) location.assign(page);
  };
  const finish = () => queue.send({ action: "done", success: true });
  const isRunning = task.status === "running";
  return [
    heading(
      [titleOf(task), badge(task.status)],
      isRunning && task.request.manual && button("Release the device", leaveAfter(finish), { look: "primary" }),
      isRunning && !task.request.manual && button("Pause and take over", () => takeOver(task), { look: "primary" }),
      task.status === "paused" &&
        button(
          "Hand back",
          leaveAfter(() => call("POST /v1/tasks/{id}/resume", { path })),
          { look: "primary" },
        ),
      task.status === "queued" &&
        button(
          "Stop waiting",
          leaveAfter(() => call("POST /v1/tasks/{id}/cancel", { path })),
        ),
      journal.wasSteered && taskFile(task),
      linkButton(page, task.status === "waiting" ? "Back to its question" : "Timeline"),
    ),
    task.queued_reason && notice("plain", "Waiting for the device. ", sentence(task.queued_reason)),
    task.finished_at &&
      notice("plain", "This task has ended, and its device is free. Reserve it again from the fleet."),
    takesActions(task) &&
      h(
        "p",
        "muted",
        "Click, hold, drag, scroll and type on the picture. The journal keeps all but the text of fields marked as passwords.",
      ),
  ];
}

/** For touch screens and input methods, which give no key presses. @param {ActionQueue} queue */
function typing(queue) {
  const element = form(
    (values) => {
      element.reset();
      if (values.exact("text")) queue.send({ action: "input_text", text: values.exact("text") });
    },
    h("div", "row unwrapped ends", input("Text for the focused field", "text"), submit("Type", "")),
  );
  return element;
}
