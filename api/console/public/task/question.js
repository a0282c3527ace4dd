// What a waiting task asks, and the ways to answer it.

/** @import { Answer, Question, Task } from "api" */

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence, stepLine, words } from "../lib/format.js";
import { form, input, submit, textArea } from "../lib/forms.js";
import { linkButton, to, toast } from "../lib/parts.js";
import { may, session } from "../lib/session.js";

const STEADY_MS = 700;

/** Its buttons take no click for a moment, since one that comes now was aimed at what stood there before. @param {HTMLElement} element */
export function steady(element) {
  const mark = String(performance.now());
  element.dataset.moved = mark;
  setTimeout(() => element.dataset.moved === mark && element.removeAttribute("data-moved"), STEADY_MS);
  return element;
}

/** @param {Task} task @param {() => unknown} [answered] */
export function questionForm({ id, question }, answered) {
  if (!question) return null;
  const { kind, text, action } = question;
  const answer = async (/** @type {Omit<Answer, "question_id">} */ reply) => {
    await call("POST /v1/tasks/{id}/answer", { path: { id }, body: { question_id: question.id, ...reply } });
    toast(reply.approve === false ? "Denied." : "Sent. The task goes on.");
    await answered?.();
  };
  const takeOver = may("operator") && linkButton(to(["tasks", id, "control"]), "Take over");
  return h(
    "div",
    "stack question",
    kind !== "other" && h("div", "row", h("span", "badge warn", words(kind))),
    h("p", "asked", text),
    action && [
      action.purpose && h("p", "muted", `Its reason: ${sentence(action.purpose)}`),
      h("pre", {}, stepLine(action)),
    ],
    may("operator") && session.token?.may_answer
      ? (question.needs_approval ? approval : reply)(question, answer, takeOver)
      : h("div", "row", h("p", "muted", "Your token may not answer questions."), takeOver),
  );
}

/** @typedef {(question: Question, answer: (reply: Omit<Answer, "question_id">) => Promise<void>, more: Node | false) => Node} Way */

/** @type {Way} */
function approval({ kind }, answer, more) {
  return form(
    (values, pressed) =>
      answer({ approve: pressed === "approve", text: pressed === "deny" ? values.text("text") : undefined }),
    kind === "plan" && textArea("What to change", "text", { rows: 2, hint: "Deny with this, and it plans again" }),
    h("div", "row", submit("Approve", "primary", "approve"), submit("Deny", "danger", "deny"), more),
  );
}

/** @type {Way} */
function reply({ secret }, answer, more) {
  return form(
    (values, pressed) => {
      if (pressed) return answer({ approve: pressed === "done" });
      values.required("text");
      return answer({ text: values.exact("text") });
    },
    input("Answer", "text", secret ? { type: "password", hint: "It is kept as a secret" } : {}),
    h(
      "div",
      "row",
      submit("Answer"),
      submit("I did it on the device", "", "done"),
      submit("Deny", "danger", "deny"),
      more,
    ),
  );
}
