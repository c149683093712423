// The alerts that a timeline's events raised.

/** @import {Alert, Event} from "../types.js" */
/** @import {Row} from "./rows.js" */
import { get } from "../api.js";

/** @typedef {Pick<Alert, "rule" | "text" | "events"> & Partial<Alert>} Raised */

/** How many alerts a timeline knows of. */
export const KNOWN = 100;

/**
 * The alert that the address tells of, if any, and those up to the page's end.
 * @param {URLSearchParams} params
 * @param {Row[]} rows
 * @param {AbortSignal} signal
 * @returns {Promise<Raised[]>}
 */
export async function loadRaised(params, rows, signal) {
  const last = rows.at(-1)?.last;
  const until = last?.time && new Date(Date.parse(last.time) + (last.end - last.start + 60) * 1000).toISOString();
  const { alerts } = await get(["alerts"], { source: params.get("source"), until, limit: KNOWN }, signal);
  const rule = params.get("rule");
  return rule ? [{ rule, text: params.get("said") ?? "", events: params.getAll("mark") }, ...alerts] : alerts;
}

/**
 * @param {Raised[]} alerts
 * @param {Event} event
 */
export function raisedBy(alerts, event) {
  return alerts.find(({ events }) => events.includes(event.id));
}

/**
 * A folded row does not know all its events, so an alert is also its own if it came within it.
 * @param {Raised[]} alerts
 * @param {Row} row
 */
export function raisedIn(alerts, { kind, span, seconds, last, inferred }) {
  /** @param {Raised} alert */
  const within = ({ time, offset }) => {
    const since = span.time ? (Date.parse(time ?? "") - Date.parse(span.time)) / 1000 : Number(offset) - span.start;
    return since > 0.1 && since < seconds + 0.1;
  };
  return (inferred ? undefined : raisedBy(alerts, last)) ?? (kind === "event" ? undefined : alerts.find(within));
}
