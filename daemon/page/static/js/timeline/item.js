// One row of a timeline: an event, a gap, or a folded stretch.

/** @import {Event, Source} from "../types.js" */
/** @import {Row} from "./rows.js" */
import { link } from "../address.js";
import { fill, h, set } from "../dom.js";
import { Picture } from "../picture.js";
import { beginning } from "../sources.js";
import { icon, named, score } from "../widgets.js";
import { duration, reason, recently, roleName, telling } from "../words.js";

/** @param {Event} event */
function brief({ corrected, ssrs: [ssr, ...others] }) {
  return ssr && h("span", { class: "brief" },
    h(corrected ? "del" : "span", { class: "verb" }, ssr.verb),
    corrected ? h("ins", { class: "verb corrected" }, named(corrected)) : score(ssr.score),
    h("span", { class: "roles" },
      others.length > 0 && h("span", {}, `and ${others.length} more`),
      ssr.roles.map((role) => h("span", {}, h("i", {}, roleName(role)), " ", named(role.text)))));
}

export class Item {
  anchor = h("a", { class: "row" });
  #words = h("span", { class: "words" });
  #mark = h("span", { class: "mark", role: "img" }, icon("bell"));
  #told = "";
  #source;

  /**
   * @param {Row} row
   * @param {Source} source
   * @param {(event: Event) => void} choose
   */
  constructor(row, source, choose) {
    this.row = row;
    this.#source = source;
    this.folded = row.kind === "idle" || row.kind === "hole";
    this.element = h("li", { class: this.folded ? "fold" : `${row.kind} ${row.last.state}` }, this.anchor);
    const picture = row.kind === "event" ? new Picture() : undefined;
    picture?.show(row.last, { pictures: source.pictures });
    fill(this.anchor, h("time", { datetime: row.span.time }, beginning(row.span, source)), picture?.element, this.#words,
      this.#mark, this.folded && h("span", { class: "unfold" }, "Unfold"));
    this.anchor.addEventListener("click", (click) => {
      if (this.folded || click.ctrlKey || click.metaKey || click.shiftKey) return;
      click.preventDefault();
      choose(this.row.last);
    });
  }

  /**
   * @param {Row} row The same one, perhaps longer, related or corrected.
   * @param {string | undefined} rule That of an alert which it raised.
   * @param {boolean} ongoing Whether it is a gap that has not ended.
   */
  show(row, rule, ongoing) {
    this.row = row;
    const { kind, span, seconds, first, last } = row;
    if (this.#told === (this.#told = `${seconds} ${last.corrected} ${rule} ${ongoing}`)) return this;
    const source = this.#source.name;
    this.anchor.href = link("timeline", this.folded ? { source, around: first.id, idle: 1 } : { source, event: last.id });
    const raised = rule && `Raised the alert “${rule}”`;
    set(this.#mark, { hidden: !raised, title: raised, "aria-label": raised });
    fill(this.#words, {
      event: () => [h("span", { class: "text" }, telling(last)), brief(last)],
      gap: () => [icon("warning"), `No video ${ongoing && span.time ? `since ${recently(span.time)}` : `for ${duration(seconds)}`}: ${reason(last.reason)}`],
      idle: () => `No activity for ${duration(seconds)}`,
      hole: () => `No activity recorded for ${duration(seconds)}`,
    }[kind]());
    return this;
  }
}
