// Turns a script's values into text.
(function () {
  const { stringify } = JSON;
  const { keys } = Object;
  const { Array, Date, Error, RegExp, String } = globalThis;
  const MAX_SHOWN_DEPTH = 3;
  const MAX_SHOWN_ITEMS = 100;
  const MAX_JSON_DEPTH = 32;
  // In UTF-16 units, each of which is at most three bytes.
  const MAX_JSON_LENGTH = 85000;

  // As GraalJS shows a value: `(2)[1, "a"]` and `{name: "Ada"}`.
  function show(value, depth) {
    if (typeof value === 'string') return depth === 0 ? value : `"${value}"`;
    if (typeof value !== 'object' || value === null) return String(value);
    if (value instanceof Date) return value.toJSON() ?? 'Invalid Date';
    if (value instanceof Error || value instanceof RegExp) return String(value);

    const list = (items, showItem) =>
      items.slice(0, MAX_SHOWN_ITEMS).map(showItem).join(', ') +
      (items.length > MAX_SHOWN_ITEMS ? ', ...' : '');
    if (Array.isArray(value)) {
      if (depth >= MAX_SHOWN_DEPTH) return `Array(${value.length})`;
      const count = value.length > 1 ? `(${value.length})` : '';
      return `${count}[${list(value, (item) => show(item, depth + 1))}]`;
    }
    if (depth >= MAX_SHOWN_DEPTH) return '{...}';
    return `{${list(keys(value), (key) => `${key}: ${show(value[key], depth + 1)}`)}}`;
  }

  // An entry that does not fit is left out whole, so that no part passes for all of it.
  function asJson(object) {
    let room = MAX_JSON_LENGTH;
    const spend = (json, length = json.length + 1) => {
      if ((room -= length) < 0) throw new Error('too long');
      return json;
    };
    const quote = (text) => spend(stringify(text.toWellFormed()));

    function member(parent, key, parents) {
      const json = write(parent[key], parents);
      return json === undefined ? [] : [`${quote(key)}:${json}`];
    }

    function write(value, parents) {
      if (value instanceof Date) value = value.toJSON();
      if (typeof value === 'string' || typeof value === 'bigint') return quote(String(value));
      if (value === null || typeof value === 'number' || typeof value === 'boolean') {
        return spend(stringify(value));
      }
      if (typeof value !== 'object' || parents.includes(value)) return spend(undefined, 1);
      if (parents.length > MAX_JSON_DEPTH) throw new Error('too deep');

      const path = [...parents, value];
      if (Array.isArray(value)) {
        const items = Array.from(value, (item) => write(item, path) ?? spend('null'));
        return spend(`[${items.join()}]`, 3);
      }
      return spend(`{${keys(value).flatMap((key) => member(value, key, path)).join()}}`, 3);
    }

    const members = keys(object).flatMap((key) => {
      const before = room;
      try {
        return member(object, key, [object]);
      } catch {
        room = before;
        return [];
      }
    });
    return `{${members.join()}}`;
  }

  return { asText: (value) => show(value, 0), asJson };
})
