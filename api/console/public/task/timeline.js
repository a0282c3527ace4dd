// A task's steps, and what happened between them.

/** @import { Note, Step } from "./journal.js" */

import { address } from "../lib/api.js";
import { h, listIn } from "../lib/dom.js";
import { count, duration, sentence, stepLine } from "../lib/format.js";
import { badge, download, time } from "../lib/parts.js";
import { picture } from "./screenshot.js";

/** @param {string} task */
export function timeline(task) {
  const element = h("ol", "timeline");
  const show = listIn(
    element,
    (/** @type {Step | Note} */ entry) => ("intent" in entry ? step(task, entry) : note(task, entry)),
    (entry) => ("intent" in entry ? `${entry.seq} ${!!entry.result} ${entry.verdict}` : `${entry.seq}`),
  );
  return { element, show };
}

/** @param {string} task @param {Step} step */
function step(task, { intent, result, verdict, tokens, actor }) {
  const { before, after, located } = result?.screenshots ?? {};
  const particulars = [
    intent.phase !== "main" && intent.phase,
    intent.action_id && `by ${actor}`,
    result ? duration(result.timings.total_ms) : "no result yet",
    tokens > 0 && count(tokens, "token"),
  ];
  return h(
    "li",
    "step",
    h("span", "number", intent.step),
    h(
      "div",
      "deed",
      h("h3", {}, intent.purpose),
      h(
        "div",
        "row",
        result?.error ? badge("failed") : verdict && badge(verdict),
        h("small", {}, particulars.filter(Boolean).join(" · ")),
      ),
      h("details", "brief", h("summary", "mono", stepLine(intent.action))),
      result?.error && h("p", "reason bad", sentence(result.error.message)),
      result?.notes?.map((text) => h("p", "muted", sentence(text))),
      Object.entries(result?.output ?? {}).map(([key, value]) =>
        h("p", "mono clipped", `${key} = ${JSON.stringify(value)}`),
      ),
    ),
    h(
      "div",
      "pictures",
      located && picture(task, located, `Where the target of step ${intent.step} was found`),
      before && picture(task, before, `Before step ${intent.step}`, result),
      after && (after !== before || intent.sends_input) && picture(task, after, `After step ${intent.step}`),
    ),
  );
}

/** @param {string} id @param {Note} note */
function note(id, { text, look = "plain", at, archive, stack }) {
  const path = { id, name: archive ?? "" };
  return h(
    "li",
    `note ${look}`,
    h(
      "div",
      "deed",
      h("p", {}, text),
      !!stack?.length && h("pre", {}, stack.join("\n")),
      archive &&
        h("div", "row", download(address("GET /v1/tasks/{id}/artifacts/{name}", { path }), "Crash archive", archive)),
    ),
    h("small", {}, time(at)),
  );
}
