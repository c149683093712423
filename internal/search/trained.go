package search

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"situ/decode"
	"situ/events"
	"situ/events/moments"
	"situ/sinks/store"
)

const (
	// A trained model is shown shortlist moments that score over shortlisted, since it may know words that the index does not.
	shortlist, shortlisted = 40, 0
	// leastTrained is the least score of its hits.
	leastTrained = 0.15
)

// SearchWith is Search with a trained model, which places each of the moments that the index puts forward. Such a model
// has not learnt to turn a whole video down, so a hit's score is the geometric mean of the model's and the index's.
func (e *Engine) SearchWith(ctx context.Context, q Query, model *moments.Model) ([]Hit, error) {
	if q.Text == "" || len(e.dictionary.sentences(q.Text)) > 1 {
		return nil, refuse("a trained model places one sentence; search without it for an example, or for things in order")
	}
	found, err := e.find(ctx, q, shortlisted, q.limit()+shortlist)
	if err != nil {
		return nil, err
	}
	var placed []moment
	for _, m := range found {
		streams, err := e.streams(ctx, m, model)
		if err != nil {
			return nil, err
		}
		located, err := model.Locate(q.Text, streams...)
		if err != nil {
			return nil, err
		}
		// The best event is the one that is known to pass the filters.
		if i := slices.IndexFunc(located, func(l moments.Moment) bool { return l.Start <= m.peak && m.peak < l.End }); i >= 0 {
			m.Start, m.End, m.Score = located[i].Start, located[i].End, math.Sqrt(m.Score*located[i].Score)
			if !q.Since.IsZero() {
				m.Start = max(m.Start, q.Since.Sub(m.epoch).Seconds())
			}
			if !q.Until.IsZero() {
				m.End = min(m.End, max(q.Until.Sub(m.epoch).Seconds(), m.peak))
			}
			placed = append(placed, m)
		}
	}
	var apart []moment
	for _, m := range byScore(placed) {
		if m.Score >= leastTrained && !slices.ContainsFunc(apart, func(o moment) bool { return o.run == m.run && o.IoU(m.Moment) > 0 }) {
			apart = append(apart, m)
		}
	}
	return e.hits(ctx, q, apart)
}

// streams reads what a model needs of the video about a moment.
func (e *Engine) streams(ctx context.Context, m moment, model *moments.Model) (all []moments.Stream, err error) {
	for _, source := range model.Sources() {
		if source.Model == "" {
			return nil, refuse("the model reads features of your own (%s), which the store cannot hold", source)
		}
		s, owners, err := around(ctx, e.db, m.run, source.Model, m.best, int(model.Window/decode.WindowLength.Seconds())+1)
		if err != nil {
			return nil, err
		}
		stored := false
		if len(owners) > 0 {
			if stored, err = e.holds(ctx, m.run, owners[0].Index, source); err != nil {
				return nil, err
			}
		}
		if !stored {
			return nil, refuse("the model reads %s, which are not stored for %s; store them with situ run --features, or choose other sources", source, m.run.Source)
		}
		all = append(all, s)
	}
	return all, nil
}

// holds reports whether an event's vectors are of the weights and the layer that a model learnt from.
func (e *Engine) holds(ctx context.Context, run store.Run, index int, want moments.Source) (bool, error) {
	for f, err := range e.db.Features(ctx, events.ID(run.Source, run.ID, index)) {
		if err != nil {
			return false, fmt.Errorf("reading features: %w", err)
		}
		if f.Model == want.Model {
			layer, _, _ := strings.Cut(f.Preprocessing, ";")
			return want.Fits(moments.Source{Model: f.Model, Weights: f.Weights, Layer: layer, Dim: f.Dim}), nil
		}
	}
	return false, nil
}
