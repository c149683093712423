-- The search index. A page is 64 events of a run. Any change to them gives it a new stamp, and drops its summary.
CREATE TABLE pages (
    stamp   INTEGER PRIMARY KEY AUTOINCREMENT,
    source  TEXT NOT NULL,
    run     TEXT NOT NULL,
    number  INTEGER NOT NULL,
    summary BLOB,
    UNIQUE (source, run, number)
) STRICT;
CREATE INDEX pages_to_summarise ON pages (stamp) WHERE summary IS NULL;
INSERT INTO pages (source, run, number) SELECT DISTINCT source, run, idx / 64 FROM events;

CREATE TRIGGER page_gains AFTER INSERT ON features WHEN new.weights = '' BEGIN
    DELETE FROM pages WHERE (source, run, number) = (SELECT source, run, idx / 64 FROM events WHERE id = new.id);
    INSERT INTO pages (source, run, number) SELECT source, run, idx / 64 FROM events WHERE id = new.id;
END;

CREATE TRIGGER page_loses AFTER DELETE ON events BEGIN
    DELETE FROM pages WHERE source = old.source AND run = old.run AND number = old.idx / 64;
    INSERT INTO pages (source, run, number) SELECT source, run, idx / 64 FROM events
    WHERE source = old.source AND run = old.run AND idx BETWEEN old.idx / 64 * 64 AND old.idx / 64 * 64 + 63 LIMIT 1;
END;

-- Events that look alike share a picture, which goes with the last of them.
CREATE TABLE pictures (
    id   INTEGER PRIMARY KEY,
    jpeg BLOB NOT NULL
) STRICT;

ALTER TABLE events ADD state TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD at_ms INTEGER NOT NULL DEFAULT 0; -- time_ms, or else when its run was first stored
ALTER TABLE events ADD picture INTEGER;
UPDATE events SET state = record ->> 'state', at_ms = ifnull(time_ms, first) FROM (
    SELECT source AS name, run AS file, min(stored_ms) AS first FROM events GROUP BY source, run
) WHERE source = name AND run = file;
CREATE INDEX events_in_order ON events (state, at_ms, idx);
CREATE INDEX events_of_source ON events (source, state, at_ms, idx);
CREATE INDEX events_by_picture ON events (picture) WHERE picture IS NOT NULL;

CREATE TRIGGER picture_deleted AFTER DELETE ON events WHEN old.picture IS NOT NULL BEGIN
    DELETE FROM pictures WHERE id = old.picture AND NOT EXISTS (SELECT 1 FROM events WHERE picture = old.picture);
END;
CREATE TRIGGER picture_replaced AFTER UPDATE OF picture ON events WHEN old.picture IS NOT NULL BEGIN
    DELETE FROM pictures WHERE id = old.picture AND NOT EXISTS (SELECT 1 FROM events WHERE picture = old.picture);
END;

-- What verbs can be taught from, for each active event.
CREATE TABLE evidence (
    id    TEXT PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    value BLOB NOT NULL
) STRICT;

-- The verbs that operators have given events. They outlast the events.
CREATE TABLE corrections (
    id      TEXT PRIMARY KEY,
    verb    TEXT NOT NULL,
    example TEXT NOT NULL -- JSON
) STRICT;

-- The sources that have been added or changed through the HTTP API.
CREATE TABLE sources (
    name      TEXT PRIMARY KEY,
    amendment TEXT NOT NULL -- JSON, with any credentials
) STRICT;

CREATE TABLE alerts (
    id        TEXT PRIMARY KEY,
    source    TEXT NOT NULL,
    rule      TEXT NOT NULL,
    time_ms   INTEGER NOT NULL, -- Unix time of the match
    event     TEXT NOT NULL,    -- the last of its events, with which retention deletes it
    stored_ms INTEGER NOT NULL,
    alert     TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX alerts_by_time ON alerts (time_ms, id);
CREATE INDEX alerts_by_source ON alerts (source, time_ms, id);
CREATE INDEX alerts_by_rule ON alerts (rule, time_ms, id);
CREATE INDEX alerts_by_both ON alerts (source, rule, time_ms, id);
CREATE INDEX alerts_by_age ON alerts (stored_ms);

-- The webhooks' outbox. A row stays once it is done, so that a file that is read again tells nobody twice.
CREATE TABLE deliveries (
    seq      INTEGER PRIMARY KEY,
    alert    TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    webhook  TEXT NOT NULL,              -- its name, or '' for Kafka's outbox
    done     INTEGER NOT NULL,
    refusals INTEGER NOT NULL DEFAULT 0, -- how often the webhook has objected to this alert
    failure  TEXT NOT NULL DEFAULT '',   -- why the last attempt failed
    UNIQUE (alert, webhook)
) STRICT;
CREATE INDEX deliveries_due ON deliveries (webhook, refusals, seq) WHERE NOT done;
