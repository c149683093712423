package store

import (
	"context"
	"database/sql"
	"errors"

	"situ/events"
)

// ErrAbsent reports that the store has no such thing.
var ErrAbsent = errors.New("not in the store")

// Sight is what is kept of how an event looked. Each part is optional.
type Sight struct {
	// Picture is a JPEG. Without one, Same gives the event the picture of the one before it in its run.
	Picture []byte
	Same    bool
	// Evidence is what a verb can be taught from.
	Evidence []byte
}

// addSight follows the statement that stores the event, and replaces what an earlier reading left.
func (b *batch) addSight(r events.Record, s Sight) {
	switch {
	case s.Picture != nil:
		b.add(`INSERT INTO pictures (jpeg) VALUES (?)`, s.Picture)
		b.add(`UPDATE events SET picture = last_insert_rowid() WHERE id = ?`, r.ID)
	case s.Same:
		b.add(`UPDATE events SET picture = (SELECT picture FROM events WHERE source = ? AND run = ? AND idx = ?) WHERE id = ?`,
			r.Source, r.Run, r.Index-1, r.ID)
	default:
		b.add(`UPDATE events SET picture = NULL WHERE id = ? AND picture IS NOT NULL`, r.ID)
	}
	if s.Evidence != nil {
		b.add(`REPLACE INTO evidence VALUES (?, ?)`, r.ID, s.Evidence)
	} else {
		b.add(`DELETE FROM evidence WHERE id = ?`, r.ID)
	}
}

// Picture returns an event's JPEG, or ErrAbsent.
func (s *Store) Picture(ctx context.Context, id string) ([]byte, error) {
	return s.blob(ctx, `SELECT jpeg FROM events JOIN pictures ON pictures.id = picture WHERE events.id = ?`, id)
}

// Evidence returns that of an event's Sight, or ErrAbsent.
func (s *Store) Evidence(ctx context.Context, id string) ([]byte, error) {
	return s.blob(ctx, `SELECT value FROM evidence WHERE id = ?`, id)
}

func (s *Store) blob(ctx context.Context, text, id string) (value []byte, err error) {
	if err = s.readers.QueryRowContext(ctx, text, id).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		return nil, ErrAbsent
	}
	return value, s.fail(err)
}

// DeletePictures deletes the pictures of each run that is chosen, by its source and its uri, and returns how many events lost theirs.
func (s *Store) DeletePictures(ctx context.Context, chosen func(source, uri string) bool) (total int64, err error) {
	type located struct {
		span
		uri string
	}
	runs, err := collect(query(ctx, s, func(rows *sql.Rows, r *located) error { return rows.Scan(&r.Source, &r.ID, &r.first, &r.last, &r.uri) },
		`SELECT source, run, first, last, (SELECT ifnull(record ->> 'uri', '') FROM events WHERE source = runs.source AND run = runs.run AND idx = last)
		FROM (SELECT source, run, min(idx) AS first, max(idx) AS last FROM events GROUP BY source, run) runs`))
	if err != nil {
		return 0, err
	}
	for _, r := range runs {
		for from := r.first; from <= r.last && chosen(r.Source, r.uri); from += pruneEvents {
			count, err := s.erase(ctx, `UPDATE events SET picture = NULL WHERE source = ? AND run = ? AND idx >= ? AND idx < ? AND picture IS NOT NULL`,
				r.Source, r.ID, from, from+pruneEvents)
			if total += count; err != nil {
				return total, err
			}
		}
	}
	return total, nil
}
