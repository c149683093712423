// Sources, as several views list and describe them.

/** @import {Source, Span} from "./types.js" */
import { get } from "./api.js";
import { h } from "./dom.js";
import { clock, dayAndClock, position, stretch } from "./words.js";

/**
 * @param {AbortSignal} signal
 * @param {number} [pages]
 * @returns {Promise<{sources: Source[], more: boolean}>}
 */
export async function listSources(signal, pages = 1) {
  const sources = [];
  let after;
  do {
    const page = await get(["sources"], { after }, signal);
    sources.push(...page.sources);
    after = page.next;
  } while (after && --pages);
  return { sources, more: Boolean(after) };
}

/** @param {Source[]} sources Of which those that can have events are named. */
export function namesOf(sources) {
  return sources.filter((source) => source.kind !== "folder").map((source) => source.name);
}

/** @param {Source} source */
export function isCamera(source) {
  return source.kind === "camera";
}

/** @param {Source} source */
export function canChange(source) {
  return source.origin === "api" || source.origin === "config";
}

/**
 * A camera's events are known by the clock, and a file's by their place in it.
 * @param {Span} span
 * @param {Source} source
 */
export function beginning({ time, start }, source) {
  return time && isCamera(source) ? clock(time) : position(start);
}

/**
 * Like beginning, with the day or the end.
 * @param {Span} span
 * @param {Source} [source]
 */
export function when(span, source) {
  return span.time && (!source || isCamera(source)) ? dayAndClock(span.time) : stretch(span);
}

/** @type {Record<string, [string, string]>} */
const STATES = {
  online: ["Live", "good"],
  connecting: ["Connecting", "info"],
  overloaded: ["Overloaded", "warn"],
  offline: ["Offline", "bad"],
  paused: ["Paused", ""],
  reading: ["Reading", "info"],
  watching: ["Watching", "info"],
  done: ["Read", ""],
  failed: ["Failed", "bad"],
  stored: ["Stored", ""],
};

/** @param {Source} source */
export function health({ kind, state }) {
  const [label, tone] = STATES[kind === "folder" && state === "reading" ? "watching" : state] ?? [state, ""];
  return h("span", { class: `badge health ${tone}` }, label);
}
