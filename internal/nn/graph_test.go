package nn

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func zeros(g *Graph, shape ...int) *Node {
	return g.Literal(make([]float32, Shape(shape).Size()), shape...)
}

func build(define func(g *Graph) *Node) (*Graph, error) {
	return Build("net", func(g *Graph) []*Node { return []*Node{define(g)} })
}

func TestShapeErrors(t *testing.T) {
	picture := func(g *Graph) *Node { return g.Input(Float, 1, 4, 5, 5) }
	tokens := func(g *Graph) *Node { return g.Input(Float, 1, 3, 8) }
	for want, define := range map[string]func(g *Graph) *Node{
		"3 values do not fill [2 2]":          func(g *Graph) *Node { return g.Literal(make([]float32, 3), 2, 2) },
		"cannot reshape [1 3 8] to [1 25]":    func(g *Graph) *Node { return tokens(g).Reshape(1, 25) },
		"cannot transpose [1 3 8] by [1 0 2]": func(g *Graph) *Node { return tokens(g).Transpose(1, 0, 2) },
		"cannot transpose [1 3 8] by [0 1]":   func(g *Graph) *Node { return tokens(g).Transpose(0, 1) },
		"cannot transpose [1 3 8] by [0 1 1]": func(g *Graph) *Node { return tokens(g).Transpose(0, 1, 1) },
		"along axis 0":                        func(g *Graph) *Node { return tokens(g).Concat(0, tokens(g)) },
		"along axis 1":                        func(g *Graph) *Node { return tokens(g).Concat(1, zeros(g, 1, 3, 8)) },
		"cannot slice 2:4":                    func(g *Graph) *Node { return tokens(g).Slice(1, 2, 4) },
		"cannot pad":                          func(g *Graph) *Node { return tokens(g).Pad([]int{1, 0, 0}, []int{0, 0, 0}) },
		"cannot gather":                       func(g *Graph) *Node { return zeros(g, 4, 2).Gather(tokens(g)) },
		"weights [2 7] do not fit [1 3 8]":    func(g *Graph) *Node { return tokens(g).Linear(zeros(g, 2, 7), nil) },
		"the bias [3] does not fit [2 8]":     func(g *Graph) *Node { return tokens(g).Linear(zeros(g, 2, 8), zeros(g, 3)) },
		"in 2 groups":                         func(g *Graph) *Node { return picture(g).Conv(Conv{Square(3, 1), 2}, zeros(g, 2, 4, 3, 3), nil) },
		"cannot cover [1 3 8]":                func(g *Graph) *Node { return tokens(g).MaxPool(Square(3, 1)) },
		"cannot cover [1 4 5 5]":              func(g *Graph) *Node { return picture(g).MaxPool(Square(3, 0)) },
		"with 3 heads":                        func(g *Graph) *Node { x := tokens(g); return x.Attend(Attention{Heads: 3}, x, x, nil) },
		"the key bias":                        func(g *Graph) *Node { x := tokens(g); return x.Attend(Attention{Heads: 2}, x, x, x) },
		"cannot add [7] to [1 3 8]":           func(g *Graph) *Node { return tokens(g).Add(zeros(g, 7)) },
		"cannot be spread along a batch":      func(g *Graph) *Node { return g.Input(Float, 2, 3).Add(zeros(g, 2, 3)) },
	} {
		_, err := build(define)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "net: ", want)
	}
}

func TestBuildOrdersWhatIsNeededAndReadsNoWeights(t *testing.T) {
	g, err := build(func(g *Graph) *Node {
		x := g.Input(Float, 1, 2)
		x.Apply(GELU)
		weights := g.Constant("w", func() ([]float32, error) { t.Error("loaded"); return nil, nil }, 2, 2)
		return x.Linear(weights, nil).Add(x)
	})
	require.NoError(t, err)
	require.Len(t, g.Nodes, 4)
	for i, n := range g.Nodes {
		assert.Subset(t, g.Nodes[:i], n.In)
	}
}

func TestFingerprintsTellGraphsApart(t *testing.T) {
	type recipe struct {
		width, start int
		weight, high float32
		f            Activation
		swap, exact  bool
	}
	recipes := rapid.Custom(func(t *rapid.T) recipe {
		bit := func() int { return rapid.IntRange(0, 1).Draw(t, "bit") }
		return recipe{2 + bit(), bit(), float32(bit()), float32(bit()), Activation(bit()), bit() == 1, bit() == 1}
	})
	fingerprint := func(t *rapid.T, r recipe) string {
		g, err := build(func(g *Graph) *Node {
			x := g.Input(Float, 1, r.width).Slice(1, r.start, r.start+1)
			y := g.Bind(nil).Label("layer", x.Linear(g.Literal([]float32{r.weight}, 1, 1), nil)).Apply(r.f)
			if r.swap {
				x, y = y, x
			}
			return x.Concat(1, y)
		})
		require.NoError(t, err)
		g.Exact, g.Ranges = r.exact, Ranges{"layer": {[]float32{-1}, []float32{r.high}}}
		return g.Fingerprint()
	}
	rapid.Check(t, func(t *rapid.T) {
		seen := map[string]recipe{}
		for _, r := range rapid.SliceOfNDistinct(recipes, 2, 12, rapid.ID).Draw(t, "recipes") {
			require.NotContains(t, seen, fingerprint(t, r))
			seen[fingerprint(t, r)] = r
		}
	})
}

func TestPermuteMovesAConstantsValues(t *testing.T) {
	g, err := build(func(g *Graph) *Node { return g.Literal([]float32{0, 1, 2, 3, 4, 5}, 1, 2, 3).Permute(2, 0, 1) })
	require.NoError(t, err)
	assert.Equal(t, Shape{3, 1, 2}, g.Outputs[0].Shape)
	for range 2 { // Loading must leave the original as it was.
		values, err := g.Outputs[0].Op.(Constant).Load()
		require.NoError(t, err)
		assert.Equal(t, []float32{0, 3, 1, 4, 2, 5}, values)
	}
}

func TestFillChecksItsValue(t *testing.T) {
	dst := make([]byte, 4)
	require.NoError(t, Fill(dst, []int32{0x04030201}))
	assert.Equal(t, []byte{1, 2, 3, 4}, dst)
	require.ErrorContains(t, Fill(dst, []float32{1, 2}), "4 bytes was given 8")
	require.ErrorContains(t, Fill(dst, []float64{1}), "[]float64")
}

// counting is an executor whose programs only count.
type counting struct{ compiled, closed int }

func (c *counting) Compile(*Graph) (Program, error) { c.compiled++; return c, nil }
func (c *counting) Run(...Item) ([]Result, error)   { return nil, nil }
func (c *counting) Close()                          { c.closed++ }

func TestAFamilyCompilesEachVariantOnce(t *testing.T) {
	var e counting
	refused := errors.New("no such size")
	family := NewFamily(&e, func(size int) (*Graph, error) {
		if size < 0 {
			return nil, refused
		}
		return &Graph{}, nil
	})
	for _, size := range slices.Repeat([]int{1, 2}, 3) {
		_, err := family.Run(size)
		require.NoError(t, err)
	}
	_, err := family.Run(-1)
	require.ErrorIs(t, err, refused)
	family.Close()
	assert.Equal(t, counting{2, 2}, e)
}
