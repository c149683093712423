// Finds moments by words or by an example.

/** @import {Hit, Source, View} from "../types.js" */
import { asQuery, here, link } from "../address.js";
import { get, verbs } from "../api.js";
import { fill, h, set } from "../dom.js";
import { Picture } from "../picture.js";
import { playLink } from "../player.js";
import { listSources, when } from "../sources.js";
import { blank, heading, icon, linkButton, named, score } from "../widgets.js";
import { capital, counted, sentence } from "../words.js";
import { FILTERS, SearchForm } from "./form.js";

const HITS = 24;
const IDEAS = ["a person falls down", "someone carries a bag", "a red car drives past", "two people talk"];

/**
 * @param {Hit} hit
 * @param {Source | undefined} source
 */
function card(hit, source) {
  const inTimeline = link("timeline", { source: hit.source, event: hit.event });
  const { playable } = hit;
  const picture = new Picture().fetch(hit.event, { pictures: source?.pictures }).element;
  if (playable) picture.append(h("span", { class: "play" }, icon("play")));
  return h("li", { class: "card hit" }, picture,
    h("div", { class: "body" },
      h("h2", { class: "text" }, h("a", { class: "cover", href: playable ? playLink(hit.event, hit) : inTimeline },
        playable && h("span", { class: "unseen" }, "Play: "), capital(hit.text || "no activity"))),
      h("p", { class: "line muted" }, h("span", { class: "name" }, named(hit.source)),
        h("time", {}, when(hit, source)))),
    h("div", { class: "foot" },
      linkButton([icon("timeline"), "Timeline"], inTimeline, "quiet"),
      linkButton([icon("similar"), "Similar"], link("search", { like: hit.event }), "quiet"),
      h("span", { class: "spacer" }), score(hit.score, "Fit")));
}

/** @param {URLSearchParams} params */
function nothing(params) {
  const filtered = FILTERS.some((name) => params.has(name));
  const advice = params.has("since") || params.has("until") ? "Limits of time also leave out files that have no clock." : "Try other words, or fewer.";
  return blank("search", "Nothing fits", `No stored moment is a good match. ${advice}`,
    filtered && linkButton("Search without the filters", link("search", { text: params.get("text"), like: params.get("like") })));
}

/**
 * @param {URLSearchParams} first
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function search(first, signal) {
  const [{ sources }, vocabulary] = await Promise.all([listSources(signal), verbs(signal).catch(() => [])]);
  const known = new Map(sources.map((source) => [source.name, source]));
  const form = new SearchForm(sources, vocabulary);
  const status = h("p", { class: "muted status", role: "status" });
  const results = h("div", { class: "results" });
  let asking = new AbortController();
  signal.addEventListener("abort", () => asking.abort());

  /**
   * @param {URLSearchParams} params
   * @param {AbortSignal} turn
   */
  async function find(params, turn) {
    /** @type {{hits: Hit[]}} */
    const { hits } = await get(["search"], { limit: HITS, ...asQuery(params) }, turn);
    const unknown = new Set(hits.map((hit) => hit.source).filter((name) => !known.has(name)));
    await Promise.allSettled([...unknown].map(async (name) => known.set(name, await get(["sources", name], {}, turn))));
    turn.throwIfAborted();
    fill(status, hits.length ? counted(hits.length, "moment") + (hits.length > 1 ? ", the best first" : "") : h("span", { class: "unseen" }, "Nothing fits"));
    return hits.length ? h("ol", { class: "cards small" }, hits.map((hit) => card(hit, known.get(hit.source)))) : nothing(params);
  }

  /** @param {URLSearchParams} params */
  async function show(params) {
    asking.abort();
    const { signal: turn } = (asking = new AbortController());
    const asked = params.has("text") || params.has("like");
    form.show(params);
    fill(status, asked && "Searching…");
    set(results, { "aria-busy": asked && "true" });
    const found = !asked
      ? blank("search", "Find a moment", "Say what you would see, or start from one of these.",
        h("div", { class: "ideas" }, IDEAS.map((text) => linkButton(text, link("search", { ...asQuery(params), text })))))
      : await find(params, turn).catch((error) => {
        if (!turn.aborted) fill(status, h("span", { class: "unseen" }, "The search failed"));
        return blank("warning", "The search failed", sentence(error.message));
      });
    if (turn.aborted) return;
    if (results.contains(document.activeElement)) set(status, { tabindex: -1 }).focus();
    fill(set(results, { "aria-busy": false }), found);
  }

  form.element.addEventListener("again", () => show(here().params));
  await show(first);
  return {
    title: "Search",
    element: h("div", {}, heading("Search", null), form.element, status, results),
    shown: () => String(first) || form.text.focus(),
    update: (params) => (show(params), true),
  };
}
