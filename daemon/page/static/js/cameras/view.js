// Every source as a card, kept live.

/** @import {Event, Source, View} from "../types.js" */
import { amended, go } from "../address.js";
import { arrange, fill, h } from "../dom.js";
import { isCamera, listSources } from "../sources.js";
import { listen, poll } from "../stream.js";
import { blank, button, heading, icon } from "../widgets.js";
import { counted } from "../words.js";
import { addSource } from "./add.js";
import { Card } from "./card.js";

/** With more sources than this, they can be filtered. */
const FEW = 8;

/** @param {Source[]} sources */
function summary(sources) {
  const cameras = sources.filter(isCamera);
  if (!cameras.length) return "";
  const states = ["offline", "overloaded", "paused"].map((state) => [cameras.filter((each) => each.state === state).length, state]);
  return [counted(cameras.length, "camera"), ...states.filter(([count]) => count).map((pair) => pair.join(" "))].join(" · ");
}

/** @param {() => void} add */
function welcome(add) {
  const steps = [
    ["Add a camera", "Give its address, such as an RTSP URL."],
    ["See who does what", "Every two seconds become a sentence that you can search."],
    ["Be told", "Rules in the configuration raise alerts, such as for a fall."],
  ];
  return blank("camera", "Nothing to watch yet", "situ watches video, and says who did what.",
    h("ol", { class: "steps" }, steps.map(([title, text]) => h("li", {}, h("strong", {}, title), text))),
    button([icon("plus"), "Add your first camera"], { class: "primary", onclick: add }));
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function cameras(params, signal) {
  let pages = 1;
  let listed = await listSources(signal);
  /** @type {Map<string, Card>} */
  let cards = new Map();

  const refresh = poll(async (turn) => {
    if (document.hidden) return;
    listed = await listSources(turn, pages);
    draw();
  }, 3, signal);
  const add = () => addSource(refresh);

  const line = h("span", { role: "status" });
  const filter = h("input", {
    type: "search", placeholder: "Name or state", "aria-label": "Filter by name or state", value: params.get("filter"),
    oninput: () => go(amended({ filter: filter.value }), { replace: true }),
  });
  const grids = [h("ul", { class: "cards" }), h("ul", { class: "cards small" })];
  const files = h("section", {}, h("h2", {}, "Files and folders"), grids[1]);
  const first = welcome(add);
  const none = blank("search", "No source matches", "Try part of a name, or a state such as “offline”.");
  const more = button("Show more", { class: "more", onclick: () => (pages++, refresh()) });

  function draw() {
    const { sources } = listed;
    cards = new Map(sources.map((source) => [source.name, cards.get(source.name) ?? new Card(refresh)]));
    for (const source of sources) cards.get(source.name)?.update(source);
    const words = filter.value.trim().toLowerCase();
    const shown = [...cards.values()].filter(({ source }) => source.name.toLowerCase().includes(words) || source.state.startsWith(words));
    arrange(grids[0], shown.filter((card) => isCamera(card.source)).map((card) => card.element));
    arrange(grids[1], shown.filter((card) => !isCamera(card.source)).map((card) => card.element));
    if (line.textContent !== summary(sources)) fill(line, summary(sources));
    filter.hidden = sources.length <= FEW && !words && filter !== document.activeElement;
    files.hidden = !grids[1].children.length;
    first.hidden = sources.length > 0;
    none.hidden = shown.length > 0 || !sources.length;
    more.hidden = !listed.more;
  }

  listen("live", (/** @type {Event} */ event) => cards.get(event.source)?.see(event), signal);
  draw();
  return {
    title: "Cameras",
    element: h("div", {},
      heading("Cameras", line, filter, button([icon("plus"), "Add camera"], { class: "primary", onclick: add })),
      first, none, grids[0], files, more),
    update(next) {
      const words = next.get("filter") ?? "";
      if (filter.value !== words) filter.value = words;
      draw();
      return true;
    },
  };
}
