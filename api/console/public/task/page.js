// One task: its screen beside its plan and its timeline.

/** @import { Task } from "api" */
/** @import { PageProps } from "console" */
/** @import { Values } from "../lib/values.js" */
/** @import { Journal } from "./journal.js" */

import { Copyable } from "../components/copyable.js";
import { Input } from "../components/fields.js";
import { Form, Submit } from "../components/form.js";
import { Card, Fold, Row, Stack } from "../components/parts.js";
import { Pending } from "../components/pending.js";
import { call } from "../lib/api.js";
import { useSubjectGuard } from "../lib/click-guard.js";
import { Fragment, h } from "../lib/preact.js";
import { may } from "../lib/session.js";
import { QuestionForm } from "./question.js";
import { Screen } from "./screen.js";
import { Screenshot } from "./screenshot.js";
import { TaskHeader, TaskSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { holdsDevice, useTask } from "./use-task.js";

const FPS = 5;

/** @param {PageProps} props */
export function TaskPage({ id }) {
  const { resource, journal } = useTask(id);
  const task = resource.data;
  if (!task) return h(Pending, { resource });
  const isLive = holdsDevice(task);
  return h(
    Fragment,
    null,
    h(TaskHeader, { task, journal }),
    h(TaskSummary, { task }),
    h(
      "div",
      { class: "split" },
      h(
        "div",
        { class: "pinned" },
        h(Screen, { device: isLive ? task.device : null, fps: FPS }),
        !isLive && h(LastScreen, { task, journal }),
      ),
      h(
        Stack,
        null,
        task.question && h(QuestionCard, { task }),
        h(PlanCard, { task, journal }),
        Object.keys(task.output).length > 0 && h(Card, { title: "Output" }, h(Json, { value: task.output })),
        h(Card, { title: "Timeline" }, h(Timeline, { taskId: id, entries: journal.entries })),
        task.request.manual && task.status === "succeeded" && may("operator") && h(RecordingCard, { taskId: id }),
        h("div", { class: "card" }, h(Fold, { title: "The request" }, h(Json, { value: task.request }))),
      ),
    ),
  );
}

/** @param {{ task: Task, journal: Journal }} props */
function LastScreen({ task, journal }) {
  const isQueued = task.status === "queued";
  const name = !isQueued && journal.lastScreenshot;
  return h(
    "div",
    { class: "screen" },
    name
      ? h(Screenshot, { key: name, taskId: task.id, name, label: "The last screen" })
      : h("p", { class: "blank" }, isQueued ? "The screen will show here when it starts." : "No screenshot was kept."),
  );
}

/** @param {{ task: Task }} props */
function QuestionCard({ task }) {
  const ref = useSubjectGuard(task.question?.id);
  return h("div", { ref }, h(Card, { title: "It needs you" }, h(QuestionForm, { key: task.question?.id, task })));
}

/** @param {{ task: Task, journal: Journal }} props */
function PlanCard({ task, journal: { plan, subgoalsDone } }) {
  if (!plan?.subgoals.length) return null;
  const done = task.status === "succeeded" ? plan.subgoals.length : subgoalsDone;
  const subgoals = plan.subgoals.map(({ goal }, index) =>
    h(
      "li",
      { key: index, class: index < done ? "done" : undefined, "aria-current": index === done ? "step" : undefined },
      goal,
    ),
  );
  return h(Card, { title: "Plan" }, h("ol", { class: "plan" }, subgoals));
}

/** @param {{ taskId: string }} props */
function RecordingCard({ taskId }) {
  const hint = "A task with this goal and Replay on then needs no model";
  const save = async (/** @type {Values} */ values) => {
    await call("POST /v1/recordings", { body: { task_id: taskId, goal: values.required("goal") } });
    location.assign("#/recordings");
  };
  return h(
    Card,
    { title: "Keep it" },
    h(
      Form,
      { onSubmit: save },
      h(Input, { label: "The goal that it meets", name: "goal", hint }),
      h(Row, null, h(Submit, { look: "" }, "Save as a recording")),
    ),
  );
}

/** @param {{ value: unknown }} props */
function Json({ value }) {
  return h(Copyable, { text: JSON.stringify(value, null, 2) });
}
