package grounding

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"situ/events/moments"
)

const (
	// BaselineFolds is how many parts a set is dealt into, where the baseline has no other to be fitted on.
	BaselineFolds = 5
	// baselineSteps is how finely its windows cut a video.
	baselineSteps = 32
)

// Baseline scores answers that ignore the query and the pictures: the same five windows, as shares of each video.
// They are fitted on train. If that has no videos, each fifth of the set is answered from the other four.
func Baseline(s, train Set) Scores {
	folds := 1
	if len(train.Videos) == 0 {
		folds = BaselineFolds
	}
	var outcomes [][]outcome
	for fold := range folds {
		asked, rest := s.Deal(fold, folds)
		windows := usualWindows(slices.Concat(train.Videos, rest.Videos))
		for _, v := range asked.Videos {
			var judged []outcome
			for _, q := range v.Queries {
				judged = append(judged, judge(Query{Moment: v.share(q)}, windows))
			}
			outcomes = append(outcomes, judged)
		}
	}
	return summarise("baseline", outcomes)
}

func (v Video) share(q Query) moments.Moment {
	return moments.Moment{Start: q.Start / v.Duration, End: q.End / v.Duration}
}

// usualWindows takes in turn the window that adds the most hits at IoU 0.5 and 0.7. Of equals it takes the longest.
func usualWindows(videos []Video) (chosen []moments.Moment) {
	var windows []moments.Moment
	for length := baselineSteps; length > 0; length-- {
		for start := range baselineSteps - length + 1 {
			windows = append(windows, moments.Moment{Start: float64(start) / baselineSteps, End: float64(start+length) / baselineSteps})
		}
	}
	type goal struct {
		moments.Moment
		threshold float64
	}
	var open []goal
	for _, v := range videos {
		for _, q := range v.Queries {
			open = append(open, goal{v.share(q), 0.5}, goal{v.share(q), 0.7})
		}
	}
	for range ranks {
		hits := make([]float64, len(windows))
		for i, w := range windows {
			for _, g := range open {
				if reaches(w.IoU(g.Moment), g.threshold) {
					hits[i]++
				}
			}
		}
		best := windows[floats.MaxIdx(hits)]
		chosen, open = append(chosen, best), slices.DeleteFunc(open, func(g goal) bool { return reaches(best.IoU(g.Moment), g.threshold) })
	}
	return chosen
}
