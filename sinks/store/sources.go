package store

import (
	"context"
	"database/sql"
	"iter"
)

// Amendment is what has been done to one source through the HTTP API.
type Amendment struct {
	Name string
	// Value is JSON, and may hold credentials.
	Value []byte
}

// Amend replaces a source's amendment. With no Value, it removes it.
func (s *Store) Amend(ctx context.Context, a Amendment) (err error) {
	if a.Value == nil {
		_, err = s.erase(ctx, `DELETE FROM sources WHERE name = ?`, a.Name)
	} else {
		_, err = s.erase(ctx, `INSERT INTO sources VALUES (?, ?) ON CONFLICT DO UPDATE SET amendment = excluded.amendment`, a.Name, string(a.Value))
	}
	return err
}

// Amendments yields all of them, in the order in which they were first made.
func (s *Store) Amendments(ctx context.Context) iter.Seq2[Amendment, error] {
	return query(ctx, s, func(rows *sql.Rows, a *Amendment) error { return rows.Scan(&a.Name, &a.Value) },
		`SELECT name, amendment FROM sources ORDER BY rowid`)
}
