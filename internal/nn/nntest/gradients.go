// Package nntest holds the checks that every executor must pass.
package nntest

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
)

// maker gives a case its arguments, all of which are learnt.
type maker struct {
	*nn.Graph
	nn.Scope
	names []string
}

func (m *maker) weights(shape ...int) *nn.Node {
	m.names = append(m.names, fmt.Sprint("w", len(m.names)))
	return m.Weight(m.names[len(m.names)-1], shape...)
}

// in is a batched argument. Its gradient is that of the weights that are added to it.
func (m *maker) in(shape ...int) *nn.Node {
	shape = append([]int{1}, shape...)
	return m.Input(nn.Float, shape...).Add(m.weights(shape...))
}

func cases() map[string]func(m *maker) *nn.Node {
	uneven := nn.Window{Kernel: []int{3, 2}, Stride: []int{2, 1}, PadBefore: []int{1, 0}, PadAfter: []int{0, 1}}
	solid := nn.Window{Kernel: []int{2, 1, 3}, Stride: []int{1, 2, 2}, PadBefore: []int{0, 0, 1}, PadAfter: []int{1, 0, 1}}
	all := map[string]func(m *maker) *nn.Node{
		"linear": func(m *maker) *nn.Node {
			return m.in(3, 8).Linear(m.weights(8, 8), m.weights(8)).Linear(m.weights(3, 8), nil)
		},
		"convolution": func(m *maker) *nn.Node {
			return m.in(2, 5, 4).Conv(nn.Conv{Window: uneven, Groups: 1}, m.weights(3, 2, 3, 2), m.weights(3))
		},
		"unstrided convolution": func(m *maker) *nn.Node {
			wide := nn.Window{Kernel: []int{3, 2}, Stride: []int{1, 1}, PadBefore: []int{4, 0}, PadAfter: []int{1, 3}}
			return m.in(2, 5, 4).Conv(nn.Conv{Window: wide, Groups: 1}, m.weights(3, 2, 3, 2), m.weights(3))
		},
		"grouped 3D": func(m *maker) *nn.Node {
			return m.in(4, 2, 4, 4).Conv(nn.Conv{Window: solid, Groups: 2}, m.weights(6, 2, 2, 1, 3), nil)
		},
		"pixels": func(m *maker) *nn.Node {
			x := m.Pixels(1, 4, 3, nn.Normalize{Mean: [3]float32{100, 120, 90}, Std: [3]float32{50, 60, 70}})
			return x.Conv(nn.Conv{Window: nn.Square(1, 1), Groups: 3}, m.weights(3, 1, 1, 1), nil)
		},
		"max pool":    func(m *maker) *nn.Node { return m.in(2, 5, 4).MaxPool(uneven) },
		"max pool 3D": func(m *maker) *nn.Node { return m.in(1, 2, 4, 4).MaxPool(solid) },
		"attention": func(m *maker) *nn.Node {
			return m.in(3, 4).Attend(nn.Attention{Heads: 2}, m.in(5, 4), m.in(5, 4), m.in(5))
		},
		"causal": func(m *maker) *nn.Node {
			x := m.in(3, 4)
			return x.Attend(nn.Attention{Heads: 1, Causal: true}, x, x, nil)
		},
		"fixed queries": func(m *maker) *nn.Node {
			return m.weights(1, 2, 4).Attend(nn.Attention{Heads: 2}, m.in(3, 4), m.in(3, 4), nil)
		},
		"layer norm": func(m *maker) *nn.Node {
			m.names = append(m.names, "norm.weight", "norm.bias")
			return m.LayerNorm("norm", m.in(3, 8), 0.1)
		},
		"add":      func(m *maker) *nn.Node { return m.in(3, 4).Add(m.in(3, 1)).Add(m.weights(4)).Shift(2) },
		"multiply": func(m *maker) *nn.Node { return m.in(3, 8).Multiply(m.in(1, 8)).Multiply(m.weights(3, 1)).Scale(2) },
		"sum":      func(m *maker) *nn.Node { return m.in(3, 4, 2).Sum(1).Mean(3) },
		"softmax":  func(m *maker) *nn.Node { return m.in(2, 35).Softmax(nn.Softmax{}) },
		"entropy":  func(m *maker) *nn.Node { return m.in(2, 5).CrossEntropy(m.in(2, 5)) },
		"shapes": func(m *maker) *nn.Node {
			return m.in(2, 3, 4).Transpose(0, 2, 3, 1).Reshape(1, 4, 6).Slice(2, 1, 4).Concat(1, m.in(2, 3)).Pad([]int{0, 1, 0}, []int{0, 0, 2})
		},
		"gather": func(m *maker) *nn.Node {
			table := m.weights(ids, 4)
			return table.Gather(m.Input(nn.Int, 1, 7)).Linear(table, nil)
		},
		"gather from a computed table": func(m *maker) *nn.Node { return m.weights(ids, 4).Apply(nn.Tanh).Gather(m.Input(nn.Int, 1, 7)) },
		"inverse root":                 func(m *maker) *nn.Node { return m.in(9).Apply(nn.Exp).Shift(1).Apply(nn.InverseRoot) },
		"ReLU6":                        func(m *maker) *nn.Node { return m.in(24).Scale(5).Apply(nn.ReLU6) },
		"positive": func(m *maker) *nn.Node {
			x := m.in(9)
			return x.Apply(nn.Positive).Multiply(x)
		},
	}
	for name, f := range map[string]nn.Activation{
		"ReLU": nn.ReLU, "GELU": nn.GELU, "QuickGELU": nn.QuickGELU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "erf": nn.Erf,
	} {
		all[name] = func(m *maker) *nn.Node { return m.in(9).Apply(f) }
	}
	for _, op := range []nn.MatMul{{}, {TransposeA: true}, {TransposeB: true}, {TransposeA: true, TransposeB: true}} {
		all[fmt.Sprintf("matrices %+v", op)] = func(m *maker) *nn.Node {
			a, b := map[bool][]int{false: {2, 3}, true: {3, 2}}[op.TransposeA], map[bool][]int{false: {3, 4}, true: {4, 3}}[op.TransposeB]
			return m.in(a...).MatMul(op, m.in(b...)).Add(m.weights(a...).MatMul(op, m.weights(b...)))
		}
	}
	return all
}

// ids is how many rows the cases' tables have.
const ids = 5

type pixels []byte

func (p pixels) Draw(dst []byte) error { copy(dst, p); return nil }

// Gradients checks each operation's gradient against finite differences. It also checks that what is differentiated
// is what the reference runs. All the cases share one graph, since a card's compiler is slow to start.
func Gradients(t *testing.T, trainer nn.Trainer, reference nn.Executor) {
	p := nn.NewParameters(nil, func(name string, shape nn.Shape) []float32 { return nn.Normal(1, name, shape.Size(), 0.7) })
	all := cases()
	titles, names := slices.Sorted(maps.Keys(all)), map[string][]string{}
	define := func(g *nn.Graph, _ int) []*nn.Node {
		losses := []*nn.Node{nil}
		for _, title := range titles {
			m := &maker{Graph: g, Scope: g.Bind(p).At(title)}
			y := all[title](m)
			size := y.Shape.Size()
			loss := y.Reshape(1, size).Multiply(g.Literal(nn.Normal(2, title, size, 1), size)).Sum(1)
			if names[title], losses = m.names, append(losses, loss); losses[0] != nil {
				loss = loss.Add(losses[0])
			}
			losses[0] = loss
		}
		return losses
	}
	// Three items go in two turns, the second of which is padded.
	learner, err := nn.NewLearner(trainer, nn.Network{Name: "cases", Define: define, Most: func(int) int { return 2 }}, 0)
	require.NoError(t, err)
	defer learner.Close()
	g, err := nn.Build("cases", func(g *nn.Graph) []*nn.Node { return define(g, 0) })
	require.NoError(t, err)
	items := []nn.Item{item(g, 1), item(g, 2), item(g, 3)}
	_, err = learner.Backward(0, len(items), items, nil)
	require.NoError(t, err)

	program, err := reference.Compile(g)
	require.NoError(t, err)
	defer program.Close()
	want, err := program.Run(items...)
	require.NoError(t, err)
	got, err := learner.Forward(0, len(items), items)
	require.NoError(t, err)
	for i := range items {
		for j, title := range titles {
			assert.InDelta(t, want[i][j+1][0], got[i][j+1][0], 1e-3, title)
		}
	}
	differences(t, p, titles, names, func() []nn.Result {
		results, err := learner.Forward(0, len(items), items)
		require.NoError(t, err)
		return results
	})
}

func item(g *nn.Graph, seed uint64) (item nn.Item) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i, in := range g.Inputs {
		rows, colours := make([]int32, in.Shape.Size()), make(pixels, in.Shape.Size())
		for j := range rows {
			rows[j], colours[j] = random.Int32N(ids), byte(random.Int())
		}
		item = append(item, map[nn.Type]any{nn.Int: rows, nn.Byte: colours, nn.Float: nn.Normal(seed, fmt.Sprint(i), len(rows), 0.7)}[in.Type])
	}
	return item
}

// differences moves one tensor of every case at a time, along a few random directions.
func differences(t *testing.T, p *nn.Parameters, titles []string, names map[string][]string, forward func() []nn.Result) {
	const step, tensors, directions = 1e-3, 5, 3
	var start bytes.Buffer
	require.NoError(t, p.WriteValues(&start))
	for turn := range tensors * directions {
		along := func(title string) (name string, direction []float32) {
			require.LessOrEqual(t, len(names[title]), tensors)
			name = title + "." + names[title][turn%len(names[title])]
			return name, nn.Normal(uint64(turn), name+" direction", len(p.Gradient(name)), 1)
		}
		moved := func(by float32) []nn.Result {
			raw := slices.Clone(start.Bytes())
			require.NoError(t, p.ReadValues(bytes.NewReader(raw)))
			for _, title := range titles {
				name, direction := along(title)
				values, err := p.Read(name)
				require.NoError(t, err)
				at := bytes.Index(raw, nn.Bytes(values))
				for i, d := range direction {
					values[i] += by * d
				}
				copy(raw[at:], nn.Bytes(values))
			}
			require.NoError(t, p.ReadValues(bytes.NewReader(raw)))
			return forward()
		}
		above, below := moved(step), moved(-step)
		for j, title := range titles {
			var want, got float64
			for i := range above {
				want += float64(above[i][j+1][0]-below[i][j+1][0]) / (2 * step) / float64(len(above))
			}
			name, direction := along(title)
			for i, slope := range p.Gradient(name) {
				got += float64(slope * direction[i])
			}
			assert.InDelta(t, want, got, 0.01+0.002*math.Abs(want), name)
		}
	}
}
