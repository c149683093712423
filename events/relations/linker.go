package relations

import (
	"math"
	"slices"

	"situ/events"
)

// reach is how many events on each side an event is linked to.
const reach = 2

// Memory is how many of a run's last records a new Linker must be given, to go on as the old one would have.
// The older waiting record is linked to a centre two before it, whose window starts two before that.
const Memory = 3 * reach

// Linker gives the records of one run their relations. It is not safe for concurrent use.
type Linker struct {
	model *Model
	// recent holds the last records since a gap. The last of them, at most reach, still wait for a later neighbour.
	recent []events.Record
	// scored holds the relations among them.
	scored map[span]link
}

// span is a pair, by the count of records before its earlier one, and the distance to its later one.
type span struct{ from, distance int }

// link is a relation before it is written into a record.
type link struct {
	fromSSR, toSSR int
	scores         Row
}

// NewLinker returns a linker for one run. The model must not read video.
func NewLinker(m *Model) *Linker { return &Linker{model: m} }

// Add takes the run's next record, and returns copies of those that now have all their relations, in order.
// A gap finishes every record, itself included. After an error the linker is as it was, without r.
func (l *Linker) Add(r events.Record) (finished []events.Record, err error) {
	if r.Relations = []events.Relation{}; r.State == events.Gap {
		return append(l.Flush(), r), nil
	}
	next := Linker{l.model, append(slices.Clone(l.recent), r), map[span]link{}}
	dropped := max(0, len(next.recent)-len(Window{}.SSRs))
	next.recent = next.recent[dropped:]
	for s, known := range l.scored {
		if s.from >= dropped {
			next.scored[span{s.from - dropped, s.distance}] = known
		}
	}
	last := len(next.recent) - 1
	due := []span{{last - 2, 2}, {last - 1, 1}}
	if l.model.Kind != Pairwise {
		due = append(due, span{last - 2, 1}) // Its window is now whole. The first score was in case the run ended.
	}
	if err := next.score(slices.DeleteFunc(due, func(s span) bool { return s.from < 0 })); err != nil {
		return nil, err
	}
	if *l = next; last >= reach {
		finished = append(finished, l.finish(last-reach))
	}
	return finished, nil
}

// Flush returns the waiting records with the relations that they have. Nothing later is linked to them.
// It does not use the model, and a nil Linker has none waiting.
func (l *Linker) Flush() (finished []events.Record) {
	if l == nil {
		return nil
	}
	for i := max(0, len(l.recent)-reach); i < len(l.recent); i++ {
		finished = append(finished, l.finish(i))
	}
	l.recent, l.scored = nil, nil
	return finished
}

func (l *Linker) finish(i int) events.Record {
	r := l.recent[i]
	for _, s := range []span{{i - 2, 2}, {i - 1, 1}, {i, 1}, {i, 2}} {
		if known, ok := l.scored[s]; ok {
			relation := known.scores.Link(l.recent[s.from].ID, l.recent[s.from+s.distance].ID)
			relation.FromSSR, relation.ToSSR = known.fromSSR, known.toSSR
			r.Relations = append(r.Relations, relation)
		}
	}
	return r
}

// unrelated is the answer of a rule, as for a pair with an idle event.
var unrelated = Row{noRel: 1}

// score takes each pair's earlier event as its centre. Its rules correct for cameras: models learn from films,
// where most things that follow are reactions.
func (l *Linker) score(due []span) error {
	var pairs []Pair
	var asked []span
	for _, s := range due {
		from, to, known := l.recent[s.from].SSRs, l.recent[s.from+s.distance].SSRs, link{scores: unrelated}
		if len(from) > 0 && len(to) > 0 {
			known.fromSSR, known.toSSR = choose(from, to)
			// The same sense with nothing shared is one passer-by after another.
			if a, b := from[known.fromSSR], to[known.toSSR]; a.Sense != b.Sense || len(a.Roles)*len(b.Roles) == 0 || overlap(a.Roles, b.Roles) {
				pairs, asked = append(pairs, l.pair(s, a, b)), append(asked, s)
			}
		}
		l.scored[s] = known
	}
	rows, err := l.model.Score(pairs...)
	if err != nil {
		return err
	}
	for i, s := range asked {
		known := l.scored[s]
		known.scores = rows[i]
		if !pairs[i].mayReact() {
			known.scores = outcome(rows[i])
		}
		l.scored[s] = known
	}
	return nil
}

// pair fills the rest of the window with the SSRs that best go with the centre.
func (l *Linker) pair(s span, centre, later events.SSR) Pair {
	p := Pair{&Window{}, Centre + s.distance}
	for _, other := range Others {
		if i := s.from + other - Centre; i >= 0 && i < len(l.recent) && len(l.recent[i].SSRs) > 0 {
			_, best := choose([]events.SSR{centre}, l.recent[i].SSRs)
			p.SSRs[other] = l.recent[i].SSRs[best]
		}
	}
	p.SSRs[Centre], p.SSRs[p.Other] = centre, later
	return p
}

// outcome rules out a reaction, which only an agent has: falling or lying is an outcome.
func outcome(scores Row) (rest Row) {
	scores[reactionTo] = 0
	sum := scores[causes] + scores[enables] + scores[noRel]
	if sum < 1e-300 {
		return Row{causes: 1}
	}
	rest.Add(1/sum, scores)
	return rest
}

// choose returns the most salient two SSRs that share an entity, or else the first of each.
func choose(earlier, later []events.SSR) (from, to int) {
	best := math.MaxInt
	for i, a := range earlier {
		for j, b := range later {
			if i+j < best && overlap(a.Roles, b.Roles) {
				best, from, to = i+j, i, j
			}
		}
	}
	return from, to
}
