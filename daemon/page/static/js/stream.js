// The page's one connection to the event stream, and the polling of what that does not carry.

import { Failure, url } from "./api.js";

const RETRY_MS = 2000;
/** A poll that takes longer has failed. */
const PATIENCE_MS = 15000;

const messages = new EventTarget();

/**
 * Listens until the signal aborts. Nothing is replayed, so `open` means that messages may have been missed.
 * @param {"live" | "final" | "alert" | "open"} kind
 * @param {(data: any) => unknown} listener
 * @param {AbortSignal} signal
 */
export function listen(kind, listener, signal) {
  messages.addEventListener(kind, (message) => listener(/** @type {CustomEvent} */ (message).detail), { signal });
}

/**
 * Keeps the stream open while the page is visible. Browsers allow six connections to a server, so hidden tabs must hold none.
 * @param {AbortSignal} signal
 */
export function connect(signal) {
  /** @type {EventSource | undefined} */
  let stream;
  let retry = 0;
  const renew = () => {
    clearTimeout(retry);
    stream?.close();
    if (signal.aborted || document.hidden) return;
    stream = new EventSource(url(["stream"]));
    for (const kind of ["live", "final", "alert", "open"]) {
      stream.addEventListener(kind, ({ data }) => messages.dispatchEvent(new CustomEvent(kind, { detail: data && JSON.parse(data) })));
    }
    // A browser gives up for good on an error status, such as a proxy's while situ restarts.
    stream.onerror = () => {
      stream?.close();
      retry = setTimeout(renew, RETRY_MS);
    };
  };
  document.addEventListener("visibilitychange", renew, { signal });
  addEventListener("online", renew, { signal });
  signal.addEventListener("abort", renew);
  renew();
}

/**
 * Runs a task at intervals, and when the stream opens, but never twice at once. A task that fails just waits for its next turn.
 * @param {(signal: AbortSignal) => Promise<unknown>} task
 * @param {number} seconds
 * @param {AbortSignal} signal
 * @returns {() => Promise<void>} Runs it now.
 */
export function poll(task, seconds, signal) {
  let timer = 0;
  let turn = new AbortController();
  const run = async () => {
    clearTimeout(timer);
    turn.abort();
    const mine = (turn = new AbortController());
    const overdue = setTimeout(() => mine.abort(new Failure(0, "situ does not answer")), PATIENCE_MS);
    try {
      await task(mine.signal);
    } catch (error) {
      if (!(error instanceof Failure) && !mine.signal.aborted) reportError(error);
    }
    clearTimeout(overdue);
    if (mine === turn && !signal.aborted) timer = setTimeout(run, seconds * 1000);
  };
  listen("open", run, signal);
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    turn.abort();
  });
  if (!signal.aborted) timer = setTimeout(run, seconds * 1000);
  return run;
}
