package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"time"
)

// PageEvents is how many indexes of a run make a page. The format fixes it.
const PageEvents = 64

// Page is a part of a run, with what search has made of it.
type Page struct {
	Run
	Number int
	// Stamp is new, and higher than any before, after each change to the page's events.
	Stamp int64
	// Summary is nil until one is saved for this Stamp.
	Summary []byte
}

func scanPage(rows *sql.Rows, p *Page) error {
	return rows.Scan(&p.Source, &p.ID, &p.Number, &p.Stamp, &p.Summary)
}

// Pages returns up to limit pages after a stamp, in its order. With bare, they are those that have no summary.
func (s *Store) Pages(ctx context.Context, after int64, limit int, bare bool) ([]Page, error) {
	text := `SELECT source, run, number, stamp, summary FROM pages WHERE stamp > ?`
	if bare {
		text += ` AND summary IS NULL`
	}
	return collect(query(ctx, s, scanPage, text+` ORDER BY stamp LIMIT ?`, after, limit))
}

// Summary returns that of the page of a stamp, or nil.
func (s *Store) Summary(ctx context.Context, stamp int64) (summary []byte, err error) {
	err = s.readers.QueryRowContext(context.WithoutCancel(ctx), `SELECT (SELECT summary FROM pages WHERE stamp = ?)`, stamp).Scan(&summary)
	return summary, s.fail(err)
}

// CountPages counts all pages, and those that have no summary.
func (s *Store) CountPages(ctx context.Context) (all, bare int, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM pages), (SELECT count(*) FROM pages WHERE summary IS NULL)`).Scan(&all, &bare)
	return all, bare, s.fail(err)
}

// Stamps returns those of all pages, in no order.
func (s *Store) Stamps(ctx context.Context) (stamps []int64, err error) {
	var list []byte
	if err = s.readers.QueryRowContext(ctx, `SELECT json_group_array(stamp) FROM pages INDEXED BY sqlite_autoindex_pages_1`).Scan(&list); err == nil {
		err = json.Unmarshal(list, &stamps)
	}
	return stamps, s.fail(err)
}

// SaveSummaries keeps the summary of each page that has not changed since its Stamp.
func (s *Store) SaveSummaries(ctx context.Context, pages []Page) error {
	var b batch
	for _, p := range pages {
		b.add(`UPDATE pages SET summary = ? WHERE stamp = ?`, p.Summary, p.Stamp)
	}
	return s.fail(s.transact(ctx, b.run))
}

// Embedded is an event with one model's vectors, as they are stored.
type Embedded struct {
	Index int
	// Time is zero where it is not known.
	Time time.Time
	// Spans and Vectors are those of events.Features, the first as JSON. Told is the JSON array [ssrs, entities].
	Spans, Vectors, Told sql.RawBytes
}

// Embeddings yields those of a run's events, with indexes from first up to end, that have a model's vectors.
// Each is valid for one turn of the loop, and has its Told only if that is asked for.
func (s *Store) Embeddings(ctx context.Context, r Run, first, end int, model string, told bool) iter.Seq2[Embedded, error] {
	// These are short and many, and the driver would watch the context at each row.
	return query(context.WithoutCancel(ctx), s, func(rows *sql.Rows, e *Embedded) error {
		var at sql.NullInt64
		err := rows.Scan(&e.Index, &at, &e.Spans, &e.Vectors, &e.Told)
		if at.Valid {
			e.Time = time.UnixMilli(at.Int64)
		}
		return err
	}, `SELECT idx, time_ms, spans, vectors, iif(?, json_extract(record, '$.ssrs', '$.entities'), NULL) FROM events JOIN features USING (id)
		WHERE source = ? AND run = ? AND idx >= ? AND idx < ? AND model = ? ORDER BY idx`, told, r.Source, r.ID, first, end, model)
}

// Vectors lends to use a model's vectors for each of some events that has them, with its place among the ids.
func (s *Store) Vectors(ctx context.Context, ids []string, model string, use func(int, []byte)) error {
	list, err := json.Marshal(ids)
	if err != nil {
		return err
	}
	for _, err := range query(context.WithoutCancel(ctx), s, func(rows *sql.Rows, place *int) error {
		var vectors sql.RawBytes
		err := rows.Scan(place, &vectors)
		if err == nil {
			use(*place, vectors)
		}
		return err
	}, `SELECT key, vectors FROM json_each(?) CROSS JOIN features ON features.id = value AND model = ?`, string(list), model) {
		if err != nil {
			return err
		}
	}
	return nil
}
