package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"situ/events"
	"situ/sinks"
)

// Deliver passes the next alert that waits for a webhook to post, and records the outcome. It reports whether there was one.
// Only one runs at a time for a webhook among all processes, so no alert is posted twice.
func (s *Store) Deliver(ctx context.Context, webhook string, post func(events.Alert) sinks.Attempt) (found bool, err error) {
	lock, err := s.lock(ctx, fmt.Sprintf("webhook-%.8x.lock", sha256.Sum256([]byte(webhook))))
	if err != nil {
		return false, s.fail(err)
	}
	defer lock.Close()
	var seq int64
	var value []byte
	var alert events.Alert
	err = s.readers.QueryRowContext(ctx, `SELECT seq, alerts.alert FROM deliveries JOIN alerts ON alerts.id = deliveries.alert
		WHERE webhook = ? AND NOT done ORDER BY refusals, seq LIMIT 1`, webhook).Scan(&seq, &value)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err == nil {
		err = json.Unmarshal(value, &alert)
	}
	if err != nil {
		return false, s.fail(err)
	}
	var b batch
	switch attempt := post(alert); {
	case attempt.Failure == nil:
		b.add(`UPDATE deliveries SET done = 1, failure = '' WHERE seq = ?`, seq)
	case ctx.Err() == nil:
		b.add(`UPDATE deliveries SET failure = ?1, refusals = refusals + ?2 WHERE seq = ?3 AND (?2 OR failure != ?1)`,
			attempt.Failure.Error(), attempt.Objected, seq)
	}
	// What the webhook has taken is recorded even at shutdown, or the next run would post it again.
	return true, s.fail(s.transact(context.WithoutCancel(ctx), b.run))
}

// Backlogs describes what waits for each webhook that has any.
func (s *Store) Backlogs(ctx context.Context) (backlogs map[string]sinks.Backlog, err error) {
	var all []byte
	err = s.readers.QueryRowContext(ctx, `SELECT json_group_object(webhook, json_object('Alerts', alerts, 'Failure',
		(SELECT failure FROM deliveries WHERE webhook = waiting.webhook AND NOT done ORDER BY refusals, seq LIMIT 1)))
		FROM (SELECT webhook, count(*) AS alerts FROM deliveries INDEXED BY deliveries_due WHERE NOT done GROUP BY webhook) waiting`).Scan(&all)
	if err == nil {
		err = json.Unmarshal(all, &backlogs)
	}
	return backlogs, s.fail(err)
}
