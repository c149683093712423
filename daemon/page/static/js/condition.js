// The banner that says when situ is away, starting or failing.

/** @import {Status} from "./types.js" */
import { Failure, get } from "./api.js";
import { fill, h, part } from "./dom.js";
import { poll } from "./stream.js";
import { icon } from "./widgets.js";
import { sentence } from "./words.js";

const banner = part("#condition");

/**
 * @param {string} [text]
 * @param {"bad" | "warn" | "info"} [tone]
 */
function say(text = "", tone = "info") {
  if (banner.textContent !== text) fill(banner, text && h("p", { class: `banner ${tone}` }, icon(tone === "info" ? "clock" : "warning"), text));
}

/** @param {Status} status */
function show({ health, token, version }) {
  part("#sign-out").hidden = !token;
  part("#version").textContent = version;
  // Cameras show their own troubles.
  const problems = health.problems.filter((problem) => !problem.startsWith("cameras "));
  say(problems.map(sentence).join(" "), health.status === "failing" ? "bad" : "warn");
}

/** @param {AbortSignal} signal */
export function watchCondition(signal) {
  signal.addEventListener("abort", () => say());
  poll(async (turn) => {
    try {
      show(await get(["status"], {}, turn));
      document.body.classList.remove("lost");
    } catch (error) {
      if (!(error instanceof Failure) || error.status === 401) throw error;
      if (error.status === 503) say(sentence(error.message));
      else say("The connection to situ is lost, so what you see is out of date. Trying again…", "bad");
      document.body.classList.add("lost");
    }
  }, 3, signal)();
}
