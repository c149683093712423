// The search box and its filters, as a mirror of the address.

/** @import {Source} from "../types.js" */
import { go, link } from "../address.js";
import { fill, h } from "../dom.js";
import { Picture } from "../picture.js";
import { namesOf } from "../sources.js";
import { button, field, icon, iconButton, suggestions } from "../widgets.js";
import { forInput } from "../words.js";

const CLASSES = ["person", "car", "truck", "bus", "bicycle", "motorcycle", "dog", "cat", "bird", "backpack", "bottle", "cup"];
const WORDS = ["source", "verb", "entity", "zone"];
const TIMES = ["since", "until"];
export const FILTERS = [...WORDS, ...TIMES];

export class SearchForm {
  text = h("input", { type: "search", name: "text", maxlength: 250, "aria-label": "What to find", enterkeyhint: "search" });
  /** The id of the event that is the example, if any. */
  #like = "";
  #example = h("div", { class: "example" });
  #count = h("span", { class: "count" });
  #inputs = Object.fromEntries(FILTERS.map((name) =>
    [name, h("input", TIMES.includes(name) ? { name, type: "datetime-local" } : { name, placeholder: "Any" })]));
  #filters;

  /**
   * @param {Source[]} sources
   * @param {string[]} verbs
   */
  constructor(sources, verbs) {
    const { source, verb, entity, zone, since, until } = this.#inputs;
    this.#filters = h("details", {},
      h("summary", {}, "Filters", this.#count),
      h("div", { class: "filters" },
        field("Source", source), field("Verb", verb), field("Entity", entity), field("Zone", zone), field("From", since), field("To", until)),
      suggestions(source, namesOf(sources)), suggestions(verb, verbs), suggestions(entity, CLASSES),
      suggestions(zone, sources.flatMap((each) => each.zones.map(({ name }) => name))));
    this.element = h("form", { class: "panel search", role: "search", onsubmit: (event) => (event.preventDefault(), this.#submit()) },
      h("div", { class: "query" }, icon("search"), this.text, button("Search", { type: "submit", class: "primary" })),
      this.#example, this.#filters);
  }

  /** @param {URLSearchParams} params */
  show(params) {
    this.text.value = params.get("text") ?? "";
    for (const name of WORDS) this.#inputs[name].value = params.get(name) ?? "";
    for (const name of TIMES) this.#inputs[name].value = forInput(params.get(name)).slice(0, 16);
    const used = FILTERS.filter((name) => params.has(name)).length;
    fill(this.#count, used > 0 && String(used));
    this.#filters.open ||= used > 0;

    this.#like = params.get("like") ?? "";
    this.text.placeholder = this.#like ? "Or describe it in words" : "Describe what happened, in English";
    const drop = () => {
      this.#like = "";
      this.text.focus();
      this.#submit();
    };
    fill(this.#example, this.#like && [
      new Picture().fetch(this.#like).element, h("p", {}, "Moments like this one"), iconButton("close", "Drop the example", { onclick: drop }),
    ]);
  }

  #submit() {
    const text = this.text.value.trim();
    const filters = Object.entries(this.#inputs).map(([name, { value }]) =>
      [name, value && TIMES.includes(name) ? new Date(value).toISOString() : value.trim()]);
    // The same search may now find more, and a router leaves an unchanged address alone.
    const address = link("search", { text, like: !text && this.#like, ...Object.fromEntries(filters) });
    if (address === location.hash) this.element.dispatchEvent(new Event("again"));
    else go(address);
  }
}
