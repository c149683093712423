package store

import (
	"context"
	"database/sql"
	"errors"
)

// batch holds a change's statements, so that encoding is done before the write lock is taken.
type batch struct {
	publish    bool
	now        int64
	statements []statement
}

type statement struct {
	query string
	args  []any
}

func (b *batch) add(query string, args ...any) {
	b.statements = append(b.statements, statement{query, args})
}

func (b *batch) run(tx *sql.Tx) error {
	for _, st := range b.statements {
		if _, err := tx.Exec(st.query, st.args...); err != nil {
			return err
		}
	}
	return nil
}

// transact runs write in a transaction, which is on disk when it returns nil.
func (s *Store) transact(ctx context.Context, write func(*sql.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once begun it runs to its end, so that the result says whether it was committed.
	tx, err := s.writer.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := write(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// change runs one statement as a transaction, and returns how many rows it changed.
func (s *Store) change(ctx context.Context, text string, args ...any) (count int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		count, err = affected(tx, text, args)
		return err
	})
	return count, s.fail(err)
}

// erase is change for what must not linger in the file's free pages.
func (s *Store) erase(ctx context.Context, text string, args ...any) (count int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec(`PRAGMA secure_delete = ON`); err != nil {
			return err
		}
		count, err = affected(tx, text, args)
		_, restoreErr := tx.Exec(`PRAGMA secure_delete = OFF`)
		return errors.Join(err, restoreErr)
	})
	return count, s.fail(err)
}

func affected(tx *sql.Tx, text string, args []any) (int64, error) {
	result, err := tx.Exec(text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
