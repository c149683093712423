package grounding

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/moments"
	"situ/internal/nn"
)

// madeUp is made_up of scripts/reference_moments.py.
func madeUp(name string, count int, factor float64) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(factor * math.Sin(0.37*float64(i)*float64(i)+float64(crc32.ChecksumIEEE([]byte(name))%100)))
	}
	return values
}

func madeUpWeights(name string, shape nn.Shape) []float32 {
	if len(shape) == 1 {
		return madeUp(name, shape.Size(), 0.1)
	}
	return madeUp(name, shape.Size(), 2/math.Sqrt(float64(shape[1:].Size())))
}

func TestScoresAndLossesMatchPyTorch(t *testing.T) {
	var goldens []struct {
		moments.Layout
		Dim    int
		Loss   float64
		Scores []float32
		Slopes map[string]float64
	}
	data, err := os.ReadFile("testdata/pytorch.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &goldens))
	require.NotEmpty(t, goldens)
	for _, want := range goldens {
		t.Run(fmt.Sprint(want.Layout), func(t *testing.T) {
			source := moments.Source{Dim: want.Dim}
			if source.Fits(moments.CLIP) {
				source = moments.CLIP
			}
			d := moments.Design{Layout: want.Layout, Towers: []moments.Tower{{Source: source, Spread: 0.01}}, Window: 1, Centre: make([]float32, want.Dim)}
			e := examples{Design: d, objective: Objective{0.5, 1}, wordings: embedded{"": d.Wording(madeUp("sentence", want.Dim, 1))}}
			e.all = []example{{Query: Query{Moment: moments.Moment{Start: 0.3, End: 0.72}}}}
			for _, name := range []string{"video", "other"} {
				rows := d.Clips * d.Samples
				s := moments.Stream{Vectors: slices.Collect(slices.Chunk(madeUp(name, rows*want.Dim, 1), want.Dim))}
				s.Spans, err = notes{}.spans(rows, 0, 1)
				require.NoError(t, err)
				e.streams = append(e.streams, []moments.Stream{s})
			}
			weights, items := nn.NewParameters(nil, madeUpWeights), []nn.Item{e.Item(0, 0)}
			learner, err := nn.NewLearner(device(t), e.objective.network(d, weights, device(t)), 0)
			require.NoError(t, err)
			defer learner.Close()
			got, err := learner.Forward(0, 1, items)
			require.NoError(t, err)
			assert.InDelta(t, want.Loss, got[0][0][0], 5e-5)
			assert.InDeltaSlice(t, want.Scores, got[0][1], 5e-5)

			// The network that locates is compiled apart from the one that learns.
			g, err := nn.Build("scores", func(g *nn.Graph) []*nn.Node { return d.Scores(g, weights, d.WordingInput(g)) })
			require.NoError(t, err)
			program, err := device(t).Compile(g)
			require.NoError(t, err)
			defer program.Close()
			got, err = program.Run(items[0][:len(g.Inputs)], items[0][:len(g.Inputs)])
			require.NoError(t, err)
			assert.InDeltaSlice(t, want.Scores, got[1][0], 5e-5)

			if want.Slopes != nil {
				_, err = learner.Backward(0, 1, items, nil)
				require.NoError(t, err)
			}
			for name, slope := range want.Slopes {
				gradient := weights.Gradient(name)
				assert.InDelta(t, slope, nn.Dot(gradient, madeUp("along", len(gradient), 1)), 1e-7+1e-3*math.Abs(slope), name)
			}
		})
	}
}
