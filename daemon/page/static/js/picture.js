// An event's picture, with its entities' boxes and its source's zones.

/** @import {Entity, Event, Zone} from "./types.js" */
import { Failure, get, url } from "./api.js";
import { fill, h, styled, svg } from "./dom.js";
import { whenNear } from "./sight.js";
import { icon } from "./widgets.js";

const TINTS = 6;
/** Labels on smaller boxes would hide them, and each other. */
const LABELLED_AREA = 0.008;
const WIDE = 16 / 9;

/** @param {string | number} id Such as an entity's e12, which so keeps its colour from event to event. */
export function tint(id) {
  return `tint${(parseInt(String(id).replace(/\D/g, ""), 10) || 0) % TINTS}`;
}

/**
 * @param {Entity} entity
 * @param {Event} event
 */
function box({ id, class: kind, box: [left, top, right, bottom] }, event) {
  const acts = event.ssrs.some((ssr) => ssr.roles.some((role) => role.entity === id));
  const look = `box ${acts ? tint(id) : "passive"} ${top < 0.1 ? "high" : ""} ${left > 0.75 ? "late" : ""}`;
  const labelled = (right - left) * (bottom - top) > LABELLED_AREA;
  return styled(h("span", { class: look }, labelled && h("span", {}, kind)), { left, top, right, bottom });
}

/**
 * A layer over a picture, whose coordinates are fractions of it.
 * @param {...SVGElement[]} shapes
 */
export function layer(...shapes) {
  return svg("svg", { class: "layer", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, ...shapes);
}

export class Picture {
  /** Has the picture's own shape, within the element. */
  #frame = h("span", { class: "frame", "aria-hidden": "true" });
  element = h("span", { class: "picture" }, this.#frame);

  /** @type {(() => Promise<void>) | undefined} The latest wish. Those that it overtook are never fetched. */
  #waiting;
  #near = false;
  #busy = false;

  constructor() {
    whenNear(this.element, (near) => {
      this.#near = near;
      this.#work();
    });
  }

  /**
   * Shows an event once its picture has come, so that the boxes never stand on another's.
   * @param {Event} event
   * @param {{zones?: Zone[], pictures?: boolean}} [source]
   */
  show(event, source = {}) {
    this.#wish(() => this.#draw(event, source));
  }

  /**
   * @param {string} id An event's.
   * @param {{zones?: Zone[], pictures?: boolean}} [source]
   */
  fetch(id, source = {}) {
    this.#wish(() => get(["events", id]).then(
      (event) => this.#draw(event, source),
      (error) => this.#explain("no-picture", error instanceof Failure && error.status === 404 ? "No longer stored" : "No picture")));
    return this;
  }

  /**
   * Shows words in place of a picture.
   * @param {string} emblem
   * @param {string} text
   */
  say(emblem, text) {
    this.#wish(async () => this.#explain(emblem, text));
  }

  /** @param {HTMLElement} element To lie exactly over the picture. */
  overlay(element) {
    this.element.append(h("span", { class: "frame" }, element));
  }

  /** @param {() => Promise<void>} wish */
  #wish(wish) {
    this.#waiting = wish;
    this.#work();
  }

  async #work() {
    if (this.#busy) return;
    this.#busy = true;
    while (this.#near && this.#waiting) {
      const wish = this.#waiting;
      this.#waiting = undefined;
      await wish();
    }
    this.#busy = false;
  }

  /**
   * @param {string} emblem
   * @param {string} text
   */
  #explain(emblem, text) {
    fill(this.#frame, h("span", { class: "absent" }, icon(emblem), h("span", {}, text)));
  }

  /**
   * @param {Event} event
   * @param {{zones?: Zone[], pictures?: boolean}} source
   */
  async #draw(event, { zones = [], pictures = true }) {
    const image = pictures && event.picture ? await load(url(["events", event.id, "picture"])) : undefined;
    if (image) {
      // A picture's size is rounded, which must not leave a sliver of its frame bare.
      const ratio = image.naturalWidth / image.naturalHeight;
      styled(this.element, { ratio: Math.abs(ratio - WIDE) < 0.03 ? WIDE : ratio });
      fill(this.#frame, image);
    } else if (event.state === "gap") this.#explain("warning", "No video");
    else this.#explain("no-picture", pictures ? "No picture" : "Pictures are off");
    if (zones.length) this.#frame.append(layer(zones.map((zone) => svg("polygon", { points: zone.corners.join(" ") }))));
    this.#frame.append(...event.entities.map((entity) => box(entity, event)));
  }
}

/**
 * @param {string} src
 * @returns {Promise<HTMLImageElement | undefined>}
 */
function load(src) {
  return new Promise((resolve) => {
    const image = h("img", { src, alt: "", draggable: "false", decoding: "sync", onload: () => resolve(image), onerror: () => resolve(undefined) });
  });
}
