package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"situ/events/relations"
	"situ/internal/train/loop"
	"situ/internal/train/vidsitu"
)

// View is one telling of the same events.
type View string

// The views, in the order of reports.
const (
	Annotated View = "annotated"
	Plain     View = "plain"
	Predicted View = "predicted"
)

// Outcome is a model's answer for a pair.
type Outcome struct {
	Film   string
	Label  int
	Scores relations.Row
}

// Outcomes holds the answers for each view that the clips have.
type Outcomes map[View][]Outcome

// Main is the view that a model would have been trained on.
func (o Outcomes) Main() View {
	if o[Predicted] != nil {
		return Predicted
	}
	return Annotated
}

// Evaluate answers the pairs that the official evaluation scores.
func Evaluate(ctx context.Context, m *relations.Model, clips []Clip, o loop.Observer) (Outcomes, error) {
	var pairs []relations.Pair
	var views []View
	var asked []Outcome
	for i, scored := range vidsitu.Scored(Annotations(clips)) {
		c := &clips[i]
		for view, w := range map[View]*relations.Window{Annotated: &c.Window, Plain: plain(c.Window), Predicted: c.Predicted} {
			for other, label := range c.Labels {
				if w != nil && scored[other] {
					pairs, views = append(pairs, relations.Pair{Window: w, Other: other}), append(views, view)
					asked = append(asked, Outcome{Film: c.Film, Label: slices.Index(relations.Labels[:], label)})
				}
			}
		}
	}
	rows, err := Score(ctx, m, pairs, o.Begin("scoring"))
	outcomes := Outcomes{}
	for i, row := range rows {
		asked[i].Scores = row
		outcomes[views[i]] = append(outcomes[views[i]], asked[i])
	}
	return outcomes, err
}

// Score scores many pairs, a part at a time so that it can be stopped.
func Score(ctx context.Context, m *relations.Model, pairs []relations.Pair, progress func(float64)) (rows []relations.Row, err error) {
	defer progress(1)
	for part := range slices.Chunk(pairs, 256) {
		more, err := m.Score(part...)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		rows = append(rows, more...)
		progress(float64(len(rows)) / float64(len(pairs)))
	}
	return rows, nil
}

// Confusion counts, for each true label, how often each was predicted.
type Confusion [len(relations.Labels)]relations.Row

// Confuse counts the outcomes.
func Confuse(outcomes []Outcome) (c Confusion) {
	for _, o := range outcomes {
		c[o.Label][o.Scores.Best()]++
	}
	return c
}

// Macro is the mean recall of the labels that occur, in per cent.
func (c Confusion) Macro() float64 {
	var recalls []float64
	for label, row := range c {
		if sum := floats.Sum(row[:]); sum > 0 {
			recalls = append(recalls, 100*row[label]/sum)
		}
	}
	return stat.Mean(recalls, nil)
}

// Top1 is the share of all pairs that are right, in per cent.
func (c Confusion) Top1() float64 {
	right, all := 0.0, c.Predictions()
	for label, row := range c {
		right += row[label]
	}
	return 100 * right / floats.Sum(all[:])
}

// Predictions counts the answers.
func (c Confusion) Predictions() (sums relations.Row) {
	for _, row := range c {
		sums.Add(1, row)
	}
	return sums
}

// ErrCollapsed says that a model gives nearly every pair one answer.
var ErrCollapsed = errors.New("the run failed: its model collapsed to one class")

// Collapse returns ErrCollapsed if one answer was given for 98% of the pairs, and is wrong for some.
func (c Confusion) Collapse() error {
	answers := c.Predictions()
	if share := slices.Max(answers[:]) / floats.Sum(answers[:]); share >= 0.98 && c.Top1() < 98 {
		return fmt.Errorf("%w, answering %s for %.0f%% of pairs; try another --rate, or more --epochs", ErrCollapsed, relations.Labels[answers.Best()], 100*share)
	}
	return nil
}

// Interval is a 95% interval for the macro accuracy on other films like these. It draws films, and not pairs.
func Interval(outcomes []Outcome) (low, high float64) {
	byFilm := map[string][]Outcome{}
	for _, o := range outcomes {
		byFilm[o.Film] = append(byFilm[o.Film], o)
	}
	var films []Confusion
	for _, film := range slices.Sorted(maps.Keys(byFilm)) {
		films = append(films, Confuse(byFilm[film]))
	}
	random, macros := rand.New(rand.NewPCG(0, 0)), make([]float64, 1000)
	for i := range macros {
		var drawn Confusion
		for range films {
			for label, row := range films[random.IntN(len(films))] {
				drawn[label].Add(1, row)
			}
		}
		macros[i] = drawn.Macro()
	}
	slices.Sort(macros)
	return stat.Quantile(0.025, stat.Empirical, macros, nil), stat.Quantile(0.975, stat.Empirical, macros, nil)
}

// CalibrationError is how far the top score is from the chance that it is right, in points: the mean over ten bins
// of that score, with the labels weighted equally.
func CalibrationError(outcomes []Outcome) float64 {
	c := Confuse(outcomes)
	var gaps [10]float64
	var total float64
	for _, o := range outcomes {
		top, weight := slices.Max(o.Scores[:]), 1/floats.Sum(c[o.Label][:])
		bin := min(int(top*float64(len(gaps))), len(gaps)-1)
		if gaps[bin] += weight * top; o.Scores.Best() == o.Label {
			gaps[bin] -= weight
		}
		total += weight
	}
	return 100 * floats.Norm(gaps[:], 1) / math.Max(total, 1)
}
