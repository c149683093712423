package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
	"unique"

	"golang.org/x/sync/semaphore"

	"situ/events/moments"
	"situ/events/verbs"
	"situ/features"
	"situ/sinks/store"
)

const (
	// spare is how many more moments than were asked for are found by their best events, to be ranked as wholes.
	spare = 10
	// A score of even is shown as a half, and its log-odds rise by one for each scoreUnit.
	even, scoreUnit = 0.12, 0.04
	// Moments within sameScene seconds are beside each other.
	repeatCost, sameScene = 0.02, 20
	// More pages than backlog wait for their summaries only after an upgrade.
	backlog   = 4096
	keepEvery = time.Minute
)

// Engine answers queries over a store, which others may be writing. It is safe for concurrent use.
type Engine struct {
	db         *store.Store
	untrained  *moments.Untrained
	dictionary dictionary
	// turn guards index. A query uses all cores, so they take turns.
	turn  *semaphore.Weighted
	index *index
}

// New loads nothing until it is used.
func New(db *store.Store, phrases *features.Phrasebook, vocabulary *verbs.Vocabulary) *Engine {
	return &Engine{db, moments.NewUntrained(phrases), newDictionary(vocabulary), semaphore.NewWeighted(1), newIndex()}
}

// Keep holds the index in memory and up to date, until ctx ends. It leaves a backlog to Summarise, and a failure to the next query.
func (e *Engine) Keep(ctx context.Context) {
	ticker := time.NewTicker(keepEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if _, bare, err := e.db.CountPages(ctx); err == nil && bare < backlog {
			_ = e.current(ctx, func() error { return e.index.sweep(ctx, e.db) })
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// current calls use in its turn, with the index up to date.
func (e *Engine) current(ctx context.Context, use func() error) error {
	if err := e.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.turn.Release(1)
	if err := e.index.refresh(ctx, e.db); err != nil {
		return err
	}
	return use()
}

// Search returns moments that do not overlap, the best first, or none if nothing fits.
func (e *Engine) Search(ctx context.Context, q Query) ([]Hit, error) {
	found, err := e.find(ctx, q, fits, q.limit()+spare)
	if err != nil {
		return nil, err
	}
	return e.hits(ctx, q, found)
}

// find returns up to count moments that score at least floor.
func (e *Engine) find(ctx context.Context, q Query, floor float32, count int) (found []moment, err error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	sentences := e.dictionary.sentences(q.words())
	if len(sentences) > maxParts {
		return nil, refuse("at most %d things can be put in order", maxParts)
	}
	if len(sentences) == 1 && len(q.Verbs)+len(q.Entities)+len(q.Zones) > 0 {
		floor = -1 // What passes such a filter was asked for, and the words only rank it.
	}
	var directions [][]float32
	embedded := make(chan error, 1)
	go func() {
		var err error
		if q.Like == "" {
			directions, err = e.untrained.Directions(sentences...)
		}
		embedded <- err
	}()
	err = e.current(ctx, func() error {
		select {
		case err := <-embedded:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		p, err := e.plan(ctx, q, directions)
		if err != nil {
			return err
		}
		r := e.newRanking(ctx, p, floor)
		found, err = r.best(ctx, r.scan(), count)
		return cmp.Or(r.err(), err)
	})
	grade(found)
	return found, err
}

func (e *Engine) newRanking(ctx context.Context, p *plan, floor float32) *ranking {
	parts := len(p.parts)
	r := &ranking{
		plan: p, shelf: &shelf{ctx: ctx, db: e.db, index: e.index}, taken: map[unique.Handle[store.Run]][][2]int{},
		floor: floor, partFloor: floor - partGrace*float32(min(parts-1, 1)), doubt: doubt, reads: maxReads, opens: maxOpens / parts / parts,
	}
	if x := p.example; x != nil {
		const beside = 2 // Its neighbours show the same thing.
		r.taken[unique.Make(store.Run{Source: x.Source, ID: x.Run})] = [][2]int{{x.Index - beside, x.Index + 1 + beside}}
	}
	return r
}

// best returns up to count moments, in no order.
func (r *ranking) best(ctx context.Context, bounds [][maxParts]float32, count int) (found []moment, err error) {
	for r.begin(bounds); len(found) < count; {
		m, err := r.next(ctx)
		if m == nil || err != nil {
			return found, err
		}
		found = append(found, *m)
	}
	return found, nil
}

// grade gives moments their final scores. Each loses a little for the better ones beside it, so that one scene does not fill the list.
func grade(found []moment) {
	for i, m := range byScore(found) {
		for _, better := range found[:i] {
			if better.run == m.run && max(m.Start-better.End, better.Start-m.End) < sameScene {
				m.Score -= repeatCost
			}
		}
		found[i].Score = 1 / (1 + math.Exp((even-m.Score)/scoreUnit))
	}
}

func byScore(found []moment) []moment {
	slices.SortStableFunc(found, func(a, b moment) int { return cmp.Compare(b.Score, a.Score) })
	return found
}

func (e *Engine) hits(ctx context.Context, q Query, found []moment) ([]Hit, error) {
	hits := []Hit{}
	for _, m := range byScore(found) {
		hit, err := m.hit(ctx, e.db)
		if err != nil {
			return nil, err
		}
		if hit != nil {
			if hits = append(hits, *hit); len(hits) == q.limit() {
				break
			}
		}
	}
	return hits, nil
}
