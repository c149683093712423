package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"time"

	"situ/events"
	"situ/sinks"
)

// defaultAlerts is how many alerts a filter with no Limit gives.
const defaultAlerts = 100

// Alert is an alert with the names of the webhooks that are to have it.
type Alert struct {
	events.Alert
	Webhooks []string
}

// addAlert gives an alert that is already stored only to those who have not had it.
func (b *batch) addAlert(a Alert) error {
	value, err := sinks.EncodeAlert(a.Alert)
	if err != nil {
		return err
	}
	b.add(`INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET stored_ms = excluded.stored_ms`,
		a.ID, a.Source, a.Rule, a.Time.UnixMilli(), a.Events[len(a.Events)-1], b.now, string(value))
	const deliver = `INSERT OR IGNORE INTO deliveries (alert, webhook, done) VALUES (?, ?, ?)`
	for _, webhook := range a.Webhooks {
		b.add(deliver, a.ID, webhook, false)
	}
	if b.publish {
		// Each statement follows only if the one before has changed a row.
		b.add(deliver, a.ID, "", true)
		b.add(`INSERT INTO outbox (topic, key, value) SELECT ?, source, CAST(alert AS BLOB) FROM alerts WHERE id = ? AND changes()`, sinks.AlertsTopic, a.ID)
		b.add(`INSERT INTO depths SELECT ?, 1 WHERE changes() ON CONFLICT DO UPDATE SET messages = messages + 1`, a.Source)
	}
	return nil
}

// HasAlert reports whether an alert is stored.
func (s *Store) HasAlert(ctx context.Context, id string) (has bool, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM alerts WHERE id = ?)`, id).Scan(&has)
	return has, s.fail(err)
}

// AlertFilter picks alerts. Each part is optional.
type AlertFilter struct {
	Source, Rule string
	// Since and Until bound the alerts' times, Until exclusively.
	Since, Until time.Time
	// Before is the id of the last alert of the page before. One that is not stored gives nothing.
	Before string
	Limit  int
}

// Alerts returns a page of alerts, the newest first. It is never nil.
func (s *Store) Alerts(ctx context.Context, f AlertFilter) ([]events.Alert, error) {
	text, args := f.query()
	page, err := collect(query(ctx, s, scanAlert, text, args...))
	return append([]events.Alert{}, page...), err
}

func (f AlertFilter) query() (text string, args []any) {
	since, until := int64(math.MinInt64), int64(math.MaxInt64)
	if !f.Since.IsZero() {
		since = f.Since.UnixMilli()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMilli()
	}
	// The page and Until make one upper bound, so that the index is entered there.
	index, where := "alerts_by_time", `time_ms >= ?1 AND (time_ms, id) < (?2, '')`
	if f.Before != "" {
		where = `time_ms >= ?1 AND (time_ms, id) < (SELECT min(time_ms, ?2), iif(time_ms < ?2, id, '') FROM alerts WHERE id = ?3)`
	}
	switch {
	case f.Source != "" && f.Rule != "":
		index, where = "alerts_by_both", where+` AND source = ?4 AND rule = ?5`
	case f.Source != "":
		index, where = "alerts_by_source", where+` AND source = ?4`
	case f.Rule != "":
		index, where = "alerts_by_rule", where+` AND rule = ?5`
	}
	return `SELECT alert FROM alerts INDEXED BY ` + index + ` WHERE ` + where + ` ORDER BY time_ms DESC, id DESC LIMIT ?6`,
		[]any{since, until, f.Before, f.Source, f.Rule, cmp.Or(max(f.Limit, 0), defaultAlerts)}
}

func scanAlert(rows *sql.Rows, a *events.Alert) error {
	var value sql.RawBytes
	if err := rows.Scan(&value); err != nil {
		return err
	}
	return json.Unmarshal(value, a)
}
