// Alerts, the newest first, each leading to its events.

/** @import {Alert, View} from "../types.js" */
import { amended, go, link } from "../address.js";
import { get } from "../api.js";
import { arrange, h } from "../dom.js";
import { Picture } from "../picture.js";
import { listSources, namesOf } from "../sources.js";
import { listen, poll } from "../stream.js";
import { blank, heading, icon, linkButton, named, select } from "../widgets.js";
import { capital, counted, dayAndClock, position } from "../words.js";
import { alertLink, arrived } from "./unseen.js";

const PICTURED = 3;
/** In a storm of alerts, the list is fetched this often. */
const STORM_MS = 500;

const EXAMPLE = `alerts:
  - name: someone fell
    when: verb == "fall"`;

/** @param {Alert} alert */
function row(alert) {
  const { events } = alert;
  const pictured = events.length > PICTURED ? [events[0], events[1], events[events.length - 1]] : events;
  return h("li", { class: "alert" },
    h("span", { class: "emblem bad" }, icon("bell")),
    h("div", { class: "body" },
      h("h2", {}, h("a", { class: "cover", href: alertLink(alert) }, named(alert.rule))),
      h("p", {}, capital(alert.text)),
      h("p", { class: "muted" }, named(alert.source), !alert.time_source && alert.offset !== undefined && ` at ${position(alert.offset)}`,
        " · ", h("time", { datetime: alert.time }, dayAndClock(alert.time)), ` · ${counted(events.length, "event")}`)),
    h("div", { class: "strip" }, pictured.map((id) => new Picture().fetch(id).element)));
}

/** @param {string[]} rules */
function quiet(rules) {
  if (rules.length) return blank("bell", "No alerts yet", `situ has ${counted(rules.length, "rule")}. An alert appears here as soon as there is a match.`);
  return blank("bell", "No rules yet", "Rules go in situ's configuration file, which a reload reads again. This one tells of a fall:", h("pre", {}, EXAMPLE));
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
export async function alerts(params, signal) {
  const [source, rule, before] = ["source", "rule", "before"].map((name) => params.get(name) ?? "");
  /** @type {(turn: AbortSignal) => Promise<{alerts: Alert[], more: boolean}>} */
  const load = (turn) => get(["alerts"], { source, rule, before }, turn);
  const [page, { sources }, { rules }] = await Promise.all([load(signal), listSources(signal), get(["status"], {}, signal)]);

  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();
  const list = h("ol", { class: "panel alerts" });
  const older = linkButton([icon("down"), "Older alerts"], "", "more");
  const none = source || rule || before
    ? blank("bell", "No such alerts", "None fits these filters.", linkButton("Show all alerts", link("alerts")))
    : quiet(rules);

  /** @param {typeof page} latest */
  function draw({ alerts, more }) {
    // An alert from an old recording is new, though its time puts it on a later page.
    const news = arrived.filter((alert) => !before && alert.source === (source || alert.source) && alert.rule === (rule || alert.rule));
    rows = new Map([...news, ...alerts].map((alert) => [alert.id, rows.get(alert.id) ?? row(alert)]));
    arrange(list, [...rows.values()]);
    list.hidden = !rows.size;
    none.hidden = rows.size > 0;
    older.hidden = !more;
    older.href = link("alerts", { source, rule, before: alerts.at(-1)?.id });
  }

  draw(page);
  if (!before) {
    const refresh = poll((turn) => load(turn).then(draw), 60, signal);
    let due = 0;
    listen("alert", () => (due ||= setTimeout(() => ((due = 0), refresh()), STORM_MS)), signal);
  }

  /** @type {(name: string, values: string[], chosen: string) => HTMLElement} */
  const filter = (name, values, chosen) => select(values, chosen, {
    name, "aria-label": capital(name), onchange: ({ target }) => go(amended({ [name]: target.value, before: null })),
  }, `Every ${name}`);
  return {
    title: "Alerts",
    element: h("div", {},
      heading("Alerts", "situ misses some events, so it is not a safety device.",
        filter("source", namesOf(sources), source), filter("rule", [...rules, ...page.alerts.map((alert) => alert.rule)], rule)),
      before && linkButton([icon("up"), "Newest alerts"], link("alerts", { source, rule }), "more"),
      none, list, older),
  };
}
