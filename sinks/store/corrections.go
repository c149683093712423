package store

import (
	"context"
	"database/sql"
	"iter"
)

// Correction is the verb that an operator gave an event.
type Correction struct {
	ID, Verb string
	// Example is JSON, and has all that training needs once the event is gone.
	Example []byte
}

// Correct replaces an event's correction. With no Verb, it removes it.
func (s *Store) Correct(ctx context.Context, c Correction) error {
	var b batch
	if b.add(`DELETE FROM corrections WHERE id = ?`, c.ID); c.Verb != "" {
		b.add(`INSERT INTO corrections VALUES (?, ?, ?)`, c.ID, c.Verb, string(c.Example))
	}
	return s.fail(s.transact(ctx, b.run))
}

// Corrections yields all of them, by id.
func (s *Store) Corrections(ctx context.Context) iter.Seq2[Correction, error] {
	return query(ctx, s, func(rows *sql.Rows, c *Correction) error { return rows.Scan(&c.ID, &c.Verb, &c.Example) },
		`SELECT id, verb, example FROM corrections ORDER BY id`)
}
