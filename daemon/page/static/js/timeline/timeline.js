// A page of rows beside the chosen event in detail. With none chosen, it follows its source live.

/** @import {Event, Query, Source} from "../types.js" */
/** @import {Page} from "./load.js" */
/** @import {Raised} from "./raised.js" */
import { amended, go, link } from "../address.js";
import { h } from "../dom.js";
import { isCamera } from "../sources.js";
import { blank, icon, linkButton } from "../widgets.js";
import { legend } from "./arcs.js";
import { Detail } from "./detail.js";
import { List } from "./list.js";
import { ROWS } from "./load.js";
import { KNOWN, raisedBy } from "./raised.js";
import { append, follows, isLater } from "./rows.js";

/** Where the detail stands beside the rows. Elsewhere it opens under the chosen one. Matches timeline.css. */
export const wide = matchMedia("(min-width: 960px)");

export class Timeline {
  /** @type {Event | undefined} */
  chosen;
  #source;
  #unfolded;
  #pivot;
  #alerts;
  #detail;
  #earlier;
  #later;
  #follow;
  #following = h("span", { class: "following" }, "Following new events");
  #none = blank("timeline", "No events yet", "They appear here as soon as situ has seen two seconds of video.");

  /**
   * @param {Source} source
   * @param {Page} page
   * @param {{unfolded: boolean, pivot?: string, alerts: Raised[]}} options A page that was loaded beside a pivot event never follows.
   */
  constructor(source, page, { unfolded, pivot, alerts }) {
    this.page = page;
    this.#source = source;
    this.#unfolded = unfolded;
    this.#pivot = pivot;
    this.#alerts = alerts;
    this.list = new List(source, alerts, (event) => this.#choose(event));
    this.#detail = new Detail(source, (id) => this.find(id), ({ id, corrected }) => this.revise(id, { corrected }));

    const camera = isCamera(source);
    this.#earlier = linkButton([icon(camera ? "down" : "up"), "Earlier"], "", "quiet");
    this.#later = linkButton([icon(camera ? "up" : "down"), "Later"], "", "quiet");
    this.#follow = linkButton([icon("play"), "Follow live"], this.#link({}), "quiet");
    const live = source.origin === "store" ? [] : [this.#follow, this.#following];
    this.element = h("div", { class: "timeline" },
      h("section", { class: "panel events", "aria-label": "Events" },
        legend(),
        h("div", { class: "end" }, camera ? [this.#later, ...live] : this.#earlier),
        this.#none, this.list.element,
        h("div", { class: "end" }, camera ? this.#earlier : this.#later)));

    // What is being read must not give way to the next event.
    for (const kind of ["focusin", "pointerdown"]) {
      this.#detail.element.addEventListener(kind, () => this.chosen || (this.shown && this.#choose(this.shown)));
    }
  }

  get following() {
    return !this.chosen && !this.#pivot && (isCamera(this.#source) || !this.page.newer);
  }

  /** The event that is marked in the list and, where there is room or it was chosen, told in detail. */
  get shown() {
    const { rows } = this.page;
    if (this.chosen) return this.chosen;
    const pivotal = rows.find(({ first, last, inferred }) => !inferred && (first.id === this.#pivot || last.id === this.#pivot));
    if (pivotal || !wide.matches) return pivotal?.last;
    return (isCamera(this.#source) ? rows.at(-1) : (rows.find((row) => row.kind === "event") ?? rows[0]))?.last;
  }

  /** @param {string | null} id */
  find(id) {
    return this.page.rows.find((row) => row.last.id === id)?.last;
  }

  /**
   * @param {string} id
   * @param {Partial<Event>} changes
   */
  revise(id, changes) {
    const row = this.page.rows.find(({ kind, last }) => kind === "event" && last.id === id);
    if (!row) return;
    row.last = { ...row.last, ...changes };
    if (this.chosen?.id === id) this.chosen = row.last;
    this.draw();
  }

  /**
   * @param {Event} event One that has just ended.
   * @returns {boolean} False if some before it were missed.
   */
  add(event) {
    const { page } = this;
    const last = page.rows.at(-1)?.last;
    if (event.run === last?.run && !isLater(event, last)) return true;
    if (!this.following || (!isCamera(this.#source) && page.rows.length >= ROWS)) {
      if (page.newer) return true;
      page.newer = true;
    } else if (last && follows(event, last)) {
      append(page.rows, event, this.#unfolded);
      if (page.rows.length > ROWS) Object.assign(page, { rows: page.rows.slice(-ROWS), older: true });
    } else return false;
    this.draw();
    return true;
  }

  /** @param {Raised} alert */
  raise(alert) {
    this.#alerts.unshift(alert);
    this.#alerts.splice(KNOWN + 1);
    this.draw();
  }

  draw() {
    const { page, shown, following } = this;
    const detail = this.#detail.element;
    const last = page.rows.at(-1);
    const ongoing = !page.newer && this.#source.origin !== "store" && ["offline", "paused"].includes(last?.last.reason ?? "");
    this.list.show(page.rows, shown, ongoing ? last : undefined);
    this.#none.hidden = page.rows.length > 0;
    Object.assign(this.#earlier, { hidden: !page.older, href: this.#link({ before: page.rows[0]?.first.id }) });
    Object.assign(this.#later, { hidden: !page.newer || following, href: this.#link({ after: last?.last.id }) });
    this.#follow.hidden = following;
    this.#following.hidden = !following;
    if (!shown || !(wide.matches || this.chosen)) return detail.remove();
    this.#detail.show(shown, raisedBy(this.#alerts, shown));
    const holder = (!wide.matches && this.list.current?.element) || this.element;
    if (detail.parentElement !== holder) holder.append(detail);
  }

  /** @param {Event} event */
  #choose(event) {
    go(amended({ event: event.id }), { replace: Boolean(this.chosen) });
  }

  /** @param {Query} place */
  #link(place) {
    return link("timeline", { source: this.#source.name, idle: this.#unfolded && 1, ...place });
  }
}
