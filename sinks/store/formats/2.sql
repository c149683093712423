ALTER TABLE events ADD stored_ms INTEGER NOT NULL DEFAULT 0; -- Unix time of its last commit
ALTER TABLE events ADD seq INTEGER NOT NULL DEFAULT 0;       -- its last row of the outbox, or 0
UPDATE events SET stored_ms = unixepoch() * 1000, seq = ifnull((SELECT max(seq) FROM outbox), 0);
CREATE INDEX events_by_age ON events (stored_ms, seq, final);

ALTER TABLE features ADD weights TEXT NOT NULL DEFAULT '';
ALTER TABLE features ADD preprocessing TEXT NOT NULL DEFAULT '';

-- How many rows of the outbox each source has.
CREATE TABLE depths (
    key      TEXT PRIMARY KEY,
    messages INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO depths SELECT key, count(*) FROM outbox GROUP BY key;

-- Where each run that may be continued has got to.
CREATE TABLE positions (
    source    TEXT NOT NULL,
    run       TEXT NOT NULL,
    kind      TEXT NOT NULL,    -- file, job, pipe or camera
    uri       TEXT NOT NULL,
    rev       TEXT NOT NULL,
    published INTEGER NOT NULL, -- 1 if its events went to the outbox
    next      INTEGER NOT NULL, -- the next event's index
    stored_ms INTEGER NOT NULL,
    state     BLOB,             -- a file's bookmark and tracks, or a camera's clock
    PRIMARY KEY (source, run)
) STRICT;

-- The files that watched folders and cluster jobs have taken.
CREATE TABLE files (
    mark     TEXT PRIMARY KEY,
    starts   INTEGER NOT NULL DEFAULT 0, -- since it last made progress
    finished INTEGER NOT NULL DEFAULT 0,
    source   TEXT NOT NULL DEFAULT '',
    run      TEXT NOT NULL DEFAULT '',
    error    TEXT NOT NULL DEFAULT ''
) STRICT, WITHOUT ROWID;
CREATE INDEX files_by_run ON files (run);
