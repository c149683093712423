package relations

import (
	"maps"
	"math"
	"slices"

	"situ/events"
)

// reach is how many events on each side an event is linked to.
const reach = 2

// Memory is how many of a run's last records a new Linker must be given, to go on as the old one would have.
const Memory = 2 * reach

// Linker gives the records of one run their relations. It is not safe for concurrent use.
type Linker struct {
	model *Model
	// waiting holds the last records, at most reach, which still lack a later neighbour.
	waiting []events.Record
}

// NewLinker returns a linker for one run.
func NewLinker(m *Model) *Linker { return &Linker{model: m} }

// Add takes the run's next record, and returns copies of those that now have all their relations, in order.
// A gap finishes every record, itself included. After an error the linker is as it was, without r.
func (l *Linker) Add(r events.Record) (finished []events.Record, err error) {
	r.Relations = []events.Relation{}
	if r.State == events.Gap {
		return append(l.Flush(), r), nil
	}
	for i, earlier := range l.waiting {
		relation, err := l.model.relate(earlier, r, len(l.waiting)-i)
		if err != nil {
			return nil, err
		}
		r.Relations = append(r.Relations, relation)
	}
	for i, relation := range r.Relations {
		relation.Scores = maps.Clone(relation.Scores)
		l.waiting[i].Relations = append(l.waiting[i].Relations, relation)
	}
	if l.waiting = append(l.waiting, r); len(l.waiting) > reach {
		finished, l.waiting = []events.Record{l.waiting[0]}, l.waiting[1:]
	}
	return finished, nil
}

// Flush returns the waiting records with the relations that they have. Nothing later is linked to them.
func (l *Linker) Flush() []events.Record {
	finished := l.waiting
	l.waiting = nil
	return finished
}

// relate scores two records that are distance events apart, with the earlier as the centre.
func (m *Model) relate(from, to events.Record, distance int) (events.Relation, error) {
	relation := events.Relation{From: from.ID, To: to.ID, Scores: make(map[events.Label]float64, len(Labels))}
	scores := unrelated
	if len(from.SSRs) > 0 && len(to.SSRs) > 0 {
		relation.FromSSR, relation.ToSSR = choose(from.SSRs, to.SSRs)
		var err error
		if scores, err = m.scoreInStream(Pair{from.SSRs[relation.FromSSR], to.SSRs[relation.ToSSR], distance}); err != nil {
			return relation, err
		}
	}
	relation.Label = Labels[scores.Best()]
	for i, label := range Labels {
		relation.Scores[label] = events.Round(scores[i])
	}
	return relation, nil
}

// unrelated is the answer of a rule, as for a pair with an idle event.
var unrelated = Row{noRel: 1}

// scoreInStream corrects the head for cameras. It learnt from films, where most things that follow are reactions.
func (m *Model) scoreInStream(p Pair) (Row, error) {
	if p.Earlier.Sense == p.Later.Sense && !overlap(p.Earlier.Roles, p.Later.Roles) {
		return unrelated, nil // One passer-by after another.
	}
	scores, err := m.Score(p)
	if err != nil || slices.ContainsFunc(p.Later.Roles, func(r events.Role) bool { return r.Role == "Arg0" }) {
		return scores, err
	}
	// Only an agent reacts: falling or lying is an outcome.
	var rest Row
	rest.Add(1/(1-scores[reactionTo]), scores)
	rest[reactionTo] = 0
	return rest, nil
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
