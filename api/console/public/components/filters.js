// Filters, which live in the URL.

/** @import { Parent } from "console" */

import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { here } from "../lib/urls.js";

/**
 * Using them leads to a new URL: a choice at once, and what is typed with Enter. With `onInput`, the page is told of
 * each change instead.
 * @param {Parent<{ query: URLSearchParams, onInput?: (filter: URLSearchParams) => void }>} props
 */
export function Filters({ query, onInput, children }) {
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  // The fields outlive a change of URL, to keep the focus, so they must take their values from it again.
  useLayoutEffect(() => form.current?.reset(), [query]);
  const filled = () => {
    const given = [...new FormData(form.current ?? undefined)].map(([name, value]) => [name, String(value).trim()]);
    return new URLSearchParams(given.filter(([, value]) => value));
  };
  const apply = () => onInput || location.assign(here(filled()));
  return h(
    "form",
    {
      ref: form,
      class: "filters",
      role: "search",
      onInput: () => onInput?.(filled()),
      onChange: ({ target }) => target instanceof HTMLSelectElement && apply(),
      onSubmit: (event) => {
        event.preventDefault();
        apply();
      },
    },
    children,
  );
}
