// One task: its screen beside its plan and its timeline.

/** @import { Plan, Task } from "api" */
/** @import { View } from "console" */
/** @import { Journal } from "./journal.js" */

import { call } from "../lib/api.js";
import { h, valueIn } from "../lib/dom.js";
import { fold, form, input, submit } from "../lib/forms.js";
import { card, copyable } from "../lib/parts.js";
import { may } from "../lib/session.js";
import { steady } from "../lib/click-guard.js";
import { followTask, holdsDevice } from "./use-task.js";
import { framed } from "./screenshot.js";
import { questionForm } from "./question.js";
import { Screen } from "./screen.js";
import { header, summary } from "./summary.js";
import { timeline } from "./timeline.js";

const FPS = 5;

/** @type {View} */
export async function task({ id, signal }) {
  const [screen, steps] = [new Screen(signal, FPS), timeline(id)];
  const [head, state, still, question, plan, output, rest] = Array.from({ length: 7 }, () => h("div", "stack"));
  // Its buttons must outlast the steps, or a click could fall between two of them.
  const showHead = valueIn(
    head,
    (/** @type {[Task, Journal]} */ [task, journal]) => header(task, journal),
    ([task, journal]) => [task.status, task.cancel_requested, journal.wasSteered, journal.owner],
  );
  const showState = valueIn(state, summary, (task) => ({ ...task, request: null }));
  const showStill = valueIn(still, (/** @type {{ name?: string | null, isQueued: boolean }} */ { name, isQueued }) => {
    const blank = h("p", "blank", isQueued ? "The screen will show here when it starts." : "No screenshot was kept.");
    return h("div", "screen", name && !isQueued ? framed(id, name, "The last screen") : blank);
  });
  const showQuestion = valueIn(
    question,
    (/** @type {Task} */ task) => task.question && steady(card("It needs you", questionForm(task))),
    (task) => task.question?.id,
  );
  const showPlan = valueIn(plan, planCard);
  const showOutput = valueIn(output, (/** @type {object} */ found) => {
    return Object.keys(found).length > 0 && card("Output", copyable(JSON.stringify(found, null, 2)));
  });
  const showRest = valueIn(rest, lastParts, (task) => task.status === "succeeded");
  await followTask(id, signal, (task, journal) => {
    const isLive = holdsDevice(task);
    screen.follow((isLive && task.device) || null);
    [screen.element.hidden, still.hidden] = [!isLive, isLive];
    if (!isLive) showStill({ name: journal.lastScreenshot, isQueued: task.status === "queued" });
    showHead([task, journal]);
    showState(task);
    showQuestion(task);
    showPlan({ plan: journal.plan, done: task.status === "succeeded" ? Number.MAX_SAFE_INTEGER : journal.subgoalsDone });
    showOutput(task.output);
    showRest(task);
    steps.show(journal.entries);
  });
  const side = h("div", "stack", question, plan, output, card("Timeline", steps.element), rest);
  return [head, state, h("div", "split", h("div", "pinned", screen.element, still), side)];
}

/** @param {{ plan?: Plan, done: number }} progress */
function planCard({ plan, done }) {
  const subgoals = plan?.subgoals.map(({ goal }, index) =>
    h("li", { class: index < done && "done", "aria-current": index === done && "step" }, goal),
  );
  return !!subgoals?.length && card("Plan", h("ol", "plan", subgoals));
}

/** @param {Task} task */
function lastParts({ id, request, status }) {
  const record = form(
    async (values) => {
      await call("POST /v1/recordings", { body: { task_id: id, goal: values.required("goal") } });
      location.assign("#/recordings");
    },
    input("The goal that it meets", "goal", { hint: "A task with this goal and Replay on then needs no model" }),
    h("div", "row", submit("Save as a recording", "")),
  );
  return [
    request.manual && status === "succeeded" && may("operator") && card("Keep it", record),
    h("div", "card", fold("The request", copyable(JSON.stringify(request, null, 2)))),
  ];
}
