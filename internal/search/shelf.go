package search

import (
	"context"
	"sync/atomic"
	"unique"

	"situ/sinks/store"
)

// blank is the summary of no events.
var blank = make(summary, headBytes)

// shelf gives one query the index's pages, and reads those that are left in the store. It is safe for concurrent use.
type shelf struct {
	ctx   context.Context
	db    *store.Store
	index *index
	// last is the page that was read last, since the same one is often wanted many times over.
	last    atomic.Pointer[page]
	failure atomic.Pointer[error]
}

// page returns the one at a place, with its summary. If that cannot be read it is blank, and err says why.
func (s *shelf) page(place int) *page {
	listed := &s.index.pages[place]
	if listed.summary != nil {
		return listed
	}
	if last := s.last.Load(); last != nil && last.stamp == listed.stamp {
		return last
	}
	p := *listed
	err := s.ctx.Err()
	if err == nil {
		p.summary, err = s.db.Summary(s.ctx, p.stamp)
	}
	if err == nil && !p.sound() {
		p.summary, err = summarise(s.ctx, s.db, store.Page{Run: p.run.Value(), Number: p.number})
	}
	if err != nil {
		p.summary = blank
		s.failure.Store(&err)
	}
	s.last.Store(&p)
	return &p
}

// at returns the page that has a run's event, or nil.
func (s *shelf) at(run unique.Handle[store.Run], event int) *page {
	if place, ok := s.index.places[pageKey{run, event / store.PageEvents}]; ok && event >= 0 {
		return s.page(place)
	}
	return nil
}

func (s *shelf) err() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
