package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"situ/events"
	"situ/sinks/store"
)

const (
	// maxParts is how many sentences a query may put in order.
	maxParts = 4
	// An example's picture counts exampleWeight times its cosine, less exampleLevel. Its record counts for exampleTold.
	exampleWeight, exampleLevel, exampleTold = 0.4, 0.62, 0.04
)

// part is a sentence or an example. An event's score is its picture times the direction, plus what its record adds.
type part struct {
	direction []float32
	probe     *probe
	concepts  []concept
	offset    float32
}

// told returns what their records add to the scores of a page's events.
func (p *part) told(s summary) (scores [store.PageEvents]float32) {
	base := p.offset
	for _, c := range p.concepts {
		base -= untold * c.weight
		events := s.having(c.terms)
		if c.denied {
			events = ^events
		}
		for _, i := range events.all() {
			scores[i] += c.weight
		}
	}
	for i := range scores {
		scores[i] += base
	}
	return scores
}

// estimate returns the scores of a page's events, each raised by so many of its standard errors.
func (p *part) estimate(s summary, errors float32) [store.PageEvents]float32 {
	scores := p.told(s)
	s.estimate(&scores, p.probe, errors)
	return scores
}

// plan is a query as the index answers it.
type plan struct {
	parts []part
	// sources is nil for all.
	sources map[string]bool
	// An event needs a term of each of the filters.
	filters      [][]term
	since, until time.Time
	// example is left out of the hits.
	example *events.Record
}

// concerns reports whether a page is of the right source and time. It needs no summary.
func (p *plan) concerns(page *page) bool {
	if p.timed() {
		if from, to := p.seconds(); page.from > to || page.to < from {
			return false
		}
	}
	return p.sources == nil || p.sources[page.run.Value().Source]
}

// allowed returns the events of a page that pass the filters, those of time to the second.
func (p *plan) allowed(page *page) set {
	if page == nil || !p.concerns(page) {
		return 0
	}
	allowed := page.present()
	for _, terms := range p.filters {
		allowed &= page.having(terms)
	}
	if allowed != 0 && p.timed() {
		allowed &= page.during(p.seconds())
	}
	return allowed
}

// seconds returns the first and the last Unix second of the time range.
func (p *plan) seconds() (from, to int64) {
	if p.until.IsZero() {
		return p.since.Unix(), math.MaxInt64 - 1
	}
	return p.since.Unix(), p.until.Add(-time.Millisecond).Unix()
}

func (p *plan) timed() bool { return !p.since.IsZero() || !p.until.IsZero() }

func (p *plan) holds(t time.Time) bool {
	return !p.timed() || !t.IsZero() && !t.Before(p.since) && (p.until.IsZero() || t.Before(p.until))
}

func refuse(format string, args ...any) error { return queryError(fmt.Sprintf(format, args...)) }

type queryError string

func (e queryError) Error() string      { return string(e) }
func (queryError) Is(target error) bool { return target == ErrQuery }

// Check finds the faults that need no store.
func (q Query) Check() error {
	switch {
	case q.Text != "" && q.Like != "":
		return refuse("give words or an example event, not both")
	case len(q.Text) > MaxText:
		return refuse("the text has %d bytes, and the limit is %d", len(q.Text), MaxText)
	case !utf8.ValidString(q.Text):
		return refuse("the text is not UTF-8")
	case q.Like == "" && len(split(q.words())) == 0:
		return refuse(`say in words what to find, such as "someone falls"`)
	case q.Limit < 0 || q.Limit > MaxLimit:
		return refuse("the limit must be from 1 to %d", MaxLimit)
	case max(len(q.Verbs), len(q.Entities), len(q.Zones)) > maxValues || len(q.Sources) > maxSources:
		return refuse("a query may name %d sources, and %d verbs, entities or zones", maxSources, maxValues)
	case !q.Until.IsZero() && !q.Since.Before(q.Until):
		return refuse("the time range ends before it starts")
	}
	return nil
}

// plan takes the directions of the query's sentences.
func (e *Engine) plan(ctx context.Context, q Query, directions [][]float32) (p *plan, err error) {
	p = &plan{since: q.Since, until: q.Until}
	if p.sources, err = e.sources(q.Sources); err != nil {
		return nil, err
	}
	if p.timed() && !slices.ContainsFunc(e.index.pages, func(each page) bool { return p.concerns(&each) }) {
		return nil, refuse("the store has no video from that time; a time range leaves out files that have no date")
	}
	if p.filters, err = e.filters(q); err != nil {
		return nil, err
	}
	if q.Like != "" {
		return p, e.planExample(ctx, p, q.Like)
	}
	for i, sentence := range e.dictionary.sentences(q.words()) {
		concepts := e.dictionary.concepts(sentence, func(t term) bool { return e.index.terms[t] })
		p.parts = append(p.parts, part{direction: directions[i], probe: newProbe(directions[i]), concepts: concepts})
	}
	return p, nil
}

func (e *Engine) planExample(ctx context.Context, p *plan, id string) error {
	record, err := e.db.Entry(ctx, id)
	if errors.Is(err, store.ErrAbsent) {
		return refuse("the store has no event %q", id)
	} else if err != nil {
		return err
	}
	p.example = &record.Record
	for stored, err := range e.db.Embeddings(ctx, store.Run{Source: record.Source, ID: record.Run}, record.Index, record.Index+1, videoModel, false) {
		if err != nil {
			return err
		}
		like := part{direction: pictureOf(stored.Vectors), offset: -exampleWeight * exampleLevel}
		blas.Sscal(dim, exampleWeight, like.direction, 1)
		like.probe = newProbe(like.direction)
		if len(record.SSRs) > 0 {
			like.concepts = []concept{{terms: []term{newTerm(verbTerm, plain(record.SSRs[0].Verb))}, weight: exampleTold}}
		}
		p.parts = append(p.parts, like)
	}
	if p.parts == nil {
		return refuse("event %q has no video", id)
	}
	return nil
}

// sources finds those of some names, each of which also stands for the names that it leads as a folder, or ends as a path.
func (e *Engine) sources(names []string) (found map[string]bool, err error) {
	if len(names) > 0 {
		found = map[string]bool{}
	}
	for _, name := range names {
		known := false
		for source := range e.index.sources {
			if source == name || events.Under(source, strings.TrimSuffix(name, "/")) || !e.index.sources[name] && strings.HasSuffix(name, "/"+source) {
				found[source], known = true, true
			}
		}
		if !known {
			return nil, refuse("the store has no video from a source named %q; hits show their sources' names", name)
		}
	}
	return found, nil
}

// filters binds verbs and entities to the zones, so that it is they who are in one.
func (e *Engine) filters(q Query) (filters [][]term, err error) {
	var zones []string
	var inZones []term
	for _, zone := range q.Zones {
		if zones, inZones = append(zones, plain(zone)), append(inZones, newTerm(zoneTerm, plain(zone))); !e.index.terms[inZones[len(inZones)-1]] {
			return nil, refuse("nothing stored was seen in a zone named %q", zone)
		}
	}
	for _, f := range []struct {
		kind   string
		values []string
	}{{verbTerm, q.Verbs}, {classTerm, q.Entities}} {
		var terms []term
		for _, value := range f.values {
			names := e.dictionary.names(f.kind, split(value))
			if name := plain(value); name != "vehicle" && slices.Contains(names, name) || names == nil && e.index.terms[newTerm(f.kind, name)] {
				names = []string{name}
			}
			if names == nil {
				return nil, refuse("situ knows no %s %q; put it in the text, and not in a filter", f.kind, value)
			}
			for _, name := range names {
				if zones == nil {
					terms = append(terms, newTerm(f.kind, name))
				}
				for _, zone := range zones {
					terms = append(terms, newTerm(f.kind, name, zone))
				}
			}
		}
		if terms = slices.DeleteFunc(terms, func(t term) bool { return !e.index.terms[t] }); len(f.values) > 0 {
			filters = append(filters, terms)
		}
	}
	if zones != nil {
		filters = append(filters, inZones)
	}
	return filters, nil
}
