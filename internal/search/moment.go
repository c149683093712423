package search

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"
	"unique"

	"situ/events"
	"situ/events/moments"
	"situ/internal/nn"
	"situ/sinks/store"
)

// moment is a hit whose record has not been read.
type moment struct {
	run store.Run
	// best is the index of its best event, and peak a time in that.
	best int
	peak float64
	// epoch is the wall clock at the run's first frame, by the best event, or zero.
	epoch time.Time
	moments.Moment
}

// nearby is the video about a seed, as far as it goes unbroken, in steps that are scored for one part.
type nearby struct {
	steps []moments.Moment
	// events and times have the index and the wall clock of each step's event.
	events []int
	times  []time.Time
}

func stream(e store.Embedded) (s moments.Stream, err error) {
	if err = json.Unmarshal(e.Spans, &s.Spans); err == nil && len(s.Spans) > 0 {
		values := nn.FromHalves(e.Vectors)
		s.Vectors = slices.Collect(slices.Chunk(values, max(1, len(values)/len(s.Spans))))
	}
	return s, err
}

// around reads a model's vectors for so many events on either side of one. It also returns each vector's event.
func around(ctx context.Context, db *store.Store, run store.Run, model string, seed, reach int) (all moments.Stream, owners []store.Embedded, err error) {
	for e, err := range db.Embeddings(ctx, run, seed-reach, seed+1+reach, model, false) {
		var s moments.Stream
		if err == nil {
			s, err = stream(e)
		}
		if err != nil {
			return all, nil, err
		}
		if len(owners) > 0 && model == videoModel && owners[len(owners)-1].Index != e.Index-1 { // Other models may pass over an event.
			if e.Index > seed {
				break
			}
			all, owners = moments.Stream{}, nil
		}
		all.Vectors, all.Spans = append(all.Vectors, s.Vectors...), append(all.Spans, s.Spans...)
		owners = append(owners, slices.Repeat([]store.Embedded{{Index: e.Index, Time: e.Time}}, len(s.Spans))...)
	}
	return all, owners, nil
}

func (r *ranking) nearby(ctx context.Context, run unique.Handle[store.Run], seed int, p *part) (n nearby, err error) {
	video, owners, err := around(ctx, r.db, run.Value(), videoModel, seed, moments.Context/2)
	n.steps = moments.Steps(video, p.direction)
	var scored *page
	var told [store.PageEvents]float32
	for i, vector := 0, 0; i < len(n.steps); i++ {
		for video.Spans[vector][0] < n.steps[i].Start {
			vector++
		}
		e := owners[vector]
		if page := r.at(run, e.Index); page != nil && page != scored {
			scored, told = page, p.told(page.summary)
		}
		n.steps[i].Score += float64(told[e.Index%store.PageEvents])
		n.events, n.times = append(n.events, e.Index), append(n.times, e.Time)
	}
	return n, err
}

// delimit finds the moment about a series of events, and takes its events. It gives nil if one has just been deleted, or lies just outside the time range.
func (r *ranking) delimit(ctx context.Context, run unique.Handle[store.Run], seeds []int, score float32) (*moment, error) {
	m, last := &moment{run: run.Value()}, len(seeds)-1
	var stretch [2]int
	best, level := math.Inf(-1), 0.0
	for k, seed := range seeds {
		n, err := r.nearby(ctx, run, seed, &r.parts[k])
		peak := moments.Peak(n.steps, func(i int) bool { return n.events[i] == seed && r.holds(n.times[i]) })
		if err != nil || peak < 0 {
			return nil, err
		}
		first, end := moments.Delimit(n.steps, peak, func(i int) bool {
			event := n.events[i]
			return r.holds(n.times[i]) && r.allowed(r.at(run, event)).has(event%store.PageEvents) && !r.isTaken(run, event, event+1) &&
				(k == 0 || event > seeds[k-1]) && (k == last || event < seeds[k+1])
		})
		level = moments.MeanScore(n.steps[first:end])
		if m.Score += (level + float64(score)) / 2 / float64(len(seeds)); n.steps[peak].Score > best {
			m.best, m.peak, best = seed, (n.steps[peak].Start+n.steps[peak].End)/2, n.steps[peak].Score
			if at := n.times[peak]; !at.IsZero() {
				m.epoch = at.Add(-seconds(n.steps[slices.Index(n.events, seed)].Start))
			}
		}
		if k == 0 {
			stretch[0], m.Start = n.events[first], n.steps[first].Start
		}
		stretch[1], m.End = n.events[end-1]+1, n.steps[end-1].End
	}
	err := r.widen(ctx, run, m, &stretch, level)
	r.taken[run] = append(r.taken[run], stretch)
	return m, err
}

// widen takes in the plateau on either side of a moment of one part, however long, by the index's estimates.
func (r *ranking) widen(ctx context.Context, run unique.Handle[store.Run], m *moment, stretch *[2]int, level float64) error {
	if len(r.parts) > 1 {
		return nil
	}
	walk := func(event, by int) func(func(seconds, score float64) bool) {
		return func(yield func(seconds, score float64) bool) {
			for page := r.at(run, event); page != nil; page = r.at(run, event) {
				allowed, scores := r.allowed(page), r.parts[0].estimate(page.summary, 0)
				for ; event >= 0 && event/store.PageEvents == page.number; event += by {
					if i := event % store.PageEvents; !allowed.has(i) || r.isTaken(run, event, event+1) || !yield(2, float64(scores[i])) {
						return
					}
				}
			}
		}
	}
	for side, by := range []int{-1, 1} {
		edge := stretch[side] - side
		// The farthest may have been deleted, or lie just outside the time range.
		for more := moments.Plateau(level, walk(edge+by, by)); more > 0; more = min(more-1, more*15/16) {
			video, owners, err := around(ctx, r.db, m.run, videoModel, edge+by*more, 0)
			if err != nil {
				return err
			}
			if len(owners) > 0 && r.holds(owners[0].Time) {
				stretch[side] += by * more
				m.Start, m.End = min(m.Start, video.Spans[0][0]), max(m.End, video.Spans[len(video.Spans)-1][1])
				break
			}
		}
	}
	return nil
}

func seconds(count float64) time.Duration {
	return time.Duration(math.Round(count*1000)) * time.Millisecond
}

// hit reads a moment's best event. It gives nil if that has just been deleted.
func (m *moment) hit(ctx context.Context, db *store.Store) (*Hit, error) {
	for r, err := range db.Stretch(ctx, m.run, m.best, m.best+1) {
		h := &Hit{Source: r.Source, URI: r.URI, Run: r.Run, Start: events.Round(m.Start), End: events.Round(m.End), Score: events.Round(m.Score), Event: r.ID, Text: r.Text}
		if !m.epoch.IsZero() {
			h.Time.Time = m.epoch.Add(seconds(m.Start))
		}
		return h, err
	}
	return nil, nil
}
