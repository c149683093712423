// Plays a moment of a file over any view, when the address has `play`.

/** @import {Event, Span} from "./types.js" */
import { amended, go, link } from "./address.js";
import { get } from "./api.js";
import { fill, h, part, set } from "./dom.js";
import { dialog } from "./form.js";
import { icon, linkButton, named } from "./widgets.js";
import { position, sentence, telling } from "./words.js";

/** The events on each side of the moment that are told as the video plays. */
const TOLD = 60;
/** The seconds that a clip has at least, where the file itself cannot be played. */
const SHORTEST = 8;

/** @type {{id: string, life: AbortController} | undefined} */
let playing;

/**
 * @param {string} id An event's.
 * @param {Span} span
 */
export function playLink(id, { start, end }) {
  return amended({ play: id, start, end: Math.max(end, start + SHORTEST) });
}

/**
 * Opens or closes the player as an address says, and takes the player's values out of it.
 * @param {URLSearchParams} params
 * @param {boolean} overView Whether Back leads to a view of this page.
 */
export function showPlayer(params, overView) {
  const [id, start, end] = ["play", "start", "end"].map((name) => {
    const value = params.get(name);
    params.delete(name);
    return value;
  });
  if (id === playing?.id) return;
  playing?.life.abort();
  playing = id ? { id, life: new AbortController() } : undefined;
  if (playing) open(playing.id, { start, end }, overView, playing.life.signal);
}

/**
 * @param {string} id
 * @param {{start: string | null, end: string | null}} span
 * @param {boolean} overView
 * @param {AbortSignal} signal
 */
async function open(id, span, overView, signal) {
  const title = h("span", {}, "Video");
  const video = h("video", { controls: true, autoplay: true, playsinline: true });
  const caption = h("p", { class: "caption" });
  const footer = h("footer", {}, caption);
  const element = set(dialog(title, video, footer), { class: "player" });
  video.muted = true;
  video.focus();
  element.addEventListener("close", () => {
    if (overView) history.back();
    else go(amended({ play: null, start: null, end: null }), { replace: true });
  }, { signal });
  signal.addEventListener("abort", () => {
    set(video, { src: null }).load();
    element.close();
    if (!document.activeElement?.closest("main")) part("main").focus({ preventScroll: true });
  });
  const fail = (/** @type {string} */ text) => video.replaceWith(h("p", { class: "error", role: "alert" }, sentence(text)));

  try {
    const page = await get(["events"], { around: id, limit: 1 }, signal);
    const { source, run } = page.events[0];
    fill(title, named(source));
    footer.append(linkButton([icon("timeline"), "Open the timeline"], link("timeline", { source, event: id })));
    const playback = await get(["events", id, "playback"], span, signal);
    const second = start(video, playback, fail, signal);
    /** @type {{events: Event[]}} */
    const { events } = await get(["events"], { source, around: id, limit: 2 * TOLD }, signal);
    video.addEventListener("timeupdate", () => {
      const now = second();
      const event = events.find((each) => each.run === run && each.start <= now && now <= each.end);
      fill(caption, h("time", {}, position(now)), event && telling(event));
    });
  } catch (error) {
    if (!signal.aborted) fail(/** @type {Error} */ (error).message);
  }
}

/**
 * Plays the file, or else situ's clip of it.
 * @param {HTMLVideoElement} video
 * @param {{url: string, offset: number, clip: string, clip_offset: number}} playback
 * @param {(text: string) => void} fail
 * @param {AbortSignal} signal
 * @returns {() => number} The second of the run that is showing.
 */
function start(video, playback, fail, signal) {
  let { url, offset } = playback;
  const play = () => set(video, { src: url });
  const refused = () => {
    if (url.split("#")[0] === playback.clip.split("#")[0]) return fail("this video cannot be played");
    [url, offset] = [playback.clip, playback.clip_offset];
    play();
  };
  video.addEventListener("error", refused, { signal });
  // A browser that lacks the picture's codec may play the sound alone.
  video.addEventListener("loadedmetadata", () => video.videoWidth || refused(), { signal });
  play();
  return () => offset + video.currentTime;
}
