// Calls situ's HTTP API.

/** @import {Query} from "./types.js" */

/** Tells of `refused`, when the API wants a token. */
export const access = new EventTarget();

export class Failure extends Error {
  /**
   * @param {number} status 0 where situ gave no answer.
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * Writes a query, less its empty values.
 * @param {Query} query
 * @returns {string} Empty, or with its "?".
 */
export function encode(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().filter((value) => value || value === 0).map((value) => [name, String(value)]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/**
 * @param {string[]} path Its segments, which may hold any character.
 * @param {Query} [query]
 */
export function url(path, query = {}) {
  return `api/v1/${path.map(encodeURIComponent).join("/")}${encode(query)}`;
}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function request(address, options) {
  let response, text;
  try {
    response = await fetch(address, options);
    text = await response.text();
  } catch (error) {
    throw options.signal?.reason?.name === "AbortError" ? error : new Failure(0, "situ does not answer");
  }
  const body = response.headers.get("Content-Type")?.includes("json") && text ? JSON.parse(text) : undefined;
  if (response.ok) return body;
  if (response.status === 401) access.dispatchEvent(new Event("refused"));
  throw new Failure(response.status, body?.detail ?? `the server answered with status ${response.status}`);
}

/**
 * @param {string[]} path
 * @param {Query} [query]
 * @param {AbortSignal} [signal]
 */
export function get(path, query, signal) {
  return request(url(path, query), { signal });
}

/**
 * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string[]} path
 * @param {object} [body]
 */
export function send(method, path, body) {
  return request(url(path), { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<string[]>} The vocabulary's verbs, each once.
 */
export async function verbs(signal) {
  const answer = await get(["verbs"], {}, signal);
  return [...new Set(answer.verbs.map((/** @type {{verb: string}} */ each) => each.verb))];
}
