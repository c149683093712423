// The surface on which zones are drawn and shaped, by pointer or by keys.

/** @import {Zone} from "../types.js" */
/** @import {Draft} from "./draft.js" */
import { arrange, fill, h, set, styled, svg } from "../dom.js";
import { speak } from "../notices.js";
import { layer, tint } from "../picture.js";
import { named } from "../widgets.js";
import { within } from "./draft.js";

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** A press this many pixels from a corner is on it. */
const REACH = 14;

/** @param {KeyboardEvent} key */
function step(key) {
  return key.altKey ? undefined : ARROWS[key.key]?.map((sign) => sign * (key.shiftKey ? 0.1 : 0.01));
}

/** @param {number[]} point */
function spoken([x, y]) {
  return `${Math.round(x * 100)}% across, ${Math.round(y * 100)}% down`;
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {number[]} point
 */
function placed(element, [x, y]) {
  return styled(element, { x, y });
}

/** @param {number[][]} points */
function middle(points) {
  return [0, 1].map((axis) => within(points.reduce((sum, point) => sum + point[axis], 0) / points.length));
}

export class Canvas {
  #shapes = layer();
  #marks = h("div", { "aria-hidden": "true" });
  #handles = h("div");
  element = h("div", { class: "canvas", role: "application", "aria-label": "The picture", "aria-describedby": "zone-help" },
    this.#shapes, this.#marks, this.#handles);
  /** Where the next corner would go. */
  #cursor = [0.5, 0.5];
  /** @type {WeakMap<number[], HTMLElement[]>} A corner's handle, and the one that adds a corner after it. */
  #grips = new WeakMap();
  /** @type {{corners: number[][], hold: number[]} | undefined} With the pointer's offset from the first. */
  #dragged;
  #draft;

  /** @param {Draft} draft */
  constructor(draft) {
    this.#draft = draft;
    set(this.element, {
      onclick: (click) => draft.drawn && this.#place(this.#pointOf(click)),
      onpointerdown: (press) => press.target === this.#shapes && !draft.drawn && draft.choose(),
      onpointermove: (move) => this.#follow(this.#pointOf(move)),
      onlostpointercapture: () => (this.#dragged = undefined),
      onkeydown: (key) => key.target === this.element && this.#press(key) && key.preventDefault(),
    });
  }

  draw() {
    const { zones, chosen, drawn } = this.#draft;
    if (!drawn) this.#cursor = [0.5, 0.5];
    const look = (/** @type {Zone} */ zone) => `${tint(zones.indexOf(zone))} ${zone === chosen ? "chosen" : ""}`;
    set(this.element, { class: `canvas ${drawn ? "drawing" : ""}`, tabindex: drawn || chosen ? 0 : -1 });
    // A shape stays while it is dragged, or a touch would lose its target.
    while (this.#shapes.children.length > zones.length) this.#shapes.lastElementChild?.remove();
    zones.forEach((zone, i) => {
      const shape = this.#shapes.children[i] ?? this.#shapes.appendChild(svg("polygon", { onpointerdown: (press) => this.#take(press, i) }));
      set(shape, { points: zone.corners.join(" "), class: look(zone) });
    });
    const outline = drawn && layer([svg("polygon", { class: "outline", points: [...drawn, this.#cursor].join(" ") })]);
    fill(this.#marks, zones.map((zone) => placed(h("span", { class: `label ${look(zone)}` }, named(zone.name)), middle(zone.corners))),
      outline, drawn?.map((corner) => placed(h("span", { class: "handle" }), corner)), drawn && placed(h("span", { class: "cursor" }), this.#cursor));
    arrange(this.#handles, chosen?.corners.flatMap((corner, i) => this.#gripsOf(chosen, corner, i)) ?? []);
  }

  /**
   * @param {Zone} zone
   * @param {number[]} corner
   * @param {number} index
   */
  #gripsOf(zone, corner, index) {
    const grips = this.#grips.get(corner) ?? this.#makeGrips(zone, corner);
    this.#grips.set(corner, grips);
    const [handle, adder] = grips;
    placed(set(handle, { "aria-label": `Corner ${index + 1}: ${spoken(corner)}` }), corner);
    placed(set(adder, { "aria-label": `Add a corner after corner ${index + 1}` }), middle([corner, zone.corners[(index + 1) % zone.corners.length]]));
    return grips;
  }

  /**
   * @param {Zone} zone
   * @param {number[]} corner
   */
  #makeGrips({ corners }, corner) {
    const draft = this.#draft;
    const focus = (/** @type {number[]} */ other) => this.#grips.get(other)?.[0].focus({ preventScroll: true });
    const remove = () => {
      if (corners.length <= 3) return speak("A zone needs three corners");
      const index = corners.indexOf(corner);
      draft.edit(() => corners.splice(index, 1));
      focus(corners[index % corners.length]);
    };
    const add = () => {
      const next = corners.indexOf(corner) + 1;
      const added = middle([corner, corners[next % corners.length]]);
      draft.edit(() => corners.splice(next, 0, added));
      focus(added);
      return added;
    };
    /** @param {KeyboardEvent} key */
    const onkeydown = (key) => {
      const by = step(key);
      if (by) draft.move([corner], by);
      else if (key.key === "Delete" || key.key === "Backspace") remove();
      else return;
      key.preventDefault();
    };
    return [
      h("button", { type: "button", class: "handle", onkeydown, ondblclick: remove, onpointerdown: (press) => this.#drag(press, [corner]) }),
      h("button", {
        type: "button", class: "handle adder",
        onpointerdown: (press) => press.button || this.#drag(press, [add()]),
        onclick: (click) => click.detail || add(),
      }),
    ];
  }

  /** @param {MouseEvent} event */
  #pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  /**
   * @param {PointerEvent} press
   * @param {number} index The zone's.
   */
  #take(press, index) {
    const zone = this.#draft.zones[index];
    this.#draft.choose(zone);
    this.#drag(press, zone.corners);
  }

  /**
   * @param {PointerEvent} press
   * @param {number[][]} corners
   */
  #drag(press, corners) {
    if (press.button) return;
    this.#dragged = { corners, hold: this.#pointOf(press).map((value, axis) => value - corners[0][axis]) };
    /** @type {Element} */ (press.currentTarget).setPointerCapture(press.pointerId);
  }

  /** @param {number[]} point The pointer's. */
  #follow(point) {
    if (this.#dragged) {
      const { corners, hold } = this.#dragged;
      this.#draft.move(corners, point.map((value, axis) => value - hold[axis] - corners[0][axis]));
    } else if (this.#draft.drawn) {
      this.#cursor = point.map(within);
      this.draw();
    }
  }

  /** @param {number[]} point On the first corner or the last, it ends the zone. */
  #place(point) {
    const drawn = this.#draft.drawn ?? [];
    const { width, height } = this.element.getBoundingClientRect();
    const near = (/** @type {number[] | undefined} */ corner) => corner && Math.hypot((corner[0] - point[0]) * width, (corner[1] - point[1]) * height) < REACH;
    this.#cursor = point.map(within);
    if (near(drawn[0]) || near(drawn.at(-1))) return this.#draft.finish();
    this.#draft.edit(() => drawn.push([...this.#cursor]));
    speak(`Corner ${drawn.length}: ${spoken(point)}`);
  }

  /**
   * @param {KeyboardEvent} key
   * @returns {boolean} Whether it meant something.
   */
  #press(key) {
    const draft = this.#draft;
    const { drawn, chosen } = draft;
    const by = step(key);
    if (by && drawn) {
      draft.move([this.#cursor], by);
      speak(spoken(this.#cursor));
    } else if (by && chosen) draft.move(chosen.corners, by);
    else if (!drawn) return false;
    else if (key.key === " ") this.#place(this.#cursor);
    else if (key.key === "Enter") draft.finish();
    else if (key.key === "Backspace") draft.edit(() => drawn.pop());
    else if (key.key === "Escape") draft.cancel();
    else return false;
    return true;
  }
}
