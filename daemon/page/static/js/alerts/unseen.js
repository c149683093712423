// Tells of new alerts on every view, and counts them until they have been seen.

/** @import {Alert} from "../types.js" */
import { here, link } from "../address.js";
import { get } from "../api.js";
import { fill, h, part } from "../dom.js";
import { dismiss, notify, speak } from "../notices.js";
import { listen, poll } from "../stream.js";
import { named } from "../widgets.js";

/** How many of an alert's events an address names. */
const MARKED = 20;
/** How many alerts a poll takes, and ten times that are remembered. */
const RECENT = 20;

/** @type {Alert[]} The latest to come while the page was open, the newest first. */
export const arrived = [];

let count = 0;
let title = "";

/** @param {Alert} alert */
export function alertLink({ source, rule, text, events }) {
  const mark = events.length > MARKED ? [...events.slice(0, MARKED), ...events.slice(-1)] : events;
  return link("timeline", { source, event: events[0], rule, said: text, mark });
}

function watching() {
  return here().view === "alerts" && !document.hidden;
}

/**
 * Puts the count on the tab, and in the window's title.
 * @param {string} [viewTitle]
 */
export function showCount(viewTitle = title) {
  title = viewTitle;
  if (watching()) {
    count = 0;
    dismiss("bell");
  }
  document.title = `${count ? `(${count}) ` : ""}${title} · situ`;
  const badge = part("#unseen");
  badge.hidden = !count;
  fill(badge, count > 99 ? "99+" : String(count), h("span", { class: "unseen" }, " new"));
}

/** @param {AbortSignal} signal */
export function watchAlerts(signal) {
  /** @type {string[]} */
  let known = [];
  let begun = false;

  /** @param {Alert} alert */
  const arrive = (alert) => {
    if (known.includes(alert.id)) return;
    known = [...known.slice(-10 * RECENT), alert.id];
    arrived.unshift(alert);
    arrived.splice(RECENT);
    count++;
    showCount();
    if (watching()) speak(`Alert: ${alert.rule}, on ${alert.source}`);
    else notify("bell", h("a", { href: alertLink(alert) }, named(alert.rule)), " on ", named(alert.source));
  };

  listen("alert", arrive, signal);
  signal.addEventListener("abort", () => dismiss("bell"));
  document.addEventListener("visibilitychange", () => showCount(), { signal });
  // A hidden tab has no stream, and still counts.
  poll(async (turn) => {
    /** @type {{alerts: Alert[]}} */
    const { alerts } = await get(["alerts"], { limit: RECENT }, turn);
    if (begun) alerts.reverse().forEach(arrive);
    else known.push(...alerts.map((alert) => alert.id));
    begun = true;
  }, 15, signal)();
}
