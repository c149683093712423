package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"time"

	"situ/events"
)

// defaultAlerts is how many alerts a filter with no Limit gives.
const defaultAlerts = 100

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
	text = `SELECT alert FROM alerts WHERE time_ms >= ?1 AND (time_ms, id) < (?2, '')`
	if f.Before != "" {
		text = `SELECT alert FROM alerts WHERE time_ms >= ?1 AND
			(time_ms, id) < (SELECT min(time_ms, ?2), iif(time_ms < ?2, id, '') FROM alerts WHERE id = ?3)`
	}
	if f.Source != "" {
		text += ` AND source = ?4`
	}
	if f.Rule != "" {
		text += ` AND rule = ?5`
	}
	return text + ` ORDER BY time_ms DESC, id DESC LIMIT ?6`, []any{since, until, f.Before, f.Source, f.Rule, cmp.Or(max(f.Limit, 0), defaultAlerts)}
}

func scanAlert(rows *sql.Rows, a *events.Alert) error {
	var value sql.RawBytes
	if err := rows.Scan(&value); err != nil {
		return err
	}
	return json.Unmarshal(value, a)
}
