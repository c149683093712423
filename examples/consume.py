"""Prints each of situ's events, or their vectors, once, however often Kafka delivers them.

pip install kafka-python numpy zstandard
python consume.py HOST:PORT FILE.db [situ.events | situ.features]
"""

import base64
import contextlib
import json
import sqlite3
import sys
from typing import Any

import numpy as np
from kafka import KafkaConsumer


def show(event: dict[str, Any]) -> None:
    if "vectors" not in event:
        print(f"{event['source']} {event['start']:.1f} {event['state']}: {event['text']}", flush=True)
        return
    vectors = np.frombuffer(base64.b64decode(event["vectors"]), "<f2").reshape(-1, event["dim"])
    for (start, end), vector in zip(event["spans"], vectors, strict=True):
        print(event["source"], event["model"], start, end, vector[:3].tolist(), flush=True)


def consume(broker: str, file: str, topic: str = "situ.events") -> None:
    db = sqlite3.connect(file)
    db.execute("CREATE TABLE IF NOT EXISTS seen (id TEXT, model TEXT, rev TEXT, PRIMARY KEY (id, model))")
    consumer = KafkaConsumer(
        topic,
        bootstrap_servers=broker,
        group_id=f"example-python-{topic}",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
    )
    with contextlib.closing(consumer):
        for message in consumer:
            event = json.loads(message.value)
            with db:  # What is written in this transaction happens exactly once.
                written = db.execute(
                    "INSERT INTO seen VALUES (?, ?, ?)"
                    " ON CONFLICT (id, model) DO UPDATE SET rev = excluded.rev WHERE rev != excluded.rev",
                    (event["id"], event.get("model", ""), event["rev"]),
                )
                if written.rowcount:  # It is new, or has a new rev.
                    show(event)
            consumer.commit()  # Only now: a crash before this line has the message delivered again.


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        consume(*sys.argv[1:])
