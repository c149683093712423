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
