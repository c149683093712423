// The API's shapes, and the contract of a view. Only type checkers load this file.

/**
 * @typedef {{role: string, name?: string, text: string, entity?: string}} Role
 * @typedef {{verb: string, sense: string, score: number, roles: Role[]}} SSR
 * @typedef {{id: string, class: string, text: string, box: number[], score: number, zones: string[]}} Entity
 * @typedef {{from: string, to: string, label: string, scores: Record<string, number>}} Relation
 * @typedef {{run: string, start: number, end: number, time?: string}} Span
 * @typedef {Span & {
 *   id: string, source: string, index: number, time_source?: string, state: string, reason?: string, quality?: string,
 *   text: string, ssrs: SSR[], entities: Entity[], relations?: Relation[], models?: Record<string, string>,
 *   picture: boolean, playable: boolean, corrected?: string,
 * }} Event
 * @typedef {{events: Event[], older?: string, newer?: string, more_older: boolean, more_newer: boolean}} EventPage
 * @typedef {{name: string, corners: number[][]}} Zone
 * @typedef {{
 *   name: string, uri: string, kind: string, origin: string, state: string, error?: string,
 *   pictures: boolean, playable: boolean, zones: Zone[], latest?: Event, latest_picture?: string,
 * }} Source
 * @typedef {Span & {source: string, score: number, event: string, text: string, playable: boolean}} Hit
 * @typedef {{id: string, rule: string, source: string, time: string, time_source?: string, offset?: number, text: string, events: string[]}} Alert
 * @typedef {{
 *   version: string, token: boolean, protocols: string[], folders: string[], rules: string[],
 *   health: {status: string, problems: string[]},
 * }} Status
 * @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query
 */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {HTMLElement} element
 * @property {() => void} [shown] Runs once the element is in the document.
 * @property {(params: URLSearchParams) => boolean} [update] Takes another address of the same view in place, or declines.
 */

export {};
