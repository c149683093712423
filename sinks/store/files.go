package store

import (
	"context"
	"database/sql"
	"errors"
)

// Taken is what has become of a file that is to be read only once.
type Taken struct {
	// Mark tells the file from others without opening it.
	Mark string
	// Starts counts the attempts since one made progress.
	Starts int
	// Finished marks a file that was read to its end, or to its Error.
	Finished bool
	Run      Run
	Error    string
}

// Taken returns what is known of a file, which may be nothing.
func (s *Store) Taken(ctx context.Context, mark string) (Taken, error) {
	t := Taken{Mark: mark}
	err := s.readers.QueryRowContext(ctx, `SELECT starts, finished, source, run, error FROM files WHERE mark = ?`, mark).
		Scan(&t.Starts, &t.Finished, &t.Run.Source, &t.Run.ID, &t.Error)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return t, s.fail(err)
}

// Finished reports whether a run has been read to its end: by that name, or by another under a mark that starts with family.
func (s *Store) Finished(ctx context.Context, r Run, family string) (finished bool, err error) {
	err = s.readers.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM files WHERE finished AND error = '' AND run = ?2 AND
		(source = ?1 OR ?3 != '' AND mark > ?3 AND mark < ?3 || '~'))`, r.Source, r.ID, family).Scan(&finished)
	return finished, s.fail(err)
}
