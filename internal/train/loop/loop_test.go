package loop

import (
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

// line is points of y = slope x, in two sizes that the network ignores.
type line struct {
	slope float32
	count int
}

func (l line) Len() int     { return l.count }
func (line) Size(i int) int { return i % 2 }
func (l line) Item(i, _ int) nn.Item {
	x := float32(i+1) / float32(l.count)
	return nn.Item{[]float32{x}, []float32{-l.slope * x}}
}

func newRun(t *testing.T, held Examples, checkpoint string) *Run {
	e, err := cpu.New(cpu.Options{Precision: cpu.F32})
	require.NoError(t, err)
	p := nn.NewParameters(nil, func(_ string, shape nn.Shape) []float32 { return make([]float32, shape.Size()) })
	l, err := nn.NewLearner(e, nn.Network{Most: func(int) int { return 2 }, Define: func(g *nn.Graph, _ int) []*nn.Node {
		miss := g.Input(nn.Float, 1, 1).Dropout(0.01).Linear(g.Bind(p).Weight("w", 1, 1), nil).Add(g.Input(nn.Float, 1, 1))
		return []*nn.Node{miss.Multiply(miss)}
	}}, 0)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return &Run{
		Schedule: Schedule{Rate: 0.1, Warmup: 0.1, Epochs: 30, Batch: 4, Patience: 2, Seed: 1},
		Learner:  l, Parameters: p, Train: line{2, 15}, Held: held, Checkpoint: checkpoint,
	}
}

func finish(t *testing.T, r *Run) (History, float32) {
	h, err := r.Do(t.Context())
	require.NoError(t, err)
	w, err := r.Parameters.Read("w")
	require.NoError(t, err)
	return h, w[0]
}

func TestLearnsAndPlots(t *testing.T) {
	h, w := finish(t, newRun(t, nil, ""))
	assert.InDelta(t, 2, w, 0.05)
	assert.Len(t, h.Losses, 30*4)
	var svg struct {
		Line struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
	}
	require.NoError(t, xml.Unmarshal(h.Plot(), &svg))
	assert.Regexp(t, `^([\d.]+,[\d.]+ ){120}$`, svg.Line.Points)

	other := newRun(t, nil, "")
	other.Seed = 2
	again, _ := finish(t, other)
	assert.NotEqual(t, h.Losses, again.Losses)
}

func TestStopsEarlyWithTheBestWeights(t *testing.T) {
	h, w := finish(t, newRun(t, line{1, 5}, ""))
	assert.Len(t, h.Held, h.Best()+3)
	assert.Less(t, h.Epochs(), 10)
	assert.InDelta(t, 1, w, 0.2)
}

func TestResumesExactly(t *testing.T) {
	want, weight := finish(t, newRun(t, line{1, 5}, ""))
	path := filepath.Join(t.TempDir(), "checkpoint")
	// It is stopped after every three steps, so also between an epoch's last step and its held-out loss.
	for stops := 0; stops < len(want.Losses)/3; stops++ {
		ctx, stop := context.WithCancel(t.Context())
		r, steps := newRun(t, line{1, 5}, path), 0
		r.Progress = func(float64) {
			if steps++; steps == 3 {
				stop()
			}
		}
		h, err := r.Do(ctx)
		stop()
		require.ErrorIs(t, err, context.Canceled)
		require.Len(t, h.Losses, 3*(stops+1))
	}
	for range 2 {
		got, w := finish(t, newRun(t, line{1, 5}, path))
		assert.Equal(t, want, got)
		assert.Equal(t, weight, w)
	}

	other := newRun(t, line{1, 5}, path)
	other.Rate = 0.2
	_, err := other.Do(t.Context())
	require.ErrorContains(t, err, "is from a run with other data or settings")
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	flipped := append([]byte{}, whole...)
	flipped[len(whole)-6] ^= 1
	for want, content := range map[string][]byte{"is damaged; ": whole[:len(whole)-5], "is damaged": flipped, "is not in the format": nil} {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		_, err = newRun(t, line{1, 5}, path).Do(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
