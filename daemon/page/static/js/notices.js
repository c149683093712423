// Passing messages, which screen readers also speak.

/** @import {Child} from "./dom.js" */
import { fill, h, part } from "./dom.js";
import { icon, iconButton } from "./widgets.js";
import { sentence } from "./words.js";

const SECONDS = { check: 4, warning: 12, bell: 12 };

/**
 * @param {keyof typeof SECONDS} kind Its icon. It replaces the last of its kind, so that a storm covers little.
 * @param {...Child} content
 */
export function notify(kind, ...content) {
  dismiss(kind);
  const notice = h("div", { class: "notice", "data-kind": kind },
    icon(kind), h("p", {}, content), iconButton("close", "Dismiss", { onclick: () => notice.remove() }));
  const expire = () => setTimeout(() => (notice.matches(":hover, :focus-within") ? expire() : notice.remove()), SECONDS[kind] * 1000);
  notice.querySelector("a")?.addEventListener("click", () => notice.remove());
  part("#notices").append(notice);
  expire();
}

/** @param {keyof typeof SECONDS} kind */
export function dismiss(kind) {
  for (const notice of document.querySelectorAll(`.notice[data-kind=${kind}]`)) notice.remove();
}

/** @param {string} text For screen readers alone. */
export function speak(text) {
  fill(part("#spoken"), text);
}

/**
 * Runs a task, and tells of its failure.
 * @param {() => Promise<unknown>} task
 */
export async function attempt(task) {
  try {
    await task();
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    if (name !== "AbortError") notify("warning", sentence(message));
  }
}
