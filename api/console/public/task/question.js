// What a waiting task asks, and the ways to answer it.

/** @import { Answer, Question, Task } from "api" */

import { call, ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence, stepLine, words } from "../lib/format.js";
import { form, input, invalid, submit, textArea } from "../lib/forms.js";
import { announce, errorMessage, linkButton, to, toast } from "../lib/parts.js";
import { may, session } from "../lib/session.js";

/** @param {Task} task @param {() => unknown} [answered] */
export function questionForm({ id, question }, answered) {
  if (!question) return null;
  const { kind, text, action } = question;
  const answer = async (/** @type {Omit<Answer, "question_id">} */ reply) => {
    try {
      await call("POST /v1/tasks/{id}/answer", { path: { id }, body: { question_id: question.id, ...reply } });
      toast(reply.approve === false ? "Denied." : "Sent. The task goes on.");
    } catch (error) {
      if (error instanceof ApiError && error.field) throw error;
      // The form goes when the question does, and an error in it would go too.
      announce(`“${text}” ${errorMessage(error)}`);
    }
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
    (values, pressed) => {
      const [approve, text] = [pressed === "approve", values.text("text")];
      if (approve && text) throw invalid("text", "an approval takes the plan as it is: press Deny, or clear this");
      return answer({ approve, text });
    },
    kind === "plan" && textArea("What to change", "text", { rows: 2, hint: "Deny with this, and it plans again" }),
    h("div", "row", submit("Approve", "primary", "approve"), submit("Deny", "danger", "deny"), more),
  );
}

/** @type {Way} */
function reply({ secret, needs_text }, answer, more) {
  return form(
    (values, pressed) => {
      if (!pressed || (pressed === "done" && needs_text)) values.required("text");
      const text = values.text("text") && values.exact("text");
      return answer({ approve: pressed ? pressed === "done" : undefined, text });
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
