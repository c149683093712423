// The dialog that adds a source.

/** @import {Source, Status} from "../types.js" */
import { get, send } from "../api.js";
import { h } from "../dom.js";
import { ask } from "../form.js";
import { attempt, notify } from "../notices.js";
import { button, field, named } from "../widgets.js";

/** @param {Status} status */
function allowed({ protocols, folders }) {
  return [
    protocols.length ? `A URL may start with ${protocols.join(", ")}.` : "The configuration allows no URLs.",
    folders.length ? `A file or folder may be under ${folders.join(", ")}.` : "The configuration allows no folder for files.",
  ].join(" ");
}

/** @param {() => Promise<void>} added */
export function addSource(added) {
  attempt(async () => {
    const status = await get(["status"]);
    if (document.querySelector("dialog")) return;
    const verbatim = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };
    const uri = h("input", { name: "uri", required: true, inputmode: "url", placeholder: "rtsp://camera.example/stream", ...verbatim });
    const name = h("input", { name: "name", placeholder: "hall", dir: "auto", ...verbatim });
    const username = h("input", { name: "username", ...verbatim });
    const password = h("input", { name: "password", type: "password", autocomplete: "new-password" });
    const pictures = h("input", { name: "pictures", type: "checkbox", checked: true });
    const insecure = h("input", { name: "insecure", type: "checkbox" });
    const fields = [
      field("Address", uri, allowed(status)),
      field("Name", name, "Optional. It marks the camera's events and alerts, and cannot be changed."),
      h("div", { class: "pair" }, field("User name", username), field("Password", password)),
      h("div", {},
        h("label", { class: "check" }, pictures, "Store a small picture of each event"),
        h("label", { class: "check" }, insecure, "Accept any TLS certificate, even a self-signed one")),
    ];
    ask("Add a camera", fields, button("Add", { class: "primary" }), async () => {
      /** @type {Source} */
      const source = await send("POST", ["sources"], {
        uri: uri.value.trim(),
        name: name.value.trim() || undefined,
        username: username.value || undefined,
        password: password.value || undefined,
        // A name that is added again keeps its pictures off.
        pictures: pictures.checked && undefined,
        insecure: insecure.checked || undefined,
      });
      notify("check", "Added ", named(source.name));
      await added();
    });
  });
}
