// Draws relations as arcs in the timeline's margin.

/** @import {Relation} from "../types.js" */
import { fill, h, svg } from "../dom.js";

/** Each label's class, and its words from the earlier event's side and from the later's. */
export const LINKS = new Map([
  ["Causes", { look: "causes", name: "causes", forth: "May cause", back: "May be caused by" }],
  ["Enables", { look: "enables", name: "enables", forth: "May enable", back: "May be enabled by" }],
  ["Reaction To", { look: "reaction", name: "prompts a reaction", forth: "May prompt", back: "May be a reaction to" }],
]);

/**
 * An arc that bulges to the left, with an arrow at its end.
 * @param {number} x
 * @param {number} from
 * @param {number} to
 * @param {number} reach
 * @param {string} look
 */
function arc(x, from, to, reach, look) {
  return svg("g", { class: `arc ${look}` },
    svg("path", { d: `M${x} ${from}C${x - reach} ${from} ${x - reach} ${to} ${x - 5} ${to}` }),
    svg("polygon", { points: `${x},${to} ${x - 7},${to - 3.5} ${x - 7},${to + 3.5}` }));
}

/**
 * @param {SVGElement} margin
 * @param {Relation[]} relations
 * @param {Map<string, number>} heights Where each shown event's row has its middle.
 * @param {string} [chosen] The event whose arcs stand out.
 */
export function drawArcs(margin, relations, heights, chosen) {
  const x = margin.clientWidth - 2;
  const order = new Map([...heights.keys()].map((id, i) => [id, i]));
  const arcs = relations.flatMap(({ from, to, label }) => {
    const [start, end, look] = [heights.get(from), heights.get(to), LINKS.get(label)?.look];
    if (start === undefined || end === undefined || !look) return [];
    const far = Math.abs(Number(order.get(to)) - Number(order.get(from))) > 1;
    // Arcs leave and arrive off the middle, so that no arrow hides another.
    const inset = Math.sign(end - start) * (far ? 6 : 17);
    const strong = chosen === from || chosen === to;
    return [{ strong, shape: arc(x, start + inset, end - inset, x * (far ? 1.2 : 0.55), `${look} ${strong ? "strong" : ""}`) }];
  });
  fill(margin, arcs.sort((a, b) => +a.strong - +b.strong).map(({ shape }) => shape));
}

/** @param {string} look */
export function sample(look) {
  return svg("svg", { class: `arc strong sample ${look}`, viewBox: "0 0 28 10", "aria-hidden": "true" },
    svg("path", { d: "M1 5H22" }), svg("polygon", { points: "28,5 21,1.5 21,8.5" }));
}

export function legend() {
  return h("p", { class: "legend" },
    [...LINKS.values()].map(({ look, name }) => h("span", {}, sample(look), name)),
    h("span", { class: "muted" }, "Arcs are only hints, and often wrong."));
}
