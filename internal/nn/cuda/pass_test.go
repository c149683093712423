//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/require"

	"situ/internal/nn"
	"situ/internal/nn/nntest"
)

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	o := options(t)
	nntest.Gradients(t, open(t, o), o.Reference)
}

func TestAWrongCardDoesNotTrain(t *testing.T) {
	simulate(t, "FAULT", "wrong")
	p := nn.NewParameters(nil, func(name string, shape nn.Shape) []float32 { return nn.Normal(1, name, shape.Size(), 1) })
	learner, err := nn.NewLearner(open(t, options(t)), nn.Network{
		Define: func(g *nn.Graph, _ int) []*nn.Node {
			return []*nn.Node{g.Bind(p).Linear("head", g.Input(nn.Float, 1, 8), 1)}
		},
		Most: func(int) int { return 1 },
	}, 0)
	require.NoError(t, err)
	defer learner.Close()
	_, err = learner.Backward(0, 1, []nn.Item{{nn.Normal(1, "x", 8, 1)}}, nil)
	require.ErrorIs(t, err, errMismatch)
}
