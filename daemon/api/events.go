package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"situ/events"
	"situ/sinks/store"
)

var (
	errCursor  = refusal(http.StatusUnprocessableEntity, "expected a cursor from an earlier page")
	errNoEvent = refusal(http.StatusNotFound, "there is no such event; retention may have deleted it")
)

// Event is a record, with what else is known of it.
type Event struct {
	events.Record
	Picture   bool   `json:"picture"`
	Playable  bool   `json:"playable"`
	Corrected string `json:"corrected,omitempty" doc:"The verb that an operator gave it."`
}

// event counts a file as playable only where it has a picture, so that turning those off holds whatever job serves the store.
func (s *service) event(e store.Entry) Event {
	picture := e.Picture && !s.Sources.Hides(e.Source, e.URI)
	return Event{e.Record, picture, picture && isFile(e.URI), e.Corrected}
}

// Identified names an event.
type Identified struct {
	ID string `path:"id"`
}

func (s *service) entry(ctx context.Context, id string) (store.Entry, error) {
	e, err := s.Store.Entry(ctx, id)
	if errors.Is(err, store.ErrAbsent) {
		err = errNoEvent
	}
	return e, err
}

func (s *service) find(ctx context.Context, id string) (Event, error) {
	e, err := s.entry(ctx, id)
	return s.event(e), err
}

func (s *service) getEvent(ctx context.Context, in *Identified) (*body[Event], error) {
	e, err := s.find(ctx, in.ID)
	return &body[Event]{e}, err
}

type eventsQuery struct {
	Source string         `query:"source"`
	States []events.State `query:"state,explode" enum:"active,idle,gap"`
	Period
	Limit  int     `query:"limit" default:"50" minimum:"1" maximum:"500"`
	Order  string  `query:"order" default:"newest" enum:"newest,oldest" doc:"Which come first."`
	Before string  `query:"before" doc:"A page's older."`
	After  string  `query:"after" doc:"A page's newer."`
	Around string  `query:"around" doc:"The id of the event to have in the middle."`
	Second float64 `query:"second" default:"-1" minimum:"-1" doc:"Like around, for the event at this second of the source's latest run."`
}

// EventPage is some events that follow each other.
type EventPage struct {
	Events    []Event `json:"events"`
	Older     string  `json:"older,omitempty"`
	Newer     string  `json:"newer,omitempty"`
	MoreOlder bool    `json:"more_older"`
	MoreNewer bool    `json:"more_newer"`
}

const cursorFormat = "%d.%d.%d"

func cursor(p store.Place) string { return fmt.Sprintf(cursorFormat, p.At, p.Index, p.Row) }

func parseCursor(text string) (p store.Place, err error) {
	if _, err := fmt.Sscanf(text, cursorFormat, &p.At, &p.Index, &p.Row); err != nil || cursor(p) != text {
		return p, errCursor
	}
	return p, nil
}

func (s *service) listEvents(ctx context.Context, in *eventsQuery) (*body[EventPage], error) {
	all := store.Range{Source: in.Source, States: in.States, After: store.First, Before: store.Last}
	if !in.since.IsZero() {
		all.After = store.PlaceAt(in.since)
	}
	if !in.until.IsZero() {
		all.Before = store.PlaceAt(in.until)
	}
	if in.Second >= 0 {
		if err := s.seek(ctx, in); err != nil {
			return nil, err
		}
	}
	entries, err := s.pick(ctx, all, in)
	page := EventPage{Events: []Event{}}
	if err != nil || len(entries) == 0 {
		return &body[EventPage]{page}, err
	}
	newest, oldest := entries[0].Place, entries[len(entries)-1].Place
	older, olderErr := s.Store.Newest(ctx, all.Below(oldest), 1)
	newer, newerErr := s.Store.Oldest(ctx, all.Above(newest), 1)
	page.Older, page.Newer, page.MoreOlder, page.MoreNewer = cursor(oldest), cursor(newest), older != nil, newer != nil
	for _, e := range entries {
		page.Events = append(page.Events, s.event(e))
	}
	if in.Order == "oldest" {
		slices.Reverse(page.Events)
	}
	return &body[EventPage]{page}, errors.Join(olderErr, newerErr)
}

// seek turns a query's Second into its Around.
func (s *service) seek(ctx context.Context, in *eventsQuery) error {
	if in.Source == "" || in.Before+in.After+in.Around != "" {
		return refusal(http.StatusUnprocessableEntity, "second needs a source, and none of before, after and around")
	}
	latest, err := s.Store.Newest(ctx, store.Range{Source: in.Source, After: store.First, Before: store.Last}, 1)
	if len(latest) == 0 {
		return err
	}
	e, err := s.Store.EntryAt(ctx, latest[0], in.Second)
	in.Around = e.ID
	return err
}

// pick returns a page's events, the newest first.
func (s *service) pick(ctx context.Context, all store.Range, in *eventsQuery) ([]store.Entry, error) {
	rising := func(r store.Range, limit int) ([]store.Entry, error) {
		entries, err := s.Store.Oldest(ctx, r, limit)
		slices.Reverse(entries)
		return entries, err
	}
	given := in.Before + in.After + in.Around
	switch given {
	case "":
		if in.Order == "oldest" {
			return rising(all, in.Limit)
		}
		return s.Store.Newest(ctx, all, in.Limit)
	case in.Around:
		middle, err := s.entry(ctx, in.Around)
		if err != nil {
			return nil, err
		}
		newer, newerErr := rising(all.Above(middle.Place), in.Limit/2)
		middle.Place.Row++ // So that it is among the older.
		older, olderErr := s.Store.Newest(ctx, all.Below(middle.Place), in.Limit-len(newer))
		return append(newer, older...), errors.Join(newerErr, olderErr)
	case in.Before, in.After:
		place, err := parseCursor(given)
		if err != nil {
			return nil, err
		} else if in.After != "" {
			return rising(all.Above(place), in.Limit)
		}
		return s.Store.Newest(ctx, all.Below(place), in.Limit)
	}
	return nil, refusal(http.StatusUnprocessableEntity, "expected only one of before, after and around")
}
