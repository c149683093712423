// Fetches one page of a timeline.

/** @import {Event, EventPage, Source} from "../types.js" */
/** @import {Row} from "./rows.js" */
import { get } from "../api.js";
import { isCamera } from "../sources.js";
import { fold, isLater } from "./rows.js";

/** The rows that a page aims at. */
export const ROWS = 60;
/** An outage has a gap each minute, and they fold into one row. So a page may take further, larger requests. */
const REQUESTS = 8;
const MOST = 200;

/**
 * @typedef {{rows: Row[], older: boolean, newer: boolean}} Page
 * @typedef {{before?: string, after?: string, around?: string}} Place Each is an event's id, and that event is on the page.
 */

/** @param {boolean} unfolded */
export function states(unfolded) {
  return unfolded ? [] : ["active", "gap"];
}

/**
 * @param {Source} source
 * @param {Place} place With none, a camera's latest events and a file's first.
 * @param {boolean} unfolded
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
export async function load(source, { before, after, around }, unfolded, signal) {
  /** @type {(query: import("../types.js").Query) => Promise<EventPage>} */
  const ask = (query) => get(["events"], { source: source.name, ...query }, signal);

  /**
   * @param {boolean} back
   * @param {string | undefined} cursor
   * @param {number} rows
   */
  async function walk(back, cursor, rows) {
    /** @type {Event[]} */
    let events = [];
    let more = true;
    for (let i = 0; more && i < REQUESTS && fold(events, unfolded).length < rows / 2; i++) {
      const query = { state: states(unfolded), limit: i ? MOST : rows };
      const page = await ask(back ? { ...query, before: cursor } : { ...query, after: cursor, order: "oldest" });
      events = back ? [...page.events.reverse(), ...events] : [...events, ...page.events];
      [cursor, more] = back ? [page.older, page.more_older] : [page.newer, page.more_newer];
    }
    return { events, more };
  }

  const id = before ?? after ?? around;
  // The ends are asked for first, so that the walks find whatever was active before them.
  const [oldest, newest, pivot] = await Promise.all([ask({ limit: 1, order: "oldest" }), ask({ limit: 1 }), id ? ask({ around: id, limit: 1 }) : undefined]);
  const [back, forth] = pivot ? [!after, !before] : [isCamera(source), !isCamera(source)];
  const rows = back && forth ? ROWS / 2 : ROWS;
  const [older, newer] = await Promise.all([
    back ? walk(true, pivot?.older, rows) : { events: [], more: pivot?.more_older ?? false },
    forth ? walk(false, pivot?.newer, rows) : { events: [], more: pivot?.more_newer ?? false },
  ]);

  const events = [...older.events, ...(pivot?.events ?? []), ...newer.events];
  const [[first], [last]] = [oldest.events, newest.events];
  if (!older.more && first?.state === "idle" && first.id !== events[0]?.id) events.unshift(first);
  if (!newer.more && last?.state === "idle" && isLater(last, events[events.length - 1])) events.push(last);
  return { rows: fold(events, unfolded), older: older.more, newer: newer.more };
}
