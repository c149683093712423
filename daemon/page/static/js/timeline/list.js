// The rows of a timeline on the screen. It is one stop for Tab, and the arrow keys move within it.

/** @import {Event, Source} from "../types.js" */
/** @import {Raised} from "./raised.js" */
/** @import {Row} from "./rows.js" */
import { arrange, h, set, svg } from "../dom.js";
import { isCamera } from "../sources.js";
import { day } from "../words.js";
import { drawArcs } from "./arcs.js";
import { Item } from "./item.js";
import { raisedIn } from "./raised.js";
import { covers } from "./rows.js";

export class List {
  #rows = h("ol");
  #margin = svg("svg", { class: "arcs", "aria-hidden": "true" });
  element = h("div", { class: "rows", onkeydown: (key) => this.#move(key) }, this.#margin, this.#rows);
  /** @type {Item[]} In the order shown. */
  #items = [];
  /** @type {Item | undefined} The chosen event's. */
  current;
  #source;
  #alerts;
  #choose;

  /**
   * @param {Source} source
   * @param {Raised[]} alerts
   * @param {(event: Event) => void} choose
   */
  constructor(source, alerts, choose) {
    this.#source = source;
    this.#alerts = alerts;
    this.#choose = choose;
    new ResizeObserver(() => this.#drawArcs()).observe(this.#rows);
  }

  /**
   * @param {Row[]} rows The oldest first.
   * @param {Event | undefined} chosen
   * @param {Row | undefined} ongoing A gap that has not ended.
   */
  show(rows, chosen, ongoing) {
    const camera = isCamera(this.#source);
    const key = (/** @type {Row} */ { kind, span }) => `${kind} ${span.run} ${span.start}`;
    const kept = new Map(this.#items.map((item) => [key(item.row), item]));
    const focused = this.#items.find((item) => item.anchor === document.activeElement);
    this.#items = (camera ? rows.toReversed() : rows).map((row) =>
      (kept.get(key(row)) ?? new Item(row, this.#source, this.#choose)).show(row, raisedIn(this.#alerts, row)?.rule, row === ongoing));

    let lastDay = "";
    arrange(this.#rows, this.#items.flatMap(({ row, element }) => {
      const date = camera && row.span.time ? day(row.span.time) : lastDay;
      return date === lastDay ? [element] : [h("li", { class: "day" }, (lastDay = date)), element];
    }));

    this.current = this.#items.find(({ row }) => chosen && covers(row, chosen));
    const stop = focused ? (focused.element.isConnected ? focused : this.#items.at(-1)) : (this.current ?? this.#items[0]);
    for (const item of this.#items) set(item.anchor, { tabindex: item === stop ? 0 : -1, "aria-current": item === this.current && "true" });
    if (focused) stop?.anchor.focus({ preventScroll: true });
    this.#drawArcs();
  }

  /** @param {KeyboardEvent} key */
  #move(key) {
    const at = this.#items.findIndex((item) => item.anchor === key.target);
    const to = this.#items[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: this.#items.length - 1 }[key.key] ?? -1];
    if (at < 0 || !to || key.altKey) return;
    key.preventDefault();
    this.#items[at].anchor.tabIndex = -1;
    set(to.anchor, { tabindex: 0 }).focus();
    if (!to.folded) this.#choose(to.row.last);
  }

  #drawArcs() {
    const items = this.#items.filter(({ row }) => row.kind === "event");
    const heights = new Map(items.map(({ row, element, anchor }) => [row.last.id, element.offsetTop + anchor.offsetHeight / 2]));
    const relations = new Map(items.flatMap(({ row }) => row.last.relations ?? []).map((relation) => [`${relation.from}\n${relation.to}`, relation]));
    drawArcs(this.#margin, [...relations.values()], heights, this.current?.row.last.id);
  }
}
