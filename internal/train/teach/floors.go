package teach

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"situ/internal/nn"
)

const (
	// unlike is the share of the verbs' own held-out pictures that may fall below their floors.
	unlike = 0.1
	// A verb's spread is steadied by this many pictures' worth of all verbs' spread.
	borrowed = 5
	// maxFloor leaves room for a change of light, where the examples are all but the same picture.
	maxFloor = 0.93
)

// likeness returns the mean profile of each class, and the cosine with it that most held-out pictures reach.
func (l lesson) likeness() (centres [][]float32, floors []float64) {
	profiles := make([][][][]float32, len(l.labels))
	for class := range profiles {
		profiles[class] = make([][][]float32, len(l.folds))
	}
	for fold, examples := range l.folds {
		for _, e := range examples {
			for _, w := range e.windows {
				profiles[e.class][fold] = append(profiles[e.class][fold], l.Profile(w.picture))
			}
		}
	}
	var cosines [][]float64
	for _, folds := range profiles {
		centres, cosines = append(centres, nn.Direction(slices.Concat(folds...)...)), append(cosines, heldOut(folds))
	}
	return centres, floorsOf(cosines)
}

// heldOut returns the cosine of each profile with the mean of those in the other folds, if there are any.
func heldOut(folds [][][]float32) (cosines []float64) {
	for fold, held := range folds {
		if rest := slices.Concat(slices.Concat(folds[:fold]...), slices.Concat(folds[fold+1:]...)); len(rest) > 0 {
			centre := nn.Direction(rest...)
			for _, profile := range held {
				cosines = append(cosines, float64(nn.Dot(profile, centre)))
			}
		}
	}
	return cosines
}

// floorsOf takes one quantile of all classes' standardised cosines, since each has too few for its own.
func floorsOf(cosines [][]float64) []float64 {
	floors, all := make([]float64, len(cosines)), slices.Concat(cosines...)
	if len(all) == 0 {
		return floors
	}
	means, squares, spreads := make([]float64, len(cosines)), make([]float64, len(cosines)), make([]float64, len(cosines))
	shared := 1e-9
	for class, own := range cosines {
		if len(own) == 0 {
			means[class] = stat.Mean(all, nil)
			continue
		}
		mean, variance := stat.PopMeanVariance(own, nil)
		means[class], squares[class] = mean, variance*float64(len(own))
		shared += squares[class] / float64(len(all))
	}
	var standard []float64
	for class, own := range cosines {
		spreads[class] = math.Sqrt((squares[class] + borrowed*shared) / float64(len(own)+borrowed))
		for _, cosine := range own {
			standard = append(standard, (cosine-means[class])/spreads[class])
		}
	}
	slices.Sort(standard)
	low := stat.Quantile(unlike, stat.Empirical, standard, nil)
	for class := range floors {
		floors[class] = round(min(max(means[class]+low*spreads[class], -1), maxFloor))
	}
	return floors
}
