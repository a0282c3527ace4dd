// Turns a script's values into text.
() => {
  const { keys } = Object;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: a script may replace any global
  const { Array, Date, Error, RegExp, String } = globalThis;
  const MAX_SHOWN_DEPTH = 3;
  const MAX_SHOWN_ITEMS = 100;

  // As GraalJS shows a value: `(2)[1, "a"]` and `{name: "Ada"}`.
  function show(value, depth) {
    if (typeof value === "string") return depth === 0 ? value : `"${value}"`;
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (value instanceof Error || value instanceof RegExp) return String(value);

    const list = (items, showItem) =>
      items.slice(0, MAX_SHOWN_ITEMS).map(showItem).join(", ") + (items.length > MAX_SHOWN_ITEMS ? ", ..." : "");
    if (Array.isArray(value)) {
      if (depth >= MAX_SHOWN_DEPTH) return `Array(${value.length})`;
      const count = value.length > 1 ? `(${value.length})` : "";
      return `${count}[${list(value, (item) => show(item, depth + 1))}]`;
    }
    if (depth >= MAX_SHOWN_DEPTH) return "{...}";
    return `{${list(keys(value), (key) => `${key}: ${show(value[key], depth + 1)}`)}}`;
  }

  return { asText: (value) => show(value, 0) };
};
