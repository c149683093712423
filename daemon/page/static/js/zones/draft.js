// A source's zones while they are edited.

/** @import {Zone} from "../types.js" */

/** @param {number} value */
export function within(value) {
  return Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;
}

/** @param {number[][]} corners */
function area(corners) {
  return Math.abs(corners.reduce((sum, [x, y], i) => {
    const [nextX, nextY] = corners[(i + 1) % corners.length];
    return sum + x * nextY - nextX * y;
  }, 0)) / 2;
}

/** Tells of `change`. */
export class Draft extends EventTarget {
  /** @type {Zone[]} */
  zones = [];
  /** @type {Zone | undefined} */
  chosen;
  /** @type {number[][] | undefined} The corners so far of a zone that is being drawn. */
  drawn;
  #saved = "";

  /** @param {Zone[]} zones */
  constructor(zones) {
    super();
    this.reset(zones);
  }

  get unsaved() {
    return JSON.stringify(this.zones) !== this.#saved;
  }

  get canFinish() {
    return this.drawn !== undefined && area(this.drawn) > 0.0001;
  }

  /**
   * Makes a change, and tells of it.
   * @param {() => unknown} change
   */
  edit(change) {
    change();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Zone[]} [zones] Those that are saved now. By default, those that were. */
  reset(zones = JSON.parse(this.#saved)) {
    this.edit(() => {
      this.#saved = JSON.stringify(zones);
      [this.zones, this.chosen, this.drawn] = [structuredClone(zones), undefined, undefined];
    });
  }

  /** @param {Zone} [zone] */
  choose(zone) {
    if (zone !== this.chosen) this.edit(() => ([this.chosen, this.drawn] = [zone, undefined]));
  }

  begin() {
    this.edit(() => ([this.chosen, this.drawn] = [undefined, []]));
  }

  cancel() {
    this.edit(() => (this.drawn = undefined));
  }

  /** Tells of `finished`, if the corners so far make a zone. */
  finish() {
    if (!this.canFinish) return;
    let number = this.zones.length + 1;
    while (this.zones.some(({ name }) => name === `zone ${number}`)) number++;
    const zone = { name: `zone ${number}`, corners: this.drawn ?? [] };
    this.zones.push(zone);
    this.choose(zone);
    this.dispatchEvent(new Event("finished"));
  }

  /** @param {Zone} zone */
  remove(zone) {
    this.edit(() => ([this.zones, this.chosen] = [this.zones.filter((other) => other !== zone), undefined]));
  }

  /**
   * Moves corners together, as far as the picture lets all of them go.
   * @param {number[][]} corners
   * @param {number[]} by
   */
  move(corners, by) {
    this.edit(() => by.forEach((wish, axis) => {
      const values = corners.map((corner) => corner[axis]);
      const step = Math.min(1 - Math.max(...values), Math.max(-Math.min(...values), wish));
      for (const corner of corners) corner[axis] = within(corner[axis] + step);
    }));
  }
}
