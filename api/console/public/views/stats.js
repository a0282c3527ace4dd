// Plots of the queue's depth, the success rate and the cost.

/** @import { Stats, StatsBucket } from "api" */
/** @import { View } from "console" */

import { call } from "../lib/api.js";
import { h, svg, valueIn } from "../lib/dom.js";
import { count, dollars, moment } from "../lib/format.js";
import { select } from "../lib/forms.js";
import { watch } from "../lib/live.js";
import { card, heading } from "../lib/parts.js";
import { filters } from "../lib/table.js";

/** @type {Record<string, { bucket_s: number, buckets: number } | undefined>} */
const RANGES = {
  hour: { bucket_s: 60, buckets: 60 },
  day: { bucket_s: 1800, buckets: 48 },
  week: { bucket_s: 10_800, buckets: 56 },
  month: { bucket_s: 86_400, buckets: 30 },
};
const EVERY_MS = 30_000;

/** @type {View} */
export async function stats({ query, signal }) {
  const [range, body] = [query.get("range") ?? "day", h("div", "plots")];
  await watch(signal, () => call("GET /v1/stats", { query: RANGES[range], signal }), valueIn(body, plots), EVERY_MS);
  return [heading("Statistics"), filters(select("The last", "range", Object.keys(RANGES), { value: range })), body];
}

/** @param {Stats} stats */
function plots({ buckets }) {
  const sum = (/** @type {(bucket: StatsBucket) => number} */ of) => buckets.reduce((total, it) => total + of(it), 0);
  const [succeeded, failed, cost] = [sum((it) => it.succeeded), sum((it) => it.failed), sum((it) => it.cost_usd ?? 0)];
  const isPriced = buckets.every((it) => it.cost_usd != null);
  const tokens = sum((it) => it.input_tokens + it.output_tokens);
  const share = (/** @type {number} */ part, /** @type {StatsBucket} */ it) => part / (it.succeeded + it.failed || 1);
  const percent = (/** @type {number} */ rate) => `${Math.floor(rate * 100)}%`;
  const whole = (/** @type {number} */ amount) => amount.toLocaleString();
  return [
    card(
      "Queue depth",
      figure(whole(Math.max(...buckets.map((it) => it.queued))), "at the peak"),
      bars(buckets, whole, "No task had to wait", { busy: (it) => it.queued }),
    ),
    card(
      "Success rate",
      figure(
        succeeded + failed ? percent(succeeded / (succeeded + failed)) : "–",
        `${whole(succeeded)} succeeded, ${whole(failed)} failed`,
      ),
      bars(buckets, percent, "No task succeeded or failed", {
        good: (it) => share(it.succeeded, it),
        bad: (it) => share(it.failed, it),
      }),
    ),
    card(
      "Cost",
      figure(isPriced ? dollars(cost) : "Unknown", count(tokens, "token")),
      bars(buckets, dollars, isPriced ? "Nothing was spent" : "Give the models prices in the settings", {
        busy: (it) => it.cost_usd ?? 0,
      }),
    ),
  ];
}

/** @param {string} value @param {string} meaning */
function figure(value, meaning) {
  return h("p", "figure", h("strong", {}, value), h("span", "muted", meaning));
}

/**
 * @param {StatsBucket[]} buckets
 * @param {(value: number) => string} inWords
 * @param {string} whenFlat
 * @param {Record<string, (bucket: StatsBucket) => number>} series By their tones, from the bottom up.
 */
function bars(buckets, inWords, whenFlat, series) {
  const stacks = buckets.map((bucket) => Object.values(series).map((of) => of(bucket)));
  const top = Math.max(...stacks.map((stack) => stack.reduce((total, value) => total + value)));
  if (top === 0) return h("div", "plot flat", whenFlat);
  const drawn = stacks.map((stack, x) => {
    let y = 1;
    const parts = Object.keys(series).map((look, index) => {
      const height = stack[index] / top;
      y -= height;
      return svg("rect", { class: look, x: x + 0.12, width: 0.76, y, height });
    });
    return svg("g", {}, svg("title", {}, `${moment(buckets[x].at)}: ${inWords(stack[0])}`), parts);
  });
  return h(
    "div",
    "plot",
    h("small", {}, inWords(top)),
    svg("svg", { viewBox: `0 0 ${buckets.length} 1`, preserveAspectRatio: "none" }, drawn),
    h("div", "row apart", h("small", {}, moment(buckets[0].at)), h("small", {}, "now")),
  );
}
