// Folds a source's events into the rows of a timeline, the oldest first.

/** @import {Event, Span} from "../types.js" */

/**
 * @typedef {object} Row
 * @property {"event" | "idle" | "gap" | "hole"} kind A hole is time between runs, of which nothing is known.
 * @property {Span} span Where it begins.
 * @property {number} seconds
 * @property {Event} first For a stretch that was inferred, the event before it, or else the one after.
 * @property {Event} last
 * @property {boolean} [inferred] None of its events was read.
 */

/** Events of a camera may lie this many seconds apart with nothing missing. */
const SLACK = 2;

/**
 * The wall clock some seconds from a span's start.
 * @param {Span} span
 * @param {number} seconds
 */
function after({ time }, seconds) {
  return time && new Date(Date.parse(time) + seconds * 1000).toISOString();
}

/**
 * @param {Event} event
 * @param {Event} previous
 */
export function follows(event, previous) {
  return event.run === previous.run && event.index === previous.index + 1;
}

/**
 * @param {Event} event
 * @param {Event} other
 */
export function isLater(event, other) {
  return event.run === other.run ? event.index > other.index : (event.time ?? "") > (other.time ?? "");
}

/**
 * The rows for what lies between two events. The API left out only idle ones, so a night of them costs nothing.
 * @param {Event} before
 * @param {Event} next
 * @returns {Row[]}
 */
function between(before, next) {
  if (follows(next, before)) return [];
  const ended = { run: before.run, start: before.end, end: next.start, time: after(before, before.end - before.start) };
  if (next.run === before.run) return [{ kind: "idle", span: ended, seconds: next.start - before.end, first: before, last: before, inferred: true }];
  const began = { run: next.run, start: 0, end: next.start, time: after(next, -next.start) };
  const seconds = (Date.parse(began.time ?? "") - Date.parse(ended.time ?? "")) / 1000;
  /** @type {Row[]} */
  const rows = [];
  if (seconds > SLACK) rows.push({ kind: "hole", span: ended, seconds, first: before, last: before, inferred: true });
  if (next.index > 0) rows.push({ kind: "idle", span: began, seconds: next.start, first: next, last: next, inferred: true });
  return rows;
}

/**
 * Adds the next event.
 * @param {Row[]} rows
 * @param {Event} event
 * @param {boolean} unfolded Whether each idle event has a row.
 */
export function append(rows, event, unfolded) {
  const before = rows.at(-1)?.last;
  const kind = event.state === "gap" || (event.state === "idle" && !unfolded) ? event.state : "event";
  /** @type {Row} */
  const own = { kind, span: event, seconds: event.end - event.start, first: event, last: event };
  for (const row of [...(before ? between(before, event) : []), own]) {
    const open = rows.at(-1);
    if (open?.kind === row.kind && (row.kind === "idle" || (row.kind === "gap" && open.last.reason === event.reason))) {
      const known = row.inferred ? {} : { last: row.last, inferred: false };
      rows[rows.length - 1] = { ...open, seconds: open.seconds + row.seconds, ...known };
    } else rows.push(row);
  }
  return rows;
}

/**
 * @param {Event[]} events The oldest first.
 * @param {boolean} unfolded
 */
export function fold(events, unfolded) {
  return events.reduce((rows, event) => append(rows, event, unfolded), /** @type {Row[]} */ ([]));
}

/**
 * @param {Row} row
 * @param {Event} event
 */
export function covers({ kind, first, last, inferred }, event) {
  if (inferred) return false;
  return last.id === event.id || (kind === event.state && !isLater(first, event) && !isLater(event, last) && Boolean(event.time || event.run === last.run));
}
