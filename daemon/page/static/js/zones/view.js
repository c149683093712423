// Draws, names, edits and deletes a source's zones.

/** @import {Event, Source, View, Zone} from "../types.js" */
import { link } from "../address.js";
import { get, send } from "../api.js";
import { arrange, fill, h, set } from "../dom.js";
import { form } from "../form.js";
import { notify } from "../notices.js";
import { Picture, tint } from "../picture.js";
import { canChange, listSources } from "../sources.js";
import { listen } from "../stream.js";
import { blank, button, heading, icon, iconButton, linkButton, named } from "../widgets.js";
import { Canvas } from "./canvas.js";
import { Draft } from "./draft.js";

/** @type {Map<string, Draft>} By source, so that a visit to another view loses nothing. */
const drafts = new Map();
addEventListener("beforeunload", (leaving) => [...drafts.values()].some((draft) => draft.unsaved) && leaving.preventDefault());

/**
 * @param {Draft} draft
 * @returns {[string, string]} For a pointer, and for keys.
 */
function help({ drawn, chosen, zones }) {
  if (drawn) {
    return ["Press each corner in turn, and then the first again.",
      "Arrows move the cross, faster with Shift. Space sets a corner, Backspace takes it back, Enter finishes and Esc cancels."];
  }
  if (chosen) {
    return ["Drag the zone or its corners. A small dot adds a corner, and a double press removes one.",
      "In the picture, Tab picks a corner and Delete removes it. Arrows move the zone or the corner, faster with Shift."];
  }
  return [zones.length ? "Press a zone to change it." : "Draw a zone on the floor, where people's feet would be.", ""];
}

/**
 * @param {Zone} zone
 * @param {Draft} draft
 * @param {HTMLElement} canvas
 * @param {HTMLElement} afterwards Takes the focus when the zone has gone.
 */
function entry(zone, draft, canvas, afterwards) {
  const name = h("input", {
    value: zone.name, required: true, pattern: ".*\\S.*", dir: "auto", "aria-label": "The zone's name", autocomplete: "off",
    onfocus: () => draft.choose(zone), oninput: () => draft.edit(() => (zone.name = name.value.trim())),
  });
  const remove = () => {
    draft.remove(zone);
    afterwards.focus();
  };
  return h("li", {}, h("span", { class: "swatch" }), name,
    iconButton("zone", "Change its shape", { onclick: () => (draft.choose(zone), canvas.focus()) }),
    iconButton("bin", "Delete the zone", { onclick: remove }));
}

/**
 * @param {Source} source For a folder, one of its files stands in.
 * @param {AbortSignal} signal
 */
async function livePicture({ name, uri, kind, pictures, latest_picture: own }, signal) {
  const files = kind === "folder" ? (await listSources(signal)).sources : [];
  const id = own ?? files.find((file) => file.uri.startsWith(`${uri}/`) && file.latest_picture)?.latest_picture;
  const picture = new Picture();
  if (id) picture.fetch(id);
  else picture.say("no-picture", pictures ? "No picture yet" : "Pictures are off, so only boxes show");
  listen("live", (/** @type {Event} */ event) => event.source === name && event.state !== "gap" && picture.show(event, { pictures }), signal);
  return picture;
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function zones(params, signal) {
  /** @type {Source} */
  const source = await get(["sources", params.get("source") || " "], {}, signal);
  const title = `Zones of ${source.name}`;
  const head = heading(["Zones of ", named(source.name)], "Events, searches and alerts can name them.",
    source.kind !== "folder" && linkButton([icon("timeline"), "Timeline"], link("timeline", { source: source.name })));
  if (!canChange(source)) {
    return { title, element: h("div", {}, head, blank("zone", "Its zones cannot be changed here", "It is a cluster's, or has only stored events.")) };
  }

  const kept = drafts.get(source.name);
  const draft = kept?.unsaved ? kept : new Draft(source.zones);
  drafts.set(source.name, draft);
  const canvas = new Canvas(draft);
  const picture = await livePicture(source, signal);

  const begin = button([icon("plus"), "Draw a zone"], { onclick: () => (draft.begin(), canvas.element.focus()) });
  const finish = button("Finish", { class: "primary", onclick: () => draft.finish() });
  const cancel = button("Cancel", { onclick: () => draft.cancel() });
  const [byPointer, byKeys] = [h("span"), h("span", { class: "keys" })];
  const list = h("ul", { class: "zone-list" });
  const state = h("p", { class: "hint" });
  const discard = button("Discard", { onclick: () => (draft.reset(), begin.focus()) });
  const save = button("Save zones", { type: "submit", class: "primary" });
  const submit = async () => {
    if (!draft.unsaved) return;
    draft.reset((await send("PATCH", ["sources", source.name], { zones: draft.zones })).zones);
    notify("check", "Saved the zones of ", named(source.name));
    begin.focus();
  };

  /** @type {Map<Zone, HTMLElement>} */
  let entries = new Map();
  function draw() {
    const { zones: all, chosen, drawn, unsaved } = draft;
    const stranded = !drawn && !finish.hidden && [canvas.element, finish, cancel].some((element) => element === document.activeElement);
    canvas.draw();
    entries = new Map(all.map((zone, i) =>
      [zone, set(entries.get(zone) ?? entry(zone, draft, canvas.element, begin), { class: `${tint(i)} ${zone === chosen ? "chosen" : ""}` })]));
    arrange(list, [...entries.values()]);
    [byPointer.textContent, byKeys.textContent] = help(draft);
    begin.hidden = Boolean(drawn);
    begin.classList.toggle("primary", !unsaved);
    finish.hidden = cancel.hidden = !drawn;
    finish.disabled = !draft.canFinish;
    save.disabled = discard.disabled = !unsaved;
    fill(state, unsaved ? "Not saved yet. Saving starts the source again." : !all.length && "There are none yet.");
    if (stranded) begin.focus();
  }
  draft.addEventListener("change", draw, { signal });
  draft.addEventListener("finished", () => {
    const name = list.lastElementChild?.querySelector("input");
    name?.focus();
    name?.select();
  }, { signal });
  draw();

  picture.overlay(canvas.element);
  return {
    title,
    element: h("div", {}, head,
      h("div", { class: "zones" },
        h("div", { class: "panel side" }, h("h2", {}, "Zones"), form(submit, [list, state], [discard, save])),
        h("div", { class: "panel stage" },
          picture.element,
          h("div", { class: "guide" }, h("p", { id: "zone-help" }, byPointer, " ", byKeys), h("div", { class: "actions" }, begin, cancel, finish))))),
  };
}
