package nn

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShares(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.25, 0.75, 0}, Shares([]float64{1000, 1000 + math.Log(3), math.Inf(-1)}), 1e-9)
}

func TestUnit(t *testing.T) {
	assert.InDeltaSlice(t, []float32{0.6, -0.8}, Unit([]float32{3, -4}), 1e-6)
	assert.Equal(t, []float32{0, 0}, Unit([]float32{0, 0}))
}
