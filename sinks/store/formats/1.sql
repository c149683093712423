CREATE TABLE events (
    id      TEXT PRIMARY KEY,
    source  TEXT NOT NULL,
    run     TEXT NOT NULL,
    idx     INTEGER NOT NULL,
    start_s REAL NOT NULL,
    time_ms INTEGER,          -- Unix time, where known
    final   INTEGER NOT NULL, -- 1 once the record has its relations
    record  TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX events_by_run ON events (source, run, idx);
CREATE INDEX events_by_time ON events (source, time_ms) WHERE time_ms IS NOT NULL;

CREATE TABLE features (
    id      TEXT NOT NULL REFERENCES events ON DELETE CASCADE,
    model   TEXT NOT NULL,
    rev     TEXT NOT NULL,
    dim     INTEGER NOT NULL,
    spans   TEXT NOT NULL, -- JSON
    vectors BLOB NOT NULL, -- little-endian float16
    PRIMARY KEY (id, model)
) STRICT;

CREATE TABLE outbox (
    seq   INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    key   TEXT NOT NULL,
    value BLOB NOT NULL
) STRICT;

-- Rows of the outbox that the broker will never take.
CREATE TABLE refused (
    seq     INTEGER PRIMARY KEY,
    time_ns INTEGER NOT NULL, -- Unix time of the refusal
    reason  TEXT NOT NULL,
    topic   TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   BLOB NOT NULL
) STRICT;
