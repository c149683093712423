// Runs in the page, on seeded days of a camera. Gives the faults that it finds.
async () => {
  const { fold } = await import("./js/timeline/rows.js");
  const { Timeline } = await import("./js/timeline/timeline.js");
  const faults = [];

  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  /** Stretches of each state, in runs that end with a gap, as a camera's do. */
  function* day(count, runs) {
    let [run, index, start, clock, state] = [0, 0, 0, Date.UTC(2027, 0, 2), "active"];
    for (let i = 0; i < count; i++) {
      const seconds = state === "gap" ? 1 + random(60) : 2;
      yield {
        id: `${run}:${index}`, source: "hall", run: String(run), index, start, end: start + seconds, time: new Date(clock).toISOString(),
        state, reason: state === "gap" ? ["offline", "shed"][random(2)] : undefined, text: "", ssrs: [], entities: [], models: {},
      };
      [index, start, clock] = [index + 1, start + seconds, clock + seconds * 1000];
      if (runs && state === "gap" && !random(4)) [run, index, start] = [run + 1, 0, 0];
      if (!random(4)) state = ["active", "idle", "gap"][random(3)];
    }
  }

  // The idle stretches that are inferred are those that the idle events would have made, and no second is lost.
  const told = (rows) => JSON.stringify(rows.map(({ kind, span, seconds }) => [kind, span.time, seconds]));
  for (let trial = 0; trial < 200; trial++) {
    const events = [...day(1 + random(120), true)];
    const fetched = events.filter((event, i) => event.state !== "idle" || i === 0 || i === events.length - 1);
    const rows = fold(fetched, false);
    if (told(rows) !== told(fold(events, false))) faults.push(`trial ${trial} folds to ${told(rows)}`);
    const lost = events.reduce((sum, { start, end }) => sum + end - start, 0) - rows.reduce((sum, { seconds }) => sum + seconds, 0);
    if (lost) faults.push(`trial ${trial} loses ${lost} s`);
  }

  // An alert marks the folded stretch in which it came, whose events the page never read.
  const { raisedIn } = await import("./js/timeline/raised.js");
  const [early, quiet, late] = [0, 9, 20].map((index) => ({
    id: String(index), run: "r", index, state: "active", start: 2 * index, end: 2 * index + 2, time: new Date(index * 2000).toISOString(),
  }));
  const marks = fold([early, late], false).map((row) => raisedIn([{ rule: "nobody", time: quiet.time, events: [quiet.id] }], row)?.rule);
  if (String(marks) !== ",nobody,") faults.push(`the marks are ${marks}`);

  // A timeline that follows a camera keeps the latest rows, and no more.
  const [first, ...rest] = day(1000, false);
  const source = { name: "hall", kind: "camera", origin: "api", pictures: false, zones: [] };
  const view = new Timeline(source, { rows: fold([first], false), older: false, newer: false }, { unfolded: false, alerts: [] });
  if (!rest.every((event) => view.add(event))) faults.push("an event was taken for one that comes after missed ones");
  const shown = view.element.querySelectorAll(".row").length;
  if (shown !== 60 || !view.page.older || view.page.rows.at(-1).last !== rest.at(-1)) faults.push(`${shown} rows after 1,000 events`);
  if (view.add({ ...rest.at(-1), id: "later", index: 1005 })) faults.push("missed events went unnoticed");
  return faults;
}
