// The page's own addresses, such as #/timeline?source=hall.

/** @import {Query} from "./types.js" */
import { encode } from "./api.js";

/**
 * @param {string} view
 * @param {Query} [query]
 */
export function link(view, query = {}) {
  return `#/${view}${encode(query)}`;
}

export function here() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: path || "cameras", params: new URLSearchParams(query.join("?")) };
}

/**
 * @param {URLSearchParams} params
 * @returns {Query}
 */
export function asQuery(params) {
  return Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
}

/**
 * The present address, with some values changed.
 * @param {Query} changes
 */
export function amended(changes) {
  const { view, params } = here();
  return link(view, { ...asQuery(params), ...changes });
}

/**
 * Goes to an address, and has it shown before this returns if the view can do that in place.
 * @param {string} address
 * @param {{replace?: boolean}} [options] With `replace`, Back skips the present address.
 */
export function go(address, { replace = false } = {}) {
  if (replace || address === location.hash) history.replaceState(history.state, "", address);
  else history.pushState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
