// Everything that situ recorded of one event: why it said what it said.

/** @import {Child} from "../dom.js" */
/** @import {Event, Relation, Source, SSR} from "../types.js" */
/** @import {Raised} from "./raised.js" */
import { link } from "../address.js";
import { url } from "../api.js";
import { fill, h } from "../dom.js";
import { Picture, tint } from "../picture.js";
import { playLink } from "../player.js";
import { beginning, when } from "../sources.js";
import { icon, linkButton, named, score } from "../widgets.js";
import { dayAndClock, duration, roleName, telling } from "../words.js";
import { LINKS, sample } from "./arcs.js";
import { correction } from "./correct.js";

/** @type {Record<string, string>} */
const QUALITIES = {
  full: "Full",
  reused: "The picture did not change, so an earlier search of it served",
  reduced: "Reduced, since the machine was overloaded",
};

/** @type {Record<string, string>} */
const CLOCKS = { camera: "The camera's", arrival: "When the video arrived", metadata: "The file's creation time", user: "The configured start time" };

/** @param {(Child | Child[])[][]} pairs Each a term and its value. */
function table(pairs) {
  return h("dl", {}, pairs.filter(([, value]) => value).flatMap(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]));
}

/** @param {string} id */
function swatch(id) {
  return h("span", { class: `swatch ${tint(id)}` });
}

/** @param {SSR} ssr */
function action({ verb, sense, score: value, roles }) {
  return h("section", {},
    h("h3", { class: "action" }, h("span", { class: "verb" }, verb), h("code", {}, sense), score(value, "How often this verb is right on such evidence")),
    table(roles.map((role) => [[roleName(role), " ", h("code", {}, role.role)], [role.entity && swatch(role.entity), named(role.text)]])));
}

/**
 * @param {Event} event
 * @param {Source} source
 * @param {(id: string) => Event | undefined} find
 */
function relations(event, source, find) {
  /** @param {Relation} relation */
  const line = ({ from, to, label, scores }) => {
    const words = LINKS.get(label);
    const other = find(from === event.id ? to : from);
    const all = Object.entries(scores).map(([name, value]) => `${LINKS.get(name)?.name ?? "unrelated"} ${value.toFixed(2)}`).join(", ");
    return words && h("li", {}, sample(words.look),
      h("span", {}, `${from === event.id ? words.forth : words.back} `,
        h("strong", {}, other?.ssrs[0]?.verb ?? (from === event.id ? "a later event" : "an earlier event")), " ", other && h("time", { class: "muted" }, beginning(other, source))),
      score(scores[label], `Scores: ${all}`));
  };
  const lines = event.relations?.map(line).filter(Boolean);
  return h("section", {}, h("h3", {}, "Links to its neighbours"),
    lines?.length ? h("ul", { class: "links" }, lines) : h("p", { class: "muted" }, lines ? "None." : "They come two events later."));
}

/** @param {Event} event */
function provenance(event) {
  return [
    table([
      ["Length", duration(event.end - event.start)],
      ["Time", event.time && dayAndClock(event.time)],
      ["Clock", CLOCKS[event.time_source ?? ""]],
      ["Work done", QUALITIES[event.quality ?? ""]],
      ...Object.entries(event.models ?? {}).map(([job, model]) => [`Model for ${job}`, h("code", {}, model)]),
    ]),
    h("a", { href: url(["events", event.id]), target: "_blank" }, "The whole record, as JSON"),
  ];
}

/** @param {Event} event */
function entities(event) {
  return h("ul", { class: "links" }, event.entities.map(({ id, text, zones, score: value }) =>
    h("li", {}, swatch(id),
      h("span", {}, `${text} `, h("code", {}, id), zones.length > 0 && " in ", named(zones.join(", "))),
      score(value, "The detector's score"))));
}

export class Detail {
  #picture = new Picture();
  #alert = h("p", { class: "banner bad" });
  #head = h("header");
  #action = h("div");
  #rest = h("div");
  #correction = h("div");
  #seen = h("div");
  #made = h("div");
  #sightings = h("details", {}, h("summary", {}, "What the detector saw"), this.#seen);
  element = h("aside", { class: "panel detail", "aria-label": "The event in detail" },
    this.#picture.element, this.#alert,
    h("div", { class: "body" }, this.#head, this.#action, this.#correction, this.#rest,
      this.#sightings, h("details", {}, h("summary", {}, "How this record was made"), this.#made)));
  /** @type {Event | undefined} */
  #event;
  #source;
  #find;
  #changed;

  /**
   * @param {Source} source
   * @param {(id: string) => Event | undefined} find Gives a neighbour.
   * @param {(event: Event) => void} changed Takes an event that was corrected.
   */
  constructor(source, find, changed) {
    this.#source = source;
    this.#find = find;
    this.#changed = changed;
  }

  /**
   * @param {Event} event Where only its relations are new, what is being typed stays.
   * @param {Raised} [alert] One that it raised.
   */
  show(event, alert) {
    this.#alert.hidden = !alert;
    fill(this.#alert, alert && [icon("bell"), h("span", {}, "Raised the alert ", h("strong", {}, named(alert.rule)), alert.text && `: ${alert.text}`)]);
    const [before, source] = [this.#event, this.#source];
    this.#event = event;
    const active = event.state === "active";
    if (event.id !== before?.id) {
      this.#picture.show(event, source);
      fill(this.#head,
        h("p", { class: "muted" }, when(event, source)),
        h("h2", {}, telling(event)),
        event.state !== "gap" && h("div", { class: "actions" },
          event.playable && h("a", { class: "button primary play-event" }, icon("play"), "Play"),
          linkButton([icon("similar"), "Find similar"], link("search", { like: event.id }))));
      fill(this.#action, event.ssrs.slice(0, 1).map(action));
      fill(this.#correction, active && correction(event, this.#changed));
      fill(this.#seen, entities(event));
      fill(this.#made, provenance(event));
      this.#sightings.hidden = !event.entities.length;
    }
    this.#head.querySelector(".play-event")?.setAttribute("href", playLink(event.id, event));
    if (event === before) return;
    fill(this.#rest, active && relations(event, source, this.#find), event.ssrs.slice(1).map(action),
      event.state === "idle" && h("section", {}, h("p", { class: "muted" }, "situ tells only of people, animals and vehicles that have moved, and it found none.")));
  }
}
