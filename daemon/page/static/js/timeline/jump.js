// Goes to a time of day, or to a place in a file.

/** @import {EventPage, Query, Source} from "../types.js" */
import { go, link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { attempt } from "../notices.js";
import { isCamera } from "../sources.js";
import { button } from "../widgets.js";
import { forInput } from "../words.js";

/**
 * The event that holds a time, or else the last before it, or else the first.
 * @param {Source} source
 * @param {string} value
 */
async function eventAt(source, value) {
  /** @type {(query: Query) => Promise<EventPage>} */
  const ask = (query) => get(["events"], { source: source.name, limit: 1, ...query });
  const { events } = await ask(isCamera(source)
    ? { until: new Date(+new Date(value) + 999).toISOString() }
    : { second: value.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) });
  return events[0] ?? (await ask({ order: "oldest" })).events[0];
}

/**
 * @param {Source} source
 * @param {boolean} unfolded
 * @param {string} [time] Where the picker starts.
 */
export function jump(source, unfolded, time) {
  const input = h("input", isCamera(source)
    ? { type: "datetime-local", step: 1, "aria-label": "Time to go to", value: forInput(time ?? new Date().toISOString()) }
    : { "aria-label": "Place to go to", placeholder: "0:00", size: 7, pattern: "\\s*\\d+(:\\d+){0,2}\\s*", title: "Seconds, m:ss or h:mm:ss" });
  input.required = true;
  const submit = async () => {
    const event = await eventAt(source, input.value);
    const folded = event?.state === "idle" && !unfolded;
    go(link("timeline", { source: source.name, [folded ? "around" : "event"]: event?.id, idle: unfolded && 1 }));
  };
  return h("form", { class: "jump", onsubmit: (event) => (event.preventDefault(), attempt(submit)) }, input, button("Jump", { type: "submit" }));
}
