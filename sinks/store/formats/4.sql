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
