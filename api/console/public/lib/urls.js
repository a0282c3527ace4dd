// The console's own URLs. All of a route is in the hash.

/**
 * @param {string[]} path
 * @param {Record<string, string | null | undefined>} [query]
 */
export function to(path, query = {}) {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return withQuery(`#/${path.map(encodeURIComponent).join("/")}`, new URLSearchParams(given));
}

/**
 * This page's URL with another query.
 * @param {URLSearchParams} query
 * @param {string} [cursor] Without one, it is the first page of a list.
 */
export function here(query, cursor) {
  const next = new URLSearchParams(query);
  next.delete("cursor");
  if (cursor) next.set("cursor", cursor);
  return withQuery(location.hash.split("?")[0] || "#/", next);
}

/** @param {string} url @param {URLSearchParams} query */
function withQuery(url, query) {
  return query.size ? `${url}?${query}` : url;
}
