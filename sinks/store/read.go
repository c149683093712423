package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"

	"situ/events"
)

// Records yields every stored event, ordered by source, run and index.
// One that still waits for its neighbours has nil Relations.
func (s *Store) Records(ctx context.Context) iter.Seq2[events.Record, error] {
	return query(ctx, s, scanRecord, `SELECT record FROM events ORDER BY source, run, idx`)
}

// Stretch yields a run's events with indexes from first up to, but not including, end. It reads them a page
// at a time, so that a slow caller does not keep the write-ahead log from being reused.
func (s *Store) Stretch(ctx context.Context, r Run, first, end int) iter.Seq2[events.Record, error] {
	const page = 256
	return func(yield func(events.Record, error) bool) {
		for from := first; from < end; from += page {
			records, err := collect(query(ctx, s, scanRecord, `SELECT record FROM events
				WHERE source = ? AND run = ? AND idx >= ? AND idx < ? ORDER BY idx`, r.Source, r.ID, from, min(from+page, end)))
			if err != nil {
				yield(events.Record{}, err)
				return
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Finals counts a run's events of one rev, before an index, that have their relations.
func (s *Store) Finals(ctx context.Context, r Run, rev string, end int) (count int, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT count(*) FROM events WHERE source = ? AND run = ? AND idx < ? AND final AND record ->> 'rev' = ?`,
		r.Source, r.ID, end, rev).Scan(&count)
	return count, s.fail(err)
}

func scanRecord(rows *sql.Rows, r *events.Record) error {
	var value sql.RawBytes
	if err := rows.Scan(&value); err != nil {
		return err
	}
	return json.Unmarshal(value, r)
}

func collect[T any](rows iter.Seq2[T, error]) (all []T, err error) {
	for v, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// Features yields one event's vectors, ordered by model.
func (s *Store) Features(ctx context.Context, id string) iter.Seq2[events.Features, error] {
	return query(ctx, s, func(rows *sql.Rows, f *events.Features) error {
		var spans sql.RawBytes
		f.Schema, f.ID = events.FeaturesSchema, id
		if err := rows.Scan(&f.Rev, &f.Source, &f.Model, &f.Dim, &spans, &f.Vectors, &f.Weights, &f.Preprocessing); err != nil {
			return err
		}
		return json.Unmarshal(spans, &f.Spans)
	}, `SELECT rev, source, model, dim, spans, vectors, weights, preprocessing
		FROM features JOIN events USING (id) WHERE id = ? ORDER BY model`, id)
}

// query yields rows one at a time, from one snapshot. An error is the last thing that it yields.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, text string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		rows, err := s.readers.QueryContext(ctx, text, args...)
		if err != nil {
			yield(none, s.fail(err))
			return
		}
		defer rows.Close()
		for rows.Next() {
			var v T
			if err := scan(rows, &v); !yield(v, s.fail(err)) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(none, s.fail(err))
		}
	}
}
