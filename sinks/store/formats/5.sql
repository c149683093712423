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
