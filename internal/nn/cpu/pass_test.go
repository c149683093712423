package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
	"situ/internal/nn/nntest"
)

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	e := executor(t, Options{Precision: F32})
	nntest.Gradients(t, e, e)
}

// learner sums what define makes of its parameters, which start as ones, and an input of zeros.
func learner(t *testing.T, size int, define func(x *nn.Node) *nn.Node) (*nn.Learner, *nn.Parameters, []nn.Item) {
	p := nn.NewParameters(nil, func(_ string, shape nn.Shape) []float32 { return slices.Repeat([]float32{1}, shape.Size()) })
	l, err := nn.NewLearner(executor(t, Options{Precision: F32}), nn.Network{Most: func(int) int { return 1 }, Define: func(g *nn.Graph, _ int) []*nn.Node {
		y := define(g.Input(nn.Float, 1, size).Add(g.Bind(p).Weight("w", size)))
		return []*nn.Node{y.Reshape(1, y.Shape.Size()).Sum(1)}
	}}, 0)
	require.NoError(t, err)
	t.Cleanup(l.Close)
	return l, p, []nn.Item{{make([]float32, size)}}
}

func TestDropout(t *testing.T) {
	const size = 20000
	l, p, items := learner(t, size, func(x *nn.Node) *nn.Node { return x.Dropout(0.25) })
	loss := func(seed uint64) float64 {
		loss, err := l.Backward(0, 1, items, rand.New(rand.NewPCG(seed, 0)))
		require.NoError(t, err)
		return loss
	}
	first := loss(1)
	kept := slices.DeleteFunc(slices.Clone(p.Gradient("w")), func(v float32) bool { return v == 0 })
	assert.InDelta(t, 0.75, float64(len(kept))/size, 0.01)
	assert.InEpsilon(t, float64(len(kept))/0.75, first, 1e-3, "the gradient has the mask that the loss had")
	assert.Equal(t, first, loss(1))
	assert.NotEqual(t, first, loss(2))

	results, err := l.Forward(0, 1, items)
	require.NoError(t, err)
	assert.EqualValues(t, size, results[0][0][0])
}

func TestAttentionDropsWeights(t *testing.T) {
	l, _, items := learner(t, 64, func(x *nn.Node) *nn.Node {
		x = x.Reshape(1, 32, 2)
		return x.Attend(nn.Attention{Heads: 1, Dropout: 0.5}, x, x, nil)
	})
	loss, err := l.Backward(0, 1, items, rand.New(rand.NewPCG(1, 0)))
	require.NoError(t, err)
	assert.InDelta(t, 64, loss, 8)
	assert.Greater(t, math.Abs(loss-64), 0.01)
}

func TestOfEqualValuesTheFirstIsPooled(t *testing.T) {
	l, p, items := learner(t, 4, func(x *nn.Node) *nn.Node { return x.Reshape(1, 1, 2, 2).MaxPool(nn.Square(3, 2)) })
	_, err := l.Backward(0, 1, items, nil)
	require.NoError(t, err)
	assert.Equal(t, []float32{1, 0, 0, 0}, p.Gradient("w"))
}

func TestBadItemsAndDivergence(t *testing.T) {
	l, p, items := learner(t, 4, func(x *nn.Node) *nn.Node { return x.Scale(100).Apply(nn.Exp) })
	_, err := l.Backward(0, 1, []nn.Item{{}}, nil)
	require.ErrorContains(t, err, "takes 1 inputs, not 0")
	_, err = l.Backward(0, 1, []nn.Item{{[]float32{1}}}, nil)
	require.ErrorContains(t, err, "an input of 16 bytes was given 4")
	p.Gradient("w")[0] = float32(math.NaN())
	require.ErrorIs(t, nn.AdamW{}.Step(p, 1, 0.1), nn.ErrDiverged)
	values, _ := p.Read("w")
	assert.Equal(t, []float32{1, 1, 1, 1}, values)
	_, err = l.Backward(0, 1, items, nil)
	require.ErrorIs(t, err, nn.ErrDiverged)
}
