// Polls and streams. A hidden tab asks for nothing, so it costs no capture and holds no connection.

import { ApiError } from "./api.js";
import { toastError } from "./toasts.js";

export const POLL_MS = 2000;
const RECONNECT_MS = 1000;

/** Ends early, and quietly, with the signal. @param {number} ms @param {AbortSignal} signal */
export function pause(ms, signal) {
  const end = AbortSignal.any([signal, AbortSignal.timeout(ms)]);
  return new Promise((resolve) => (end.aborted ? resolve(null) : end.addEventListener("abort", resolve)));
}

/**
 * Starts `work` whenever the tab comes into view, and aborts it when the tab leaves it.
 * @param {AbortSignal} signal
 * @param {(visible: AbortSignal) => unknown} work
 */
export function whileVisible(signal, work) {
  let turn = new AbortController();
  const change = () => {
    turn.abort();
    turn = new AbortController();
    if (!document.hidden && !signal.aborted) work(AbortSignal.any([signal, turn.signal]));
  };
  document.addEventListener("visibilitychange", change, { signal });
  change();
}

/**
 * Does `work` after each pause, while the tab is in view.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} work
 */
export function poll(signal, work, everyMs = POLL_MS) {
  whileVisible(signal, async (visible) => {
    await pause(everyMs, visible);
    while (!visible.aborted) {
      await work();
      await pause(everyMs, visible);
    }
  });
}

/**
 * However often the result is called, one run of `work` is under way and one follows it.
 * @param {() => Promise<void>} work It must not fail.
 */
export function coalesce(work) {
  let isWanted = false;
  /** @type {Promise<void> | undefined} */
  let underWay;
  const drain = async () => {
    while (isWanted) {
      isWanted = false;
      await work();
    }
    underWay = undefined;
  };
  return () => {
    isWanted = true;
    underWay ??= drain();
    return underWay;
  };
}

/**
 * Reads server-sent events, and connects again whenever the stream breaks, until the API answers 204.
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<Response>} open
 * @param {(events: { type: string, data: string }[]) => void} take Gets all that arrived together.
 * @param {() => void} [broke]
 */
export function follow(signal, open, take, broke) {
  whileVisible(signal, async (visible) => {
    while (!visible.aborted) {
      try {
        const { status, body } = await open(visible);
        if (status === 204 || !body) return;
        await read(body, take);
      } catch (error) {
        if (error instanceof ApiError && error.isFinal) return toastError(error);
      } finally {
        broke?.();
      }
      await pause(RECONNECT_MS, visible);
    }
  });
}

/** @param {ReadableStream<BufferSource>} body @param {Parameters<typeof follow>[2]} take */
async function read(body, take) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop() ?? "";
    const events = blocks.map((block) => ({ type: line(block, "event: "), data: line(block, "data: ") }));
    if (events.some(({ data }) => data)) take(events.filter(({ data }) => data));
  }
}

/** @param {string} block @param {string} start */
function line(block, start) {
  const found = block.split("\n").find((text) => text.startsWith(start));
  return found?.slice(start.length) ?? "";
}
