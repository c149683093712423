"""Rows that Go benchmarks time."""

from collections.abc import Iterator

from . import inputs
from .timing import Row, benchmark, sizes


def api() -> Iterator[Row]:
    """The routes that search leaves out, on a new store, with offline cameras, their alerts, and the sample clip.
    Each is the median of 40 calls. The limit is a Go server that only reads the request and writes as many bytes."""
    for cameras in sizes(10, 100):
        yield from benchmark("APIOverSources", "-cameras", cameras)


def sinks() -> Iterator[Row]:
    """Copies of real events with their vectors, from 10 cameras, which make three messages each; every tenth has an alert.
    Apache Kafka and the webhook's server run on the same cores. kafka-go's Writer has situ's batches, zstd and acks."""
    counts = ",".join(map(str, sizes(500, 5_000)))
    yield from benchmark("Sinks", "-real", inputs.real_store(), "-events", counts)
