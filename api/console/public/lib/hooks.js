// The hooks that pages share.

/** @import { Resource } from "console" */

import { ApiError } from "./api.js";
import { coalesce, POLL_MS, poll } from "./polling.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";
import { toastError } from "./toasts.js";

const RETRY_MS = 1000;

/**
 * An effect whose signal aborts when an input changes or the component goes.
 * @param {(signal: AbortSignal) => unknown} effect
 * @param {unknown[]} inputs
 */
export function useAbortable(effect, inputs) {
  useLayoutEffect(() => {
    const controller = new AbortController();
    effect(controller.signal);
    return () => controller.abort();
  }, inputs);
}

/**
 * Loads when an input changes. The old data stays until the new has come.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {unknown[]} inputs
 */
export function useLoad(load, inputs) {
  return useResource(load, inputs, undefined);
}

/**
 * Like `useLoad`, and keeps the data current. Once there is data, a failure leaves it in place.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {unknown[]} inputs
 */
export function useLive(load, inputs, everyMs = POLL_MS) {
  return useResource(load, inputs, everyMs);
}

/**
 * Gives a function that runs one piece of work at a time, and drops what comes meanwhile.
 * @returns {[isBusy: boolean, run: (work: () => unknown) => Promise<void>]}
 */
export function useBusy() {
  const [isBusy, setBusy] = useState(false);
  // A second press can come before the next render.
  const isRunning = useRef(false);
  const run = async (/** @type {() => unknown} */ work) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    try {
      await work();
    } finally {
      isRunning.current = false;
      setBusy(false);
    }
  };
  return [isBusy, run];
}

/** @param {string} title */
export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = `${title} · Tapfleet`;
    return () => {
      document.title = "Console · Tapfleet";
    };
  }, [title]);
}

/**
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {unknown[]} inputs
 * @param {number | undefined} everyMs
 * @returns {Resource<T>}
 */
function useResource(load, inputs, everyMs) {
  const [state, setState] = useState(/** @type {{ data?: T, error?: unknown }} */ ({}));
  const reload = useRef(async () => {});

  useAbortable((signal) => {
    let hasLoaded = false;
    let isFailing = false;
    let retry = 0;

    const succeed = (/** @type {T} */ data) => {
      if (signal.aborted) return;
      if (!hasLoaded && everyMs) poll(signal, refresh, everyMs);
      hasLoaded = true;
      isFailing = false;
      setState({ data });
    };
    const fail = (/** @type {unknown} */ error) => {
      if (signal.aborted) return;
      const isTransient = error instanceof ApiError && error.isTransient;
      if (!hasLoaded) {
        setState({ error });
        if (isTransient) retry = setTimeout(refresh, RETRY_MS);
      } else if (!isFailing && !isTransient) {
        toastError(error);
      }
      isFailing = true;
    };
    const refresh = coalesce(async () => {
      clearTimeout(retry);
      if (!signal.aborted) await load(signal).then(succeed, fail);
    });

    reload.current = refresh;
    refresh();
  }, inputs);

  return { ...state, refresh: () => reload.current() };
}
