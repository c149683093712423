// Forms that call the API, and the dialogs that hold them.

/** @import {Child} from "./dom.js" */
import { fill, h, set } from "./dom.js";
import { button, iconButton, unique } from "./widgets.js";
import { sentence } from "./words.js";

/**
 * A form that submits once at a time, and shows why that failed. What was typed stays.
 * @param {(event: SubmitEvent) => Promise<unknown>} submit
 * @param {Child[]} fields
 * @param {Child[]} actions
 */
export function form(submit, fields, actions) {
  const error = h("p", { class: "error", role: "alert" });
  const element = h("form", { class: "form" }, fields, error, h("div", { class: "actions" }, actions));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    set(element, { "aria-busy": "true" });
    fill(error);
    await submit(event).catch((failure) => fill(error, sentence(failure.message)));
    set(element, { "aria-busy": false });
  });
  return element;
}

/**
 * Opens a modal dialog, which goes when it is closed.
 * @param {Child | Child[]} title
 * @param {...Child} content
 */
export function dialog(title, ...content) {
  const id = unique();
  const element = h("dialog", { "aria-labelledby": id, onclose: () => element.remove() },
    h("header", {}, h("h2", { id }, title), iconButton("close", "Close", { onclick: () => element.close() })),
    content);
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Opens a dialog with a form, and closes it when that has been submitted, or the address changes.
 * @param {Child | Child[]} title
 * @param {Child[]} fields
 * @param {HTMLButtonElement} confirm
 * @param {() => Promise<unknown>} submit
 */
export function ask(title, fields, confirm, submit) {
  const close = () => element.close();
  const cancel = button("Cancel", { onclick: close });
  const element = dialog(title, form(() => submit().then(close), fields, [cancel, set(confirm, { type: "submit" })]));
  addEventListener("hashchange", close);
  element.addEventListener("close", () => removeEventListener("hashchange", close));
  (element.querySelector("input") ?? cancel).focus();
  return element;
}
