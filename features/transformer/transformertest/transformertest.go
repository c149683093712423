// Package transformertest gives tests tiny models, real ones, and what transformers makes of them.
// scripts/reference_training.py writes the first and the last.
package transformertest

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/features/hub"
	"situ/features/transformer"
	"situ/internal/testenv"
)

// Tiny returns the folder of a family's model with a few thousand random weights.
func Tiny(t testing.TB, family string) string {
	return testenv.Root(t, "features", "transformer", "testdata", family)
}

// Open returns the model in a folder.
func Open(t testing.TB, dir string) *transformer.Pretrained {
	p, err := transformer.Open(dir)
	require.NoError(t, err)
	return p
}

// Real fetches one of hub.Encoders.
func Real(t testing.TB, name string) *transformer.Pretrained {
	dir, err := hub.Cache{}.Fetch(t.Context(), hub.Encoders[name])
	require.NoError(t, err)
	return Open(t, dir)
}

// Goldens is what transformers gave.
type Goldens struct {
	Events   []string
	Training map[string]struct {
		Rate   float64
		Losses []float64
	}
	Words  map[string][]int32
	States []struct {
		Source  []int32
		Every97 []float32
	}
	Searches []struct {
		Source []int32
		Beams  [][]int32
	}
}

// Reference reads the goldens.
func Reference(t testing.TB) (g Goldens) {
	data, err := os.ReadFile(Tiny(t, "reference.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &g))
	return g
}
