// Times, lengths and situ's codes in words. Clock times are in the browser's zone.

/** @import {Span} from "./types.js" */

const clockFormat = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
const dayFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @param {string | number} time */
export function clock(time) {
  return clockFormat.format(new Date(time));
}

/** @param {string | number} time */
export function day(time) {
  return dayFormat.format(new Date(time));
}

/** @param {string | number} time */
export function dayAndClock(time) {
  return `${day(time)}, ${clock(time)}`;
}

/** @param {string} time Given with its day unless that is today. */
export function recently(time) {
  return day(time) === day(Date.now()) ? clock(time) : dayAndClock(time);
}

/** @param {number} seconds A place in a file, given as 1:05 or 2:01:05. */
export function position(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const padded = (/** @type {number} */ value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

/** @param {Span} span */
export function stretch({ start, end }) {
  return `${position(start)}–${position(Math.round(end))}`;
}

/** @param {number} seconds Given in its two largest units, such as 3 min 20 s. */
export function duration(seconds) {
  const whole = Math.max(1, Math.round(seconds));
  const counts = [whole / 86400, (whole / 3600) % 24, (whole / 60) % 60, whole % 60].map(Math.floor);
  const largest = counts.findIndex(Boolean);
  return ["d", "h", "min", "s"].map((unit, i) => counts[i] && `${counts[i]} ${unit}`).slice(largest, largest + 2).filter(Boolean).join(" ");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capital(text) {
  return text.replace(/^(?!situ\b)\p{Ll}/u, (letter) => letter.toUpperCase());
}

/** @param {string} text */
export function sentence(text) {
  return capital(text).replace(/[^.?!…]$/u, "$&.");
}

/** @type {Record<string, string>} */
const REASONS = {
  offline: "the camera was offline",
  shed: "the machine was overloaded",
  disk: "the disk was full",
  restart: "situ was not watching",
  paused: "the camera was paused",
  clock: "the clock leapt forward",
};

/** @param {string} [code] A gap's reason. */
export function reason(code = "") {
  return REASONS[code] ?? code;
}

/** @param {import("./types.js").Event} event */
export function telling(event) {
  if (event.state === "gap") return `No video: ${reason(event.reason)}`;
  return event.state === "idle" ? "No activity" : capital(event.text);
}

/** @type {Record<string, string>} */
const ROLES = { ADir: "direction", AMnr: "manner", ALoc: "zone", AScn: "scene" };

/** @param {import("./types.js").Role} role */
export function roleName({ role, name }) {
  return name ?? ROLES[role] ?? role;
}

/**
 * A time as a datetime-local input takes it, or nothing for what is no time.
 * @param {string | null} [time]
 */
export function forInput(time) {
  const date = new Date(time ?? NaN);
  return isNaN(+date) ? "" : new Date(+date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
}
