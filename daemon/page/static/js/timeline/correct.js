// Corrects an event's verb, which saves an example for `situ train verbs`.

/** @import {Event} from "../types.js" */
import { send, verbs } from "../api.js";
import { fill, h } from "../dom.js";
import { form } from "../form.js";
import { attempt, speak } from "../notices.js";
import { button, field, icon, suggestions } from "../widgets.js";

/**
 * @param {Event} shown
 * @param {(event: Event) => void} changed
 */
export function correction(shown, changed) {
  const element = h("section", { class: "correction" });
  const path = ["events", shown.id, "verb"];

  /** @param {Event} event As the API now has it. */
  function saved(event) {
    draw(event);
    changed(event);
    element.querySelector("button")?.focus();
    speak(event.corrected ? `Corrected to ${event.corrected}` : "The correction was removed");
  }

  /** @param {Event} event */
  function draw(event) {
    if (!event.corrected) {
      return fill(element, h("p", { class: "muted" }, "Is the verb wrong?"), button("Correct it", { onclick: () => edit(event) }));
    }
    fill(element, icon("check"),
      h("p", {}, "Corrected to ", h("strong", {}, event.corrected), ", and saved as an example for ", h("code", {}, "situ train verbs --corrections"), "."),
      button("Undo", { onclick: () => attempt(() => send("DELETE", path).then(saved)) }));
  }

  /** @param {Event} event */
  function edit(event) {
    const verb = h("input", { name: "verb", required: true, pattern: ".*\\S.*" });
    const cancel = () => {
      draw(event);
      element.querySelector("button")?.focus();
    };
    const hint = "Pick a verb, or type your own. “none” means that no verb fits. This saves an example to train on, and the record keeps its verb.";
    const editor = form(() => send("PUT", path, { verb: verb.value.trim() }).then(saved),
      [field("What really happened?", verb, hint)],
      [button("Cancel", { onclick: cancel }), button("Save the example", { type: "submit", class: "primary" })]);
    editor.addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
    fill(element, editor);
    verb.focus();
    editor.scrollIntoView({ block: "nearest" });
    attempt(async () => editor.append(suggestions(verb, [...(await verbs()), "none"])));
  }

  draw(shown);
  return element;
}
