package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"situ/events"
)

// Place is where an event stands among all others: by its time or, with none, by when its run was first stored.
type Place struct{ At, Index, Row int64 }

// No event stands before First, or after Last.
var (
	First = Place{At: math.MinInt64}
	Last  = Place{At: math.MaxInt64}
)

// PlaceAt lies after the events that are earlier than a time, and before all others.
func PlaceAt(t time.Time) Place { return Place{At: t.UnixMilli(), Index: -1} }

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.At, q.At), cmp.Compare(p.Index, q.Index), cmp.Compare(p.Row, q.Row))
}

// Entry is a stored event.
type Entry struct {
	events.Record
	Place   Place
	Picture bool
	// Corrected is the verb that an operator gave it, if any.
	Corrected string
}

// Range picks the events that lie strictly between two places.
type Range struct {
	// Source and States are optional.
	Source        string
	States        []events.State
	After, Before Place
}

// Above returns the part of a range that is after a place.
func (r Range) Above(p Place) Range {
	r.After = slices.MaxFunc([]Place{r.After, p}, Place.compare)
	return r
}

// Below returns the part of a range that is before a place.
func (r Range) Below(p Place) Range {
	r.Before = slices.MinFunc([]Place{r.Before, p}, Place.compare)
	return r
}

const entryColumns = `record, at_ms, idx, rowid, picture IS NOT NULL, ifnull((SELECT verb FROM corrections WHERE id = events.id), '')`

func scanEntry(rows *sql.Rows, e *Entry) error {
	var value sql.RawBytes
	if err := rows.Scan(&value, &e.Place.At, &e.Place.Index, &e.Place.Row, &e.Picture, &e.Corrected); err != nil {
		return err
	}
	return json.Unmarshal(value, &e.Record)
}

// Entry returns one event, or ErrAbsent.
func (s *Store) Entry(ctx context.Context, id string) (Entry, error) {
	for e, err := range query(ctx, s, scanEntry, `SELECT `+entryColumns+` FROM events WHERE id = ?`, id) {
		return e, err
	}
	return Entry{}, ErrAbsent
}

// EntryAt returns the event of last's run that holds a second, or the nearest one. It looks no further than last.
func (s *Store) EntryAt(ctx context.Context, last Entry, second float64) (found Entry, failure error) {
	found = last
	sort.Search(last.Index, func(index int) bool {
		for e, err := range query(ctx, s, scanEntry, `SELECT `+entryColumns+` FROM events WHERE source = ? AND run = ? AND idx >= ? ORDER BY idx LIMIT 1`,
			last.Source, last.Run, index) {
			if failure = cmp.Or(failure, err); e.End <= second {
				return false
			}
			found = e
		}
		return true
	})
	return found, failure
}

// Oldest returns up to limit events from the start of a range, the oldest first.
func (s *Store) Oldest(ctx context.Context, r Range, limit int) ([]Entry, error) {
	text, args := r.query("ASC", limit)
	return collect(query(ctx, s, scanEntry, text, args...))
}

// Newest returns up to limit events from the end of a range, the newest first.
func (s *Store) Newest(ctx context.Context, r Range, limit int) ([]Entry, error) {
	text, args := r.query("DESC", limit)
	return collect(query(ctx, s, scanEntry, text, args...))
}

// query merges a walk along the index for each state, so that it reads no more rows than it gives.
func (r Range) query(direction string, limit int) (text string, args []any) {
	args = []any{r.Source, r.After.At, r.After.Index, r.After.Row, r.Before.At, r.Before.Index, r.Before.Row, limit}
	from := `events INDEXED BY events_in_order WHERE`
	if r.Source != "" {
		from = `events INDEXED BY events_of_source WHERE source = ?1 AND`
	}
	var walks []string
	for _, state := range []events.State{events.Active, events.Idle, events.Gap} {
		if len(r.States) == 0 || slices.Contains(r.States, state) {
			walks = append(walks, fmt.Sprintf(`SELECT at_ms, idx, rowid AS number FROM %s state = '%s'
				AND (at_ms, idx, rowid) > (?2, ?3, ?4) AND (at_ms, idx, rowid) < (?5, ?6, ?7)`, from, state))
		}
	}
	return fmt.Sprintf(`SELECT %s FROM events WHERE rowid IN (SELECT number FROM (%s ORDER BY 1 %[3]s, 2 %[3]s, 3 %[3]s LIMIT ?8))
		ORDER BY 2 %[3]s, 3 %[3]s, 4 %[3]s`, entryColumns, strings.Join(walks, " UNION ALL "), direction), args
}

// SourceAfter returns the first name, after the one given, that has events; or "".
func (s *Store) SourceAfter(ctx context.Context, name string) (next string, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT ifnull(min(source), '') FROM events WHERE source > ?`, name).Scan(&next)
	return next, s.fail(err)
}
