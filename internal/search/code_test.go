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
		var misses, roughMisses []float64
		for range 1000 {
			difference, direction := noise(random), noise(random)
			direction[7], difference[300] = 0.5, -0.5 // CLIP's vectors have a few such values.
			nn.AddScaled(difference, likeness, direction)
			rotated, p := rotate(difference), newProbe(direction)
			code, scale := encode(&rotated)
			misses = append(misses, float64((scale*p.timesCode(&code)-nn.Dot(difference, direction))/(codeError*scale*p.length)))
			roughMisses = append(roughMisses, float64((scale*p.roughly(&code)-nn.Dot(difference, direction))/(roughError*scale*p.length)))
		}
		for _, each := range [][]float64{misses, roughMisses} {
			mean, spread := stat.MeanStdDev(each, nil)
			assert.InDelta(t, 0, mean, 0.2+2*float64(likeness)*float64(likeness))
			assert.InDelta(t, 1, spread, 0.15)
		}
	}
}
