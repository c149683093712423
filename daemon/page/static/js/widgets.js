// Small parts that several views use.

/** @import {Attributes, Child} from "./dom.js" */
import { h, set, styled, svg } from "./dom.js";

let made = 0;

/** An id for an element. */
export function unique() {
  return `id${++made}`;
}

/** @param {string} name A symbol of index.html. */
export function icon(name) {
  return svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#${name}` }));
}

/** @param {string} text A user's name for something, whose direction must not disturb its neighbours. */
export function named(text) {
  return h("bdi", {}, text);
}

/**
 * @param {Child | Child[]} label
 * @param {Attributes} [attributes]
 */
export function button(label, attributes = {}) {
  return h("button", { type: "button", ...attributes, class: `button ${attributes.class ?? ""}` }, label);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {Attributes} [attributes]
 */
export function iconButton(name, label, attributes = {}) {
  return button(icon(name), { class: "quiet square", "aria-label": label, title: label, ...attributes });
}

/**
 * @param {Child | Child[]} label
 * @param {string} href
 * @param {string} [look]
 */
export function linkButton(label, href, look = "") {
  return h("a", { class: `button ${look}`, href }, label);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  const id = unique();
  set(control, { id, "aria-describedby": hint && `${id}-hint` });
  return h("div", { class: "field" }, h("label", { for: id }, label), control, hint && h("p", { id: `${id}-hint`, class: "hint" }, hint));
}

/**
 * A choice among values. The chosen one is offered even if the list lacks it.
 * @param {string[]} values
 * @param {string} chosen
 * @param {Attributes} attributes
 * @param {string} [any] The label of an empty choice, if there is to be one.
 */
export function select(values, chosen, attributes, any) {
  const options = [...new Set([...values, chosen])].filter(Boolean);
  return h("select", attributes,
    any && h("option", { value: "" }, any),
    options.map((value) => h("option", { value, selected: value === chosen }, value)));
}

/**
 * Suggests values for an input.
 * @param {HTMLInputElement} input
 * @param {string[]} values
 */
export function suggestions(input, values) {
  const id = unique();
  set(input, { list: id, autocomplete: "off", autocapitalize: "none" });
  return h("datalist", { id }, [...new Set(values)].map((value) => h("option", { value })));
}

/**
 * @param {number} value From 0 to 1.
 * @param {string} [what]
 */
export function score(value, what = "Score") {
  return h("span", { class: "score", title: what },
    styled(h("span", { class: "meter" }), { value }), h("span", { class: "unseen" }, `${what} `), value.toFixed(2));
}

/**
 * What stands where there is nothing to show.
 * @param {string} emblem An icon.
 * @param {HTMLElement | string} heading
 * @param {Child | Child[]} text
 * @param {...Child} more
 */
export function blank(emblem, heading, text, ...more) {
  return h("div", { class: "blank" },
    h("span", { class: "emblem" }, icon(emblem)), typeof heading === "string" ? h("h2", {}, heading) : heading, h("p", {}, text), more);
}

/**
 * A view's heading, with a line under it and tools beside it.
 * @param {Child | Child[]} title
 * @param {Child | Child[]} line
 * @param {...Child} tools
 */
export function heading(title, line, ...tools) {
  return h("div", { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, line)), h("div", { class: "tools" }, tools));
}
