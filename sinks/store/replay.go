package store

import (
	"context"
	"database/sql"
	"iter"
	"math"
	"slices"
	"time"

	"situ/events"
	"situ/sinks"
)

// Selection picks events. Its zero value picks all.
type Selection struct {
	// Sources are names. Each also stands for the files under a folder of that name.
	Sources []string
	// From and To bound the events' times, To exclusively. With either, events that have no time are left out.
	From, To time.Time
}

// span is a stretch of a run's indexes.
type span struct {
	Run
	first, last int
}

// Messages yields what was published, or would have been, to some topics for the events selected. Each run's are in order.
func (s *Store) Messages(ctx context.Context, selection Selection, topics []string) iter.Seq2[sinks.Message, error] {
	return func(yield func(sinks.Message, error) bool) {
		for r, err := range s.Selected(ctx, selection) {
			var messages []sinks.Message
			if err == nil {
				messages, err = s.messagesOf(ctx, r, topics)
			}
			if err != nil {
				yield(sinks.Message{}, err)
				return
			}
			for _, m := range messages {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// Selected yields the events of one source after another. A source's runs come by their times, each in order.
func (s *Store) Selected(ctx context.Context, selection Selection) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		spans, err := collect(s.spans(ctx, selection))
		if err != nil {
			yield(events.Record{}, err)
			return
		}
		for _, span := range spans {
			for r, err := range s.Stretch(ctx, span.Run, span.first, span.last+1) {
				if (err != nil || selection.holds(r.Time.Time)) && !yield(r, err) {
					return
				}
			}
		}
	}
}

func (s Selection) holds(t time.Time) bool {
	return !t.Before(s.From) && (s.To.IsZero() || !t.IsZero() && t.Before(s.To))
}

func (s *Store) spans(ctx context.Context, selection Selection) iter.Seq2[span, error] {
	from, where, args := "events", "1", []any{}
	if !selection.From.IsZero() || !selection.To.IsZero() {
		to := int64(math.MaxInt64)
		if !selection.To.IsZero() {
			to = selection.To.UnixMilli()
		}
		from, where, args = "events INDEXED BY events_by_time", "time_ms BETWEEN ? AND ?", []any{selection.From.UnixMilli(), to}
	}
	if len(selection.Sources) > 0 {
		where += " AND (0"
		for _, name := range selection.Sources {
			where += " OR source = ? OR source >= ? AND source < ?"
			args = append(args, name, name+"/", name+"0") // This is events.Under, for the index: "0" follows "/".
		}
		where += ")"
	}
	return query(ctx, s, func(rows *sql.Rows, v *span) error { return rows.Scan(&v.Source, &v.ID, &v.first, &v.last) },
		`SELECT source, run, min(idx), max(idx) FROM `+from+` WHERE `+where+` GROUP BY source, run ORDER BY source, min(time_ms), run`, args...)
}

func (s *Store) messagesOf(ctx context.Context, r events.Record, topics []string) (messages []sinks.Message, err error) {
	add := func(topic string, value []byte, failure error) {
		if messages = append(messages, sinks.Message{Topic: topic, Key: r.Source, Value: value}); failure != nil {
			err = failure
		}
	}
	if slices.Contains(topics, sinks.EventsTopic) && r.Relations != nil {
		value, err := sinks.EncodeRecord(r)
		add(sinks.EventsTopic, value, err)
	}
	if r.Relations = nil; slices.Contains(topics, sinks.LiveTopic) {
		value, err := sinks.EncodeRecord(r)
		add(sinks.LiveTopic, value, err)
	}
	if slices.Contains(topics, sinks.FeaturesTopic) {
		for f, err := range s.Features(ctx, r.ID) {
			if err != nil {
				return nil, err
			}
			value, err := sinks.EncodeFeatures(f)
			add(sinks.FeaturesTopic, value, err)
		}
	}
	return messages, err
}
