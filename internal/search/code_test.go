package search

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"situ/internal/nn"
)

func TestEstimatesHaveNoBiasAndTheStatedError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, likeness := range []float32{0, 0.5} {
		var misses []float64
		for range 1000 {
			difference, direction := noise(random), noise(random)
			direction[7], difference[300] = 0.5, -0.5 // CLIP's vectors have a few such values.
			nn.AddScaled(difference, likeness, direction)
			rotated, p := rotate(difference), newProbe(direction)
			code, scale := encode(&rotated)
			misses = append(misses, float64((scale*p.timesCode(&code)-nn.Dot(difference, direction))/(codeError*scale*p.length)))
		}
		mean, spread := stat.MeanStdDev(misses, nil)
		assert.InDelta(t, 0, mean, 0.2)
		assert.InDelta(t, 1, spread, 0.15)
	}
}
