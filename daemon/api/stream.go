package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"situ/events"
	"situ/sinks/store"
)

// heartbeat keeps proxies from closing a quiet stream, and finds out clients that have gone.
const heartbeat = 15 * time.Second

// LiveEvent is an event as it ends.
type LiveEvent Event

// FinalEvent is an event with its relations.
type FinalEvent Event

type streamQuery struct {
	Source string `query:"source"`
}

type feedKey struct{}

func (s *service) registerStream(a huma.API, op huma.Operation) {
	// The listener joins before the headers are sent, so that it can be refused, and misses nothing that follows them.
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		messages, leave, err := s.Feed.listen(ctx.Query("source"))
		if err != nil {
			_ = huma.WriteErr(a, ctx, http.StatusTooManyRequests, err.Error())
			return
		}
		defer leave()
		ctx.SetHeader("X-Accel-Buffering", "no") // For nginx.
		next(huma.WithValue(ctx, feedKey{}, messages))
	})
	sse.Register(a, op, map[string]any{"live": LiveEvent{}, "final": FinalEvent{}, "alert": events.Alert{}}, s.stream)
}

func (s *service) stream(ctx context.Context, _ *streamQuery, send sse.Sender) {
	messages, _ := ctx.Value(feedKey{}).(<-chan any)
	ticker, admitted := time.NewTicker(heartbeat), s.keys()
	defer ticker.Stop()
	for err := send(sse.Message{Retry: 1000}); err == nil && s.keys() == admitted; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			err = send.Comment("alive")
		case message, open := <-messages:
			if !open || s.keys() != admitted {
				return
			}
			err = send.Data(s.dress(ctx, message))
		}
	}
}

// dress makes a feed's records into events.
func (s *service) dress(ctx context.Context, message any) any {
	stored := func(record events.Record) Event {
		e, err := s.Store.Entry(ctx, record.ID)
		if err != nil { // Retention has been quicker than the client.
			e = store.Entry{Record: record}
		}
		e.Relations = record.Relations
		return s.event(e)
	}
	switch m := message.(type) {
	case liveRecord:
		m.Relations = nil
		return LiveEvent(stored(events.Record(m)))
	case finalRecord:
		m.Relations = list(m.Relations)
		return FinalEvent(stored(events.Record(m)))
	}
	return message
}
