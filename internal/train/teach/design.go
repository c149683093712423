package teach

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/stat"

	"situ/events/verbs"
	"situ/features/hub"
	"situ/features/xclip"
	"situ/internal/nn"
)

// traitWeight is the spread that each trait is given, where a whole picture's is 1.
const traitWeight = 0.066

// scaling puts pictures and traits on one scale. It takes no account of labels.
type scaling struct {
	verbs.Taught
	// columns holds the place of each of Traits in a window's.
	columns []int
	// The mean picture, and the reciprocal of the pictures' distance from it.
	mean []float32
	gain float32
}

func (e *Examples) scaling() scaling {
	s := scaling{Taught: verbs.Taught{Model: hub.XCLIP.String()}, mean: make([]float32, xclip.Dim)}
	var windows []window
	for _, it := range e.items {
		windows = append(windows, it.windows...)
	}
	sum := make([]float64, xclip.Dim)
	for _, w := range windows {
		for i, v := range w.picture {
			sum[i] += float64(v)
		}
	}
	for i := range sum {
		s.mean[i] = float32(sum[i] / float64(len(windows)))
	}
	// Pictures have length 1. The floor keeps noise from being magnified where all are nearly the same.
	s.gain = float32(1 / math.Sqrt(max(1-float64(nn.Dot(s.mean, s.mean)), 0.01)))

	var values []float64
	for _, name := range slices.Sorted(maps.Keys(e.columns)) {
		values = values[:0]
		for _, w := range windows {
			if value, ok := w.trait(e.columns[name]); ok {
				values = append(values, value)
			}
		}
		if mean, spread := stat.PopMeanStdDev(values, nil); spread > 1e-3 {
			s.Traits, s.columns = append(s.Traits, verbs.Trait{Name: name, Mean: round(mean), Spread: round(spread)}), append(s.columns, e.columns[name])
		}
	}
	return s
}

func round(value float64) float64 { return math.Round(value*1e4) / 1e4 }

func (s scaling) size() int { return xclip.Dim + len(s.Traits) }

// rows returns a row for each window of the items.
func (s scaling) rows(items []*example) blas32.General {
	m := blas32.General{Cols: s.size(), Stride: s.size()}
	for _, it := range items {
		for _, w := range it.windows {
			for i, v := range w.picture {
				m.Data = append(m.Data, s.gain*(v-s.mean[i]))
			}
			for i, trait := range s.Traits {
				var x float32
				if value, ok := w.trait(s.columns[i]); ok {
					x = traitWeight * trait.Standard(value)
				}
				m.Data = append(m.Data, x)
			}
			m.Rows++
		}
	}
	return m
}

// unscale turns weights for rows, and a bias, into weights for verbs.Taught.Inputs.
func (s scaling) unscale(weights []float32, bias float32) verbs.Numbers {
	plain := slices.Clone(weights)
	blas32.Scal(s.gain, vector(plain[:xclip.Dim]))
	blas32.Scal(traitWeight, vector(plain[xclip.Dim:]))
	return append(plain, bias-nn.Dot(plain[:xclip.Dim], s.mean))
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}
