// Shows the view that the address names.

/** @import {View} from "./types.js" */
import { here, link } from "./address.js";
import { alerts } from "./alerts/view.js";
import { showCount } from "./alerts/unseen.js";
import { Failure } from "./api.js";
import { cameras } from "./cameras/view.js";
import { fill, h, part, set } from "./dom.js";
import { showPlayer } from "./player.js";
import { search } from "./search/view.js";
import { timeline } from "./timeline/view.js";
import { blank, button, linkButton } from "./widgets.js";
import { sentence } from "./words.js";
import { zones } from "./zones/view.js";

/** @type {Map<string, (params: URLSearchParams, signal: AbortSignal) => Promise<View>>} */
const views = new Map(Object.entries({ cameras, timeline, zones, search, alerts }));
const main = part("main");

/** @type {{name: string, query: string, life: AbortController, view?: View, failed?: boolean} | undefined} */
let current;
/** How far each entry of the history was scrolled. A browser would restore that before the view has loaded. */
const scrolled = new Map();
history.scrollRestoration = "manual";
addEventListener("scroll", () => current?.view && scrolled.set(history.state, scrollY));

/** @param {Error} error */
function failure(error) {
  const status = error instanceof Failure && error.status;
  if (status === 503) {
    const text = "A first start downloads about 1 GB of models. This page carries on by itself.";
    return { title: "Waiting", element: blank("clock", h("h1", {}, "Waiting for situ"), text) };
  }
  const absent = status === 404;
  const title = absent ? "Not found" : "This did not load";
  const action = absent ? linkButton("Go to the cameras", link("cameras")) : button("Try again", { onclick: reload });
  return { title, element: blank("warning", h("h1", {}, title), sentence(error.message), action) };
}

/**
 * Puts a view on the screen.
 * @param {View} view
 */
function present(view) {
  const first = !main.querySelector("h1");
  const control = main.querySelector("select:focus, [type=checkbox]:focus")?.getAttribute("name");
  fill(main, view.element);
  set(main, { "aria-busy": false });
  showCount(view.title);
  // A filter that led here keeps the focus, so that its keys go on working.
  if (!first) ((control && part(`main [name=${control}]`)) || set(part("main h1"), { tabindex: -1 })).focus({ preventScroll: true });
  scrollTo(0, scrolled.get(history.state) ?? 0);
  view.shown?.();
}

/**
 * Ends the present view, and shows one that has no address.
 * @param {View} view
 */
export function interrupt(view) {
  current?.life.abort();
  current = undefined;
  showPlayer(new URLSearchParams(), false);
  document.querySelector("dialog")?.close();
  present(view);
}

export async function route() {
  if (!history.state) history.replaceState(Math.random(), "");
  const { view: name, params } = here();
  showPlayer(params, Boolean(current));
  const query = String(params);
  if (current?.name === name && (current.query === query || current.view?.update?.(params))) {
    current.query = query;
    if (current.view) scrolled.set(history.state, scrollY);
    return;
  }
  current?.life.abort();
  /** @type {typeof current} */
  const visit = (current = { name, query, life: new AbortController() });
  for (const tab of document.querySelectorAll(".bar nav a")) {
    set(tab, { "aria-current": tab.getAttribute("href") === link(name === "zones" ? "cameras" : name) && "page" });
  }
  set(main, { "aria-busy": "true" });
  try {
    const open = views.get(name);
    if (!open) throw new Failure(404, "situ has no such page");
    visit.view = await open(params, visit.life.signal);
  } catch (error) {
    if (!(error instanceof Failure) && !visit.life.signal.aborted) reportError(error);
    visit.failed = true;
    visit.view = failure(/** @type {Error} */ (error));
  }
  if (!visit.life.signal.aborted) present(visit.view);
}

/** Loads the present view again. */
export function reload() {
  if (current) current.name = "";
  return route();
}

/** Loads the present view again if it failed. */
export function recover() {
  if (current?.failed) reload();
}
