package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"situ/sinks"
)

// Drain passes the oldest messages to send, and removes those that its receipt lists. It passes as many as
// fit in maxBytes, or one that is larger, and returns their number. On an empty outbox it does not call send.
// Only one Drain runs at a time among all processes, so no message is sent twice or overtaken.
func (s *Store) Drain(ctx context.Context, maxBytes int, send func([]sinks.Message) sinks.Receipt) (int, error) {
	lock, err := s.lock(ctx, "outbox.lock")
	if err != nil {
		return 0, s.fail(err)
	}
	defer lock.Close()
	// What the broker has taken is recorded even at shutdown, or the next run would send it again.
	settle := func() error { return s.fail(s.settle(context.WithoutCancel(ctx))) }
	if err := settle(); err != nil {
		return 0, err
	}

	var messages []sinks.Message
	for m, err := range query(ctx, s, scanMessage, `SELECT seq, topic, key, value FROM outbox ORDER BY seq`) {
		if err != nil {
			return 0, err
		}
		if maxBytes -= len(m.Key) + len(m.Value); maxBytes < 0 && len(messages) > 0 {
			break
		}
		messages = append(messages, m)
	}
	if len(messages) == 0 {
		return 0, nil
	}
	receipt := send(messages)
	s.unsettled.Store(&receipt)
	return len(messages), settle()
}

func scanMessage(rows *sql.Rows, m *sinks.Message) error {
	return rows.Scan(&m.Seq, &m.Topic, &m.Key, &m.Value)
}

// settle records the last receipt. If that fails, as on a full disk, it is kept so that its messages are not sent again.
func (s *Store) settle(ctx context.Context) error {
	receipt := s.unsettled.Load()
	if receipt == nil {
		return nil
	}
	var b batch
	done := receipt.Sent
	for seq, reason := range receipt.Refused {
		b.add(`INSERT INTO refused (seq, time_ns, reason, topic, key, value)
			SELECT seq, ?, ?, topic, key, value FROM outbox WHERE seq = ?`, time.Now().UnixNano(), reason, seq)
		done = append(done, seq)
	}
	list, err := json.Marshal(done)
	if err != nil {
		return err
	}
	const settled = `FROM outbox WHERE seq IN (SELECT value FROM json_each(?))`
	b.add(`UPDATE depths SET messages = messages - gone FROM (SELECT key AS source, count(*) AS gone `+settled+` GROUP BY key)
		WHERE key = source`, string(list))
	b.add(`DELETE FROM depths WHERE messages = 0 AND key IN (SELECT key `+settled+`)`, string(list))
	b.add(`DELETE `+settled, string(list))
	if err := s.transact(ctx, b.run); err != nil {
		return err
	}
	s.unsettled.Store(nil)
	return nil
}

// Bounds returns the Seq of the oldest and the newest message that wait, or zeros. It is cheap.
func (s *Store) Bounds(ctx context.Context) (oldest, newest int64, err error) {
	err = s.readers.QueryRowContext(ctx,
		`SELECT ifnull((SELECT min(seq) FROM outbox), 0), ifnull((SELECT max(seq) FROM outbox), 0)`).Scan(&oldest, &newest)
	return oldest, newest, s.fail(err)
}

// Waiting counts the messages in the outbox.
func (s *Store) Waiting(ctx context.Context) (count int, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT ifnull(sum(messages), 0) FROM depths`).Scan(&count)
	return count, s.fail(err)
}

// Depths counts the messages in the outbox for each source that has any.
func (s *Store) Depths(ctx context.Context) (depths map[string]int, err error) {
	var all []byte
	if err = s.readers.QueryRowContext(ctx, `SELECT json_group_object(key, messages) FROM depths`).Scan(&all); err == nil {
		err = json.Unmarshal(all, &depths)
	}
	return depths, s.fail(err)
}

// Refused counts the messages that were set aside since a time, and gives the last one's reason.
func (s *Store) Refused(ctx context.Context, since time.Time) (count int, reason string, err error) {
	err = s.readers.QueryRowContext(ctx, `WITH recent AS (SELECT seq, reason FROM refused WHERE time_ns >= ?)
		SELECT count(*), ifnull((SELECT reason FROM recent ORDER BY seq DESC LIMIT 1), '') FROM recent`,
		since.UnixNano()).Scan(&count, &reason)
	return count, reason, s.fail(err)
}
