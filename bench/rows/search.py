"""Commands and routes whose work could grow with the store."""

import random
from collections.abc import Iterator
from dataclasses import replace

from . import inputs
from .timing import Row, benchmark, measure, peer, scratch, situ, sizes

RULES = 'alerts: [{name: fall, when: verb == "fall"}, {name: walk, when: verb == "walk", for: 10s}]'


def over(events: int) -> Iterator[Row]:
    store, size = inputs.filled_store(events), f"{events:,} events"
    # The number keeps the sentence out of situ's cache.
    texts = [f"a person walks past door {random.randrange(10**6)}" for _ in range(4)]
    run = sorted((measure(*situ("search", text, store=store)) for text in texts), key=lambda run: run.seconds)[1]
    reading, query = peer("search.seconds", store, texts)
    name = "PyTorch's text tower and NumPy's exact search"
    yield Row("`search`", size, run, f"reading the vectors, {name}", reading + query)
    for row in benchmark("APIOverEvents", "-filled", store):
        row = replace(row, input=size)
        yield replace(row, beside=f"{name}, in memory", theirs=query) if row.what == "`GET search?text=WORDS`" else row
    (config := scratch() / "situ.yaml").write_text(RULES)
    run = measure(*situ("alerts", "try", "--config", config, store=store))
    yield Row("`alerts try`, two rules", size, run, "reading and parsing them in Python", peer("search.parsing", store))


def search() -> Iterator[Row]:
    """Stores of 100 cameras, made by bench/fill from mixtures of real vectors and records, and already indexed.
    A route's time is the median of 40 calls, at random cameras and times, with no video being read."""
    for events in sizes(4_000, 400_000):
        yield from over(events)


def huge() -> Iterator[Row]:
    """As search, on a store of 22 GB. The peer takes the vectors a part at a time, since all may not fit in memory."""
    yield from over(sizes(4_000, 10_000_000)[-1])
