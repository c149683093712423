package nn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

// Shares turns logits into their softmax, in place, and returns them.
func Shares[T float32 | float64](logits []T) []T {
	peak, sum := slices.Max(logits), 0.0
	for i, logit := range logits {
		share := math.Exp(float64(logit - peak))
		logits[i], sum = T(share), sum+share
	}
	for i := range logits {
		logits[i] /= T(sum)
	}
	return logits
}

// Unit scales a vector to length 1, in place, and returns it. Zeros stay zeros.
func Unit(v []float32) []float32 {
	blas32.Scal(1/max(blas32.Nrm2(vector(v)), 1e-12), vector(v))
	return v
}

// Dot is the inner product of two vectors of one length.
func Dot(a, b []float32) float32 { return blas32.Dot(vector(a), vector(b)) }

// AddScaled adds factor times v to sum.
func AddScaled(sum []float32, factor float32, v []float32) {
	blas32.Axpy(factor, vector(v), vector(sum))
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}
