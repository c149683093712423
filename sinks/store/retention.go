package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"situ/config"
)

const (
	// pruneEvents and vacuumPages bound one transaction, and so how long it holds up commits.
	pruneEvents, vacuumPages = 256, 128
	// pruneAlerts is how many of the oldest alerts are looked at together.
	pruneAlerts = 1024
	// Up to spareBytes of free pages are kept in the file, since the outbox would soon ask for them again.
	spareBytes = 4 << 20
)

// ResumeEvents is how many of an unfinished file's last events retention spares.
const ResumeEvents = 16

// Prune deletes the oldest events until the limits hold, and returns how many. It spares each that has
// a message in the outbox, or still lacks its relations. Then it gives free space back to the disk.
func (s *Store) Prune(ctx context.Context, limits config.Retention) (deleted int64, err error) {
	for {
		space, err := s.Space(ctx)
		if err != nil {
			return deleted, err
		}
		var before time.Time
		bytes := int64(math.MaxInt64)
		if excess := space.Used - limits.MaxSize; limits.MaxSize > 0 && excess > 0 {
			before, bytes = time.Unix(1<<40, 0), excess/2+1 // Rows take more room than their values do.
		} else if limits.MaxAge > 0 {
			before = time.Now().Add(-limits.MaxAge)
		}
		count, err := s.deleteOldest(ctx, before, bytes)
		if err != nil {
			return deleted, err
		}
		if deleted += count; count == 0 {
			return deleted, s.shrink(ctx, min(spareBytes, cmp.Or(limits.MaxSize, math.MaxInt64)/10))
		}
	}
}

// deleteOldest deletes some of what was stored before a time, and stops at the event that makes up the bytes.
func (s *Store) deleteOldest(ctx context.Context, before time.Time, bytes int64) (deleted int64, err error) {
	if before.IsZero() {
		return 0, nil
	}
	// Rows are sought outside the transaction, since a long backlog makes for a long search.
	removable := fmt.Sprintf(`final AND stored_ms < ?1 AND seq < ifnull((SELECT min(seq) FROM outbox), 1 << 62) AND NOT EXISTS (
		SELECT 1 FROM positions p WHERE p.source = events.source AND p.run = events.run AND kind IN ('file', 'job') AND idx >= next - %d)`, ResumeEvents)
	var rows string
	err = s.readers.QueryRowContext(ctx, `WITH oldest AS (
		SELECT rowid AS number, stored_ms, octet_length(record) + (SELECT total(length(vectors)) FROM features WHERE id = events.id)
			+ (SELECT total(length(value)) FROM evidence WHERE id = events.id) + (SELECT total(length(jpeg)) FROM pictures WHERE id = picture) AS size
		FROM events WHERE `+removable+` ORDER BY stored_ms LIMIT ?2
	), summed AS (SELECT number, sum(size) OVER (ORDER BY stored_ms, number) - size AS older FROM oldest)
	SELECT json_group_array(number) FROM summed WHERE older < ?3`, before.UnixMilli(), pruneEvents, bytes).Scan(&rows)
	if err != nil || rows == "[]" {
		return 0, s.fail(err)
	}
	return s.change(ctx, `DELETE FROM events NOT INDEXED WHERE `+removable+` AND rowid IN (SELECT value FROM json_each(?2))`, before.UnixMilli(), rows)
}

// PruneAlerts deletes the alerts whose last events have gone, except those that wait for a webhook.
func (s *Store) PruneAlerts(ctx context.Context) error {
	const settled = `NOT EXISTS (SELECT 1 FROM deliveries WHERE deliveries.alert = alerts.id AND NOT done)`
	for {
		var ids string
		err := s.readers.QueryRowContext(ctx, `SELECT json_group_array(id) FROM
			(SELECT id, event FROM alerts WHERE `+settled+` ORDER BY stored_ms LIMIT ?) oldest
			WHERE NOT EXISTS (SELECT 1 FROM events WHERE events.id = oldest.event)`, pruneAlerts).Scan(&ids)
		if err != nil || ids == "[]" {
			return s.fail(err)
		}
		var b batch
		b.add(`DELETE FROM alerts WHERE id IN (SELECT value FROM json_each(?)) AND `+settled, ids)
		if err := s.transact(ctx, b.run); err != nil {
			return s.fail(err)
		}
	}
}

// GiveUp stops waiting for webhooks to take the alerts that were stored before a time, and whose last events have gone.
// It returns how many deliveries that ends.
func (s *Store) GiveUp(ctx context.Context, before time.Time) (count int64, err error) {
	var stale string
	err = s.readers.QueryRowContext(ctx, `SELECT json_group_array(seq) FROM deliveries INDEXED BY deliveries_due JOIN alerts ON alerts.id = deliveries.alert
		WHERE NOT done AND stored_ms < ? AND NOT EXISTS (SELECT 1 FROM events WHERE events.id = alerts.event)`, before.UnixMilli()).Scan(&stale)
	if err != nil || stale == "[]" {
		return 0, s.fail(err)
	}
	return s.change(ctx, `DELETE FROM deliveries WHERE NOT done AND seq IN (SELECT value FROM json_each(?))`, stale)
}

// shrink leaves so many bytes of free pages in the file. It waits for a backlog to drain first, unless the disk is full.
func (s *Store) shrink(ctx context.Context, keep int64) error {
	for last := int64(-1); ; {
		space, err := s.Space(ctx)
		if err != nil || space.spare == last || space.spare <= keep && !space.Full {
			return err
		}
		if oldest, newest, err := s.Bounds(ctx); err != nil || newest-oldest > 10_000 && !space.Full {
			return err
		}
		began := time.Now()
		if last, err = space.spare, s.vacuum(ctx); err != nil {
			return s.fail(err)
		}
		time.Sleep(time.Since(began)) // Another process's writer only polls for the lock.
	}
}

func (s *Store) vacuum(ctx context.Context) error {
	// Each row of the result is one page given back, so all must be read.
	rows, err := s.writer.QueryContext(ctx, fmt.Sprintf("PRAGMA incremental_vacuum(%d)", vacuumPages))
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more; {
		more = rows.Next()
	}
	if err = rows.Err(); err == nil {
		_, err = s.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	return err
}
