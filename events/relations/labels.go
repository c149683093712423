package relations

import (
	"slices"

	"situ/events"
	"situ/internal/nn"
)

const (
	causes = iota
	enables
	reactionTo
	noRel
)

// Labels gives the order of a Row.
var Labels = [...]events.Label{causes: events.Causes, enables: events.Enables, reactionTo: events.ReactionTo, noRel: events.NoRel}

// Row holds a number for each of Labels.
type Row [len(Labels)]float64

// Add adds weight times other to r.
func (r *Row) Add(weight float64, other Row) {
	for i, v := range other {
		r[i] += weight * v
	}
}

// Softmax turns logits into scores that sum to 1.
func (r Row) Softmax() Row { return Row(nn.Shares(r[:])) }

// Best returns the index of the highest number.
func (r Row) Best() int { return slices.Index(r[:], slices.Max(r[:])) }

// Link gives the row as a relation between two records' first SSRs.
func (r Row) Link(from, to string) events.Relation {
	link := events.Relation{From: from, To: to, Label: Labels[r.Best()], Scores: make(map[events.Label]float64, len(Labels))}
	for i, label := range Labels {
		link.Scores[label] = events.Round(r[i])
	}
	return link
}

// RowOf widens a network's output.
func RowOf(values []float32) (r Row) {
	for i := range r {
		r[i] = float64(values[i])
	}
	return r
}
