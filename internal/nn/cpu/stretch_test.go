package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
)

func attending(length int) (*nn.Graph, error) {
	return nn.Build("attending", func(g *nn.Graph) []*nn.Node {
		x, mask := g.Input(nn.Float, 1, length, 8), g.Input(nn.Float, 1, length)
		x = x.Add(g.Literal(nn.Normal(1, "places", 64*8, 1), 64, 8).Slice(0, 2, 2+length))
		return []*nn.Node{x.Attend(nn.Attention{Heads: 2}, x, x, mask)}
	})
}

func TestOneCompiledModelServesEveryLength(t *testing.T) {
	cache := t.TempDir()
	e, err := New(Options{Precision: F32, CacheDir: cache})
	require.NoError(t, err)
	plain, err := New(Options{Precision: F32})
	require.NoError(t, err)
	stretched, apart := nn.NewLengths(e, 8, 16, attending), nn.NewLengths(struct{ nn.Executor }{plain}, 8, 16, attending)
	defer stretched.Close()
	defer apart.Close()
	for _, length := range []int{5, 62, 16} {
		var items []nn.Item
		for seed := range uint64(5) {
			items = append(items, nn.Item{nn.Normal(seed, "x", length*8, 1), nn.Normal(seed, "mask", length, 1)})
		}
		want, err := apart.Run(length, items...)
		require.NoError(t, err)
		got, err := stretched.Run(length, items...)
		require.NoError(t, err)
		for i := range items {
			assert.InDeltaSlice(t, want[i][0], got[i][0], 1e-5)
		}
	}
	only(t, cache, "*"+cacheSuffix)

	_, err = nn.NewLengths(e, 8, 16, func(length int) (*nn.Graph, error) {
		return nn.Build("flat", func(g *nn.Graph) []*nn.Node { return []*nn.Node{g.Input(nn.Float, 1, length, 2).Reshape(1, 2*length)} })
	}).Run(8)
	assert.ErrorContains(t, err, "in more than the length")
}
