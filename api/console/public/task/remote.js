// Sends actions to a task one at a time, in the order in which they were made.

/** @import { Action } from "api" */

import { call } from "../lib/api.js";
import { literally } from "../lib/format.js";
import { complain } from "../lib/parts.js";

export class Remote {
  /** @type {Action[]} */
  #pending = [];
  /** @type {Promise<boolean> | undefined} */
  #sending;
  #id;
  #signal;

  /** @param {string} id @param {AbortSignal} signal After it, nothing more is sent. */
  constructor(id, signal) {
    this.#id = id;
    this.#signal = signal;
  }

  get isBusy() {
    return !!this.#sending;
  }

  /** Says whether it was done, and all that was pending with it. @param {Action} action */
  send(action) {
    const last = this.#pending.at(-1);
    // What is typed during one action becomes one more, and not one for each key.
    if (last?.action === "input_text" && action.action === "input_text") last.text += action.text;
    else this.#pending.push(action);
    this.#sending ??= this.#drain();
    return this.#sending;
  }

  /** Says whether all that is pending was done. */
  async settled() {
    return this.#sending ?? true;
  }

  async #drain() {
    try {
      for (let next = this.#pending.shift(); next; next = this.#pending.shift()) await this.#perform(next);
      return true;
    } catch (error) {
      // The rest was meant for a screen that has not come about.
      this.#pending = [];
      complain(error);
      return false;
    } finally {
      this.#sending = undefined;
    }
  }

  /** @param {Action} action */
  async #perform(action) {
    const body = action.action === "input_text" ? { ...action, text: literally(action.text) } : action;
    const options = { path: { id: this.#id }, body, signal: this.#signal };
    const { outcome, result } = await call("POST /v1/tasks/{id}/actions", options);
    if (outcome === "unknown") throw new Error("the action may or may not have reached the device: look at the screen");
    if (outcome !== "succeeded") throw new Error(result?.error?.message ?? "the action was not run: try it again");
  }
}
