package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"situ/events"
	"situ/sinks"
)

// Change is what one step of a source adds to the store. Each part is optional.
type Change struct {
	// Live is the new event, without relations. It replaces an event of the same id, and drops that one's vectors.
	Live *events.Record
	// Sight is Live's.
	Sight Sight
	// Features belong to Live, or to an event that is already stored.
	Features []events.Features
	// Final holds events whose relations are now known. Each replaces its live form, and keeps its vectors.
	Final []events.Record
	// Alerts are those that Live completes.
	Alerts []Alert
	// Publish adds all of them to the outbox.
	Publish bool
	// Position replaces that of its run, and Close removes another's. Both need the run's Claim.
	Position *Position
	Close    Run
	// Taken replaces what is known of its file, unless that is finished.
	Taken *Taken
}

// Commit stores all of a change or none of it. When it returns nil, the change survives a loss of power.
func (s *Store) Commit(ctx context.Context, c Change) error {
	b := batch{publish: c.Publish, now: time.Now().UnixMilli()}
	if err := b.addChange(c); err != nil {
		return s.fail(err)
	}
	return s.fail(s.transact(ctx, b.run))
}

func (b *batch) addChange(c Change) error {
	if c.Live != nil {
		live := *c.Live
		live.Relations = nil
		b.add(`DELETE FROM features WHERE id = ?`, live.ID)
		if err := b.addRecord(sinks.LiveTopic, live); err != nil {
			return err
		}
		b.addSight(live, c.Sight)
	}
	for _, f := range c.Features {
		if err := b.addFeatures(f); err != nil {
			return fmt.Errorf("%s vectors of event %s: %w", f.Model, f.ID, err)
		}
	}
	for _, final := range c.Final {
		if final.Relations == nil {
			final.Relations = []events.Relation{}
		}
		if err := b.addRecord(sinks.EventsTopic, final); err != nil {
			return err
		}
	}
	for _, a := range c.Alerts {
		if err := b.addAlert(a); err != nil {
			return fmt.Errorf("alert %s: %w", a.ID, err)
		}
	}
	if c.Close != (Run{}) {
		b.add(`DELETE FROM positions WHERE source = ? AND run = ?`, c.Close.Source, c.Close.ID)
	}
	if p := c.Position; p != nil {
		b.add(`INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			p.Source, p.ID, p.Kind, p.URI, p.Rev, b.publish, p.Next, b.now, p.State)
	}
	if t := c.Taken; t != nil {
		b.add(`REPLACE INTO files SELECT ?1, ?, ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM files WHERE mark = ?1 AND finished)`,
			t.Mark, t.Starts, t.Finished, t.Run.Source, t.Run.ID, t.Error)
	}
	return nil
}

func (b *batch) addRecord(topic string, r events.Record) error {
	value, err := sinks.EncodeRecord(r)
	if err != nil {
		return fmt.Errorf("event %s: %w", r.ID, err)
	}
	if b.publish {
		b.addMessage(topic, r.Source, value)
	}
	b.add(`INSERT INTO events (id, source, run, idx, start_s, time_ms, final, record, stored_ms, seq, state, at_ms)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, iif(?10, last_insert_rowid(), 0), ?11,
		coalesce(?6, (SELECT at_ms FROM events INDEXED BY events_by_run WHERE source = ?2 AND run = ?3 AND time_ms IS NULL LIMIT 1), ?9))
		ON CONFLICT DO UPDATE SET start_s = excluded.start_s, time_ms = excluded.time_ms, final = excluded.final,
		record = excluded.record, stored_ms = excluded.stored_ms, seq = max(seq, excluded.seq), state = excluded.state, at_ms = excluded.at_ms`,
		r.ID, r.Source, r.Run, r.Index, r.Start, sql.NullInt64{Int64: r.Time.UnixMilli(), Valid: !r.Time.IsZero()},
		r.Relations != nil, string(value), b.now, b.publish, r.State)
	return nil
}

func (b *batch) addFeatures(f events.Features) error {
	if len(f.Vectors) == 0 || len(f.Vectors) != 2*f.Dim*len(f.Spans) {
		return fmt.Errorf("%d bytes are not %d vectors of %d float16 values", len(f.Vectors), len(f.Spans), f.Dim)
	}
	spans, err := json.Marshal(f.Spans)
	if err != nil {
		return err
	}
	b.add(`INSERT OR REPLACE INTO features (id, model, rev, dim, spans, vectors, weights, preprocessing) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		f.ID, f.Model, f.Rev, f.Dim, string(spans), f.Vectors, f.Weights, f.Preprocessing)
	if !b.publish {
		return nil
	}
	value, err := sinks.EncodeFeatures(f)
	b.addMessage(sinks.FeaturesTopic, f.Source, value)
	return err
}

func (b *batch) addMessage(topic, key string, value []byte) {
	b.add(`INSERT INTO depths VALUES (?, 1) ON CONFLICT DO UPDATE SET messages = messages + 1`, key)
	b.add(`INSERT INTO outbox (topic, key, value) VALUES (?, ?, ?)`, topic, key, value)
}
