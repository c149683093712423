// One source: its latest picture, sentence and health, and what can be done to it.

/** @import {Event, Source} from "../types.js" */
import { link } from "../address.js";
import { send } from "../api.js";
import { fill, h, part, set } from "../dom.js";
import { ask } from "../form.js";
import { attempt, notify } from "../notices.js";
import { Picture } from "../picture.js";
import { canChange, health, isCamera } from "../sources.js";
import { button, icon, iconButton, linkButton, named } from "../widgets.js";
import { capital, position, recently, telling } from "../words.js";

export class Card {
  element = h("li", { class: "card" });
  source = /** @type {Source} */ ({});
  /** @type {Event | undefined} */
  #latest;
  /** What the card was built from, but for its events. */
  #built = "";
  #picture = new Picture();
  #text = h("p", { class: "text" });
  #time = h("time", { class: "muted" });
  #refresh;

  /** @param {() => Promise<void>} refresh Asks for the sources again. */
  constructor(refresh) {
    this.#refresh = refresh;
  }

  /** @param {Source} source */
  update(source) {
    const { latest, latest_picture: _, ...settings } = source;
    const changed = this.#built !== (this.#built = JSON.stringify(settings));
    this.source = source;
    if (changed) this.#build();
    if (latest && this.#isNews(latest)) this.see(latest);
    else if (changed) this.#tell();
  }

  /** @param {Event} event */
  see(event) {
    this.#latest = event;
    if (event.state !== "gap") this.source.latest_picture = event.id;
    this.#tell();
  }

  /** @param {Event} event From a poll, which the stream may have overtaken. */
  #isNews(event) {
    return event.run !== this.#latest?.run || event.index > this.#latest.index;
  }

  #tell() {
    const { source } = this;
    const event = this.#latest;
    if (source.kind === "folder") this.#picture.say("folder", "Each file has its own card");
    else if (event && event.state !== "gap") this.#picture.show(event, source);
    else if (source.latest_picture) this.#picture.fetch(source.latest_picture, source);
    else this.#picture.say(source.pictures ? "camera" : "no-picture", source.pictures ? "No picture yet" : "Pictures are off");

    const text = source.error ? capital(source.error) : event ? telling(event) : source.kind === "folder" ? source.uri : "No events yet";
    fill(set(this.#text, { title: text }), text);
    this.#text.className = `text ${source.error ? "trouble" : event?.state === "active" ? "" : "muted"}`;
    fill(this.#time, event && (isCamera(source) && event.time ? recently(event.time) : position(event.end)));
  }

  #build() {
    const { source } = this;
    const focused = this.element.querySelector(":focus")?.getAttribute("data-part");
    const name = source.kind === "folder"
      ? named(source.name)
      : h("a", { href: link("timeline", { source: source.name }), class: "cover", "data-part": "name" }, named(source.name));
    this.element.classList.toggle("stale", isCamera(source) && !["online", "overloaded"].includes(source.state));
    fill(this.element,
      this.#picture.element,
      h("div", { class: "body" },
        h("div", { class: "line" }, h(isCamera(source) ? "h2" : "h3", { title: source.name }, name), this.#time, health(source)),
        this.#text),
      canChange(source) && this.#actions());
    if (focused) /** @type {HTMLElement | null} */ (this.element.querySelector(`[data-part=${focused}]`))?.focus();
  }

  #actions() {
    const { name, state, pictures, origin } = this.source;
    const paused = state === "paused";
    return h("div", { class: "foot", role: "group", "aria-label": name },
      set(linkButton([icon("zone"), "Zones"], link("zones", { source: name }), "quiet"), { "data-part": "zones" }),
      !["done", "failed"].includes(state) && button([icon(paused ? "play" : "pause"), paused ? "Resume" : "Pause"],
        { class: "quiet", "data-part": "pause", onclick: () => this.#change({ paused: !paused }, paused ? "Resumed " : "Paused ") }),
      h("span", { class: "spacer" }),
      iconButton(pictures ? "picture" : "no-picture", pictures ? "Turn pictures off" : "Turn pictures on",
        { "data-part": "pictures", onclick: () => this.#change({ pictures: !pictures }, pictures ? "Earlier pictures stay on disk, hidden. No more are stored for " : "Pictures are on for ") }),
      origin === "api" && iconButton("bin", "Remove", { "data-part": "remove", onclick: () => this.#remove() }));
  }

  /**
   * @param {object} changes
   * @param {string} done What to say before the name.
   */
  #change(changes, done) {
    attempt(async () => {
      await send("PATCH", ["sources", this.source.name], changes);
      notify("check", done, named(this.source.name));
      await this.#refresh();
    });
  }

  #remove() {
    const { name } = this.source;
    const warning = h("p", {}, "situ stops watching it, and forgets its address, login and zones. Its events stay, and can still be searched.");
    const dialog = ask(["Remove ", named(name), "?"], [warning], button("Remove", { class: "danger" }), async () => {
      await send("DELETE", ["sources", name]);
      notify("check", "Removed ", named(name));
      await this.#refresh();
      dialog.addEventListener("close", () => part("main").focus({ preventScroll: true }));
    });
  }
}
