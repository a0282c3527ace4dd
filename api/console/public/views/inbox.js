// The tasks that wait for a person, the oldest first.

/** @import { Task } from "api" */
/** @import { View } from "console" */

import { all, call } from "../lib/api.js";
import { h, listIn } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { empty, heading, linkTo, notice } from "../lib/parts.js";
import { steady } from "../lib/click-guard.js";
import { picture } from "../task/screenshot.js";
import { questionForm } from "../task/question.js";
import { titleOf } from "../task/summary.js";

const SHOWN = 20;

/** @type {View} */
export async function inbox({ signal }) {
  const list = h("ul", "stack");
  const none = empty("Nothing is waiting", "A task that needs an approval or an answer will show up here.");
  const more = notice("plain", `These are the oldest ${SHOWN}. More follow as you answer.`);
  let shown = "";
  const load = async () => {
    const waiting = await all("GET /v1/tasks", { query: { status: "waiting" }, signal });
    const oldest = waiting.reverse().slice(0, SHOWN);
    const tasks = await Promise.all(oldest.map(({ id }) => call("GET /v1/tasks/{id}", { path: { id }, signal })));
    return { tasks: tasks.filter((task) => task.question), hasMore: waiting.length > SHOWN };
  };
  const showTasks = listIn(
    list,
    (/** @type {Task} */ task) => entry(task, () => refresh()),
    (task) => task.question?.id ?? task.id,
  );
  /** @type {() => Promise<void>} */
  const refresh = await watch(signal, load, ({ tasks, hasMore }) => {
    const asked = tasks.map((task) => task.question?.id).join();
    if (asked !== shown) steady(list);
    shown = asked;
    showTasks(tasks);
    none.hidden = tasks.length > 0;
    more.hidden = !hasMore;
  });
  return [heading("Inbox"), list, none, more];
}

/** @param {Task} task @param {() => Promise<void>} refresh */
function entry(task, refresh) {
  const { id, device, question } = task;
  return h(
    "li",
    "card waiting",
    question?.screenshot
      ? picture(id, question.screenshot, "The screen when it asked")
      : h("p", "muted", "The screen is withheld, since it may show a secret."),
    h(
      "div",
      "stack",
      h("h2", {}, linkTo(["tasks", id], titleOf(task)), device && h("span", "muted", ` on ${device}`)),
      questionForm(task, refresh),
    ),
  );
}
