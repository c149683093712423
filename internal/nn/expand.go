package nn

import (
	"math"
	"slices"
)

// dropout is never seen by an executor.
type dropout struct{ rate float32 }

func (dropout) op() {}

// expansion is a network for a fixed number of items, rewritten in the operations that have gradients.
// Its parameters and dropout's masks are inputs.
type expansion struct {
	graph *Graph
	items int
	// trainer will run the graph.
	trainer Trainer
	// feeds says what fills each of the graph's inputs.
	feeds  []feed
	source *Graph
	nodes  map[*Node]*Node
	whole  map[*parameter]*Node
}

// feed is the items' values for an input of the network, unless it has a parameter or a rate.
type feed struct {
	input int
	// A parameter is fed whole, or else only the rows that the input names.
	parameter *parameter
	rows      bool
	// rate asks for a mask of dropout.
	rate float32
}

func (e *expansion) fed(f feed, t Type, shape Shape) *Node {
	n := e.graph.Input(t, shape...)
	n.Batched, e.feeds = false, append(e.feeds, f)
	return n
}

func (e *expansion) node(n *Node) *Node {
	if e.nodes[n] == nil {
		e.nodes[n] = e.expand(n)
	}
	return e.nodes[n]
}

func (e *expansion) expand(n *Node) *Node {
	shape := n.Shape
	if n.Batched {
		shape = shape.With(0, shape[0]*e.items)
	}
	switch op := n.Op.(type) {
	case Input:
		return e.fed(feed{input: slices.Index(e.source.Inputs, n)}, n.Type, shape)
	case Constant:
		if op.learnt == nil {
			return e.graph.Constant(op.ID, op.Load, shape...)
		}
		if e.whole[op.learnt] == nil {
			e.whole[op.learnt] = e.fed(feed{parameter: op.learnt}, Float, shape)
		}
		return e.whole[op.learnt]
	case Gather:
		// A vocabulary is far larger than the rows that a batch reads.
		if table, ok := n.In[0].Op.(Constant); ok && table.learnt != nil {
			return e.fed(feed{input: slices.Index(e.source.Inputs, n.In[1]), parameter: table.learnt, rows: true}, Float, shape)
		}
	case Repeat:
		return e.node(n.In[0]).broadcast(shape)
	}
	in := make([]*Node, len(n.In), 4)
	for i, argument := range n.In {
		in[i] = e.node(argument)
	}
	optional := in[:cap(in)]
	switch op := n.Op.(type) {
	case dropout:
		return e.drop(in[0], op.rate)
	case Linear:
		return withBias(in[0].rows().MatMul(MatMul{TransposeB: true}, in[1]), optional[2]).Reshape(shape...)
	case Attention:
		return e.attend(op, in[0], in[1], in[2], optional[3])
	case Conv:
		if _, ok := e.trainer.(Convolver); ok && op.direct() {
			return withBias(op.apply(in[0], in[1]), optional[2])
		}
		return withBias(convolve(op, in[0], in[1], shape), optional[2])
	case MaxPool:
		return pool(op.Window, in[0], shape)
	}
	return derive(n.Op, shape, in...)
}

func (e *expansion) drop(x *Node, rate float32) *Node {
	if rate == 0 || !e.source.learning {
		return x
	}
	return x.Multiply(e.fed(feed{rate: rate}, Float, x.Shape))
}

// withBias adds a bias, if there is one, along the channels of [N, C, ...].
func withBias(x, bias *Node) *Node {
	if bias == nil {
		return x
	}
	return x.Add(bias.Reshape(slices.Repeat(Shape{1}, len(x.Shape)-1).With(0, x.Shape[1])...))
}

// unseen is added to what must lose a comparison.
const unseen = -1e30

func (e *expansion) attend(op Attention, q, k, v, keyBias *Node) *Node {
	items, queries, keys, depth := q.Shape[0], q.Shape[1], k.Shape[1], q.Shape[2]/op.Heads
	split := func(x *Node) *Node { return x.Reshape(items, x.Shape[1], op.Heads, depth).Transpose(0, 2, 1, 3) }
	scores := split(q.Scale(float32(1/math.Sqrt(float64(depth))))).MatMul(MatMul{TransposeB: true}, split(k))
	if op.Causal {
		scores = scores.Add(e.graph.Literal(CausalMask(queries, keys), queries, keys))
	}
	if keyBias != nil {
		scores = scores.Add(keyBias.Reshape(keyBias.Shape[0], 1, 1, keys))
	}
	return e.drop(scores.Softmax(Softmax{}), op.Dropout).MatMul(MatMul{}, split(v)).Transpose(0, 2, 1, 3).Reshape(q.Shape...)
}

// CausalMask is what Causal adds to attention's scores, [queries, keys].
func CausalMask(queries, keys int) []float32 {
	mask := make([]float32, queries*keys)
	for i := range mask {
		if i%keys > i/keys {
			mask[i] = unseen
		}
	}
	return mask
}

// taps returns what lies under each place of the kernel along one spatial axis, for the count outputs there. Padding holds fill.
func taps(w Window, x *Node, spatial, count int, fill float32) (all []*Node) {
	axis, stride, before := spatial+2, w.Stride[spatial], w.PadBefore[spatial]
	outer, extent, inner := x.Shape[:axis].Size(), x.Shape[axis], x.Shape[axis+1:].Size()
	padded := x.Reshape(outer, extent, inner).padAxis(1, before, max(0, w.Kernel[spatial]-1+count*stride-before-extent))
	if fill != 0 {
		border := slices.Repeat([]float32{fill}, padded.Shape[1])
		clear(border[before : before+extent])
		padded = padded.Add(x.graph.Literal(border, len(border), 1))
	}
	for tap := range w.Kernel[spatial] {
		spaced := padded.Slice(1, tap, tap+count*stride).Reshape(outer*count, stride, inner).Slice(1, 0, 1)
		all = append(all, spaced.Reshape(x.Shape.With(axis, count)...))
	}
	return all
}

// convolve multiplies the weights by the patches under them, which it unfolds one axis at a time.
func convolve(op Conv, x, weights *Node, out Shape) *Node {
	for spatial, size := range op.Kernel {
		shape, parts := x.Shape.With(1, x.Shape[1]*size).With(spatial+2, out[spatial+2]), taps(op.Window, x, spatial, out[spatial+2], 0)
		for i, part := range parts {
			parts[i] = part.Reshape(x.Shape[:2].Size(), shape[2:].Size())
		}
		x = Joined(parts).Reshape(shape...)
	}
	items, places, depth := out[0], out[2:].Size(), weights.Shape[1:].Size()
	var groups Shape // A single product is left as one, for a card's library.
	if op.Groups > 1 {
		groups = Shape{op.Groups}
	}
	patches := x.Reshape(items, x.Shape[1], places).Transpose(1, 0, 2).Reshape(append(groups, depth, items*places)...)
	product := weights.Reshape(append(groups, out[1]/op.Groups, depth)...).MatMul(MatMul{}, patches)
	return product.Reshape(out[1], items, places).Transpose(1, 0, 2).Reshape(out...)
}

// Joined concatenates along axis 1, in halves, so that few copies are made of each part.
func Joined(parts []*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	return Joined(parts[:len(parts)/2]).Concat(1, Joined(parts[len(parts)/2:]))
}

// pool takes the innermost axis first, so that of equal values the first one wins, as in PyTorch.
func pool(w Window, x *Node, out Shape) *Node {
	for spatial := range slices.Backward(w.Kernel) {
		parts := taps(w, x, spatial, out[spatial+2], unseen)
		x = parts[0]
		for _, part := range parts[1:] {
			wins := part.Add(x.Scale(-1)).Apply(Positive)
			x = part.Multiply(wins).Add(x.Multiply(wins.from(1)))
		}
	}
	return x
}
