// Loads the timeline that an address names, and keeps it current.

/** @import {Alert, Event, Source, View} from "../types.js" */
import { go, link } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { health, listSources, namesOf } from "../sources.js";
import { listen, poll } from "../stream.js";
import { blank, heading, linkButton, named, select } from "../widgets.js";
import { capital } from "../words.js";
import { jump } from "./jump.js";
import { load } from "./load.js";
import { loadRaised } from "./raised.js";
import { Timeline, wide } from "./timeline.js";

/** The source to show when the address names none. */
let lastSource = "";

/** @param {URLSearchParams} params Compared less the chosen event. */
function pageOf(params) {
  return JSON.stringify([...params].filter(([name]) => name !== "event"));
}

/**
 * @param {Source} source
 * @param {AbortSignal} signal
 */
function liveHealth(source, signal) {
  const element = h("span", { class: "state" });
  const show = (/** @type {Source} */ now) => {
    const fresh = [health(now), h("span", {}, now.error ? capital(now.error) : named(now.uri))];
    if (fresh.map((part) => part.textContent).join("") !== element.textContent) fill(element, fresh);
  };
  show(source);
  poll(async (turn) => document.hidden || show(await get(["sources", source.name], {}, turn)), 3, signal);
  return element;
}

/**
 * Feeds a timeline from the stream, and loads its page again where events were missed.
 * @param {Timeline} view
 * @param {Source} source
 * @param {boolean} unfolded
 * @param {AbortSignal} signal
 * @returns {() => void} Loads it again now, if it is following.
 */
function feed(view, source, unfolded, signal) {
  let behind = source.state === "reading";
  listen("open", () => (behind = true), signal);
  const catchUp = poll(async (turn) => {
    if (!behind || !view.following) return;
    behind = false;
    const page = await load(source, {}, unfolded, turn).catch((error) => {
      behind = true;
      throw error;
    });
    if (view.following) Object.assign(view, { page }).draw();
  }, 1, signal);
  listen("live", (/** @type {Event} */ event) => event.source !== source.name || view.add(event) || (behind = true), signal);
  listen("final", (/** @type {Event} */ { id, relations }) => view.revise(id, { relations }), signal);
  listen("alert", (/** @type {Alert} */ alert) => alert.source === source.name && view.raise(alert), signal);
  return () => {
    behind = true;
    catchUp();
  };
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function timeline(params, signal) {
  const names = namesOf((await listSources(signal)).sources);
  const name = params.get("source");
  if (!name) {
    if (names.length) go(link("timeline", { source: names.includes(lastSource) ? lastSource : names[0] }), { replace: true });
    const none = blank("timeline", "No sources yet", "A timeline shows what one camera or file has seen.", linkButton("Go to the cameras", link("cameras")));
    return { title: "Timeline", element: h("div", {}, heading("Timeline", null), none) };
  }
  lastSource = name;

  const [id, before, after, around] = ["event", "before", "after", "around"].map((key) => params.get(key) || undefined);
  /** @type {[Source, Event | undefined]} */
  const [source, chosen] = await Promise.all([get(["sources", name], {}, signal), id && get(["events", id], {}, signal)]);
  const unfolded = params.has("idle") || chosen?.state === "idle";
  const page = await load(source, { before, after, around: around ?? id }, unfolded, signal);
  const alerts = await loadRaised(params, page.rows, signal);
  const view = new Timeline(source, page, { unfolded, pivot: before ?? after ?? around, alerts });
  view.chosen = chosen;
  const catchUp = feed(view, source, unfolded, signal);
  wide.addEventListener("change", () => view.draw(), { signal });

  const sources = select(names, name, {
    name: "source", "aria-label": "Source", onchange: () => go(link("timeline", { source: sources.value })),
  });
  const idle = h("input", {
    type: "checkbox", name: "idle", checked: unfolded,
    onchange: () => go(link("timeline", { source: name, idle: !unfolded && 1, around: !view.following && (view.chosen?.id ?? around ?? before ?? after) })),
  });
  return {
    title: name,
    element: h("div", {},
      heading(named(name), liveHealth(source, signal),
        sources.length > 1 && sources,
        h("label", { class: "check" }, idle, "Idle events"),
        jump(source, unfolded, chosen?.time ?? page.rows.at(-1)?.last.time)),
      view.element),
    shown() {
      view.draw();
      const anchor = (id ?? before ?? after ?? around) && view.list.current?.anchor;
      if (!scrollY && anchor && anchor.getBoundingClientRect().bottom > innerHeight * (wide.matches ? 0.8 : 0.5)) {
        anchor.scrollIntoView({ block: wide.matches ? "center" : "start" });
      }
    },
    update(next) {
      const event = view.find(next.get("event"));
      if (pageOf(next) !== pageOf(params) || (!event && (id || next.has("event")))) return false;
      const moved = event !== view.shown || !wide.matches;
      view.chosen = event;
      view.draw();
      if (!event) catchUp();
      else if (moved) view.list.current?.anchor.scrollIntoView({ block: wide.matches ? "nearest" : "start" });
      return true;
    },
  };
}
