package nn

import (
	"fmt"
	"math"
	"slices"
)

// gradients differentiates an expanded graph in reverse. Given the gradient of one node, it returns those of the
// leaves, with nil for a leaf that has no bearing on that node.
func gradients(of, seed *Node, leaves []*Node) []*Node {
	order, varies := ordered(of), map[*Node]bool{}
	for _, leaf := range leaves {
		varies[leaf] = true
	}
	for _, n := range order {
		varies[n] = varies[n] || slices.ContainsFunc(n.In, func(in *Node) bool { return varies[in] })
	}
	slopes := map[*Node]*Node{of: seed}
	for _, n := range slices.Backward(order) {
		if f, ok := n.Op.(Activation); slopes[n] == nil || ok && f == Positive {
			continue
		}
		for i, in := range n.In {
			if varies[in] {
				slopes[in] = plus(slopes[in], backward(n, i, slopes[n]))
			}
		}
	}
	found := make([]*Node, len(leaves))
	for i, leaf := range leaves {
		found[i] = slopes[leaf]
	}
	return found
}

// plus adds to a sum that may not have begun.
func plus(sum, term *Node) *Node {
	if sum == nil {
		return term
	}
	return sum.Add(term)
}

// backward returns the gradient of n's argument i, given n's own.
func backward(n *Node, i int, dy *Node) *Node {
	x, last := n.In[i], len(n.Shape)-1
	switch op := n.Op.(type) {
	case Add, Broadcast:
		return dy.sumTo(x.Shape)
	case Multiply:
		return dy.Multiply(n.In[1-i]).sumTo(x.Shape)
	case MatMul:
		return productBackward(op, n.In[0], n.In[1], i, dy)
	case Conv:
		return op.backward(n.In[0], n.In[1], i, dy)
	case Sum:
		return dy.broadcast(x.Shape)
	case Softmax:
		if op.Log {
			return dy.Add(n.Apply(Exp).Multiply(dy.Sum(last).Scale(-1)))
		}
		return dy.Add(dy.Multiply(n).Sum(last).Scale(-1)).Multiply(n)
	case LayerNorm:
		return normBackward(op, n.In[0], n.In[1], i, dy)
	case Activation:
		return dy.Multiply(slope(op, x, n))
	case Reshape:
		return dy.Reshape(x.Shape...)
	case Transpose:
		back := make([]int, len(op.Order))
		for to, from := range op.Order {
			back[from] = to
		}
		return dy.Transpose(back...)
	case Concat:
		start := i * n.In[0].Shape[op.Axis]
		return dy.Slice(op.Axis, start, start+x.Shape[op.Axis])
	case Slice:
		return dy.padAxis(op.Axis, op.Start, x.Shape[op.Axis]-op.Start-n.Shape[op.Axis])
	case Pad:
		for axis, before := range op.Before {
			dy = dy.Slice(axis, before, before+x.Shape[axis])
		}
		return dy
	case Gather:
		// Only a table that is computed comes here. Rows of a parameter are gathered by the Learner.
		count, width := x.Shape[0], x.Shape[1]
		identity := make([]float32, count*count)
		for row := range count {
			identity[row*count+row] = 1
		}
		picked := x.graph.Literal(identity, count, count).Gather(n.In[1])
		return picked.rows().MatMul(MatMul{TransposeA: true}, dy.Reshape(n.In[1].Shape.Size(), width))
	}
	panic(fmt.Sprintf("%T has no gradient", n.Op))
}

func productBackward(op MatMul, a, b *Node, i int, dy *Node) *Node {
	switch {
	case i == 0 && op.TransposeA:
		return b.MatMul(MatMul{op.TransposeB, true}, dy)
	case i == 0:
		return dy.MatMul(MatMul{false, !op.TransposeB}, b)
	case op.TransposeB:
		return dy.MatMul(MatMul{true, op.TransposeA}, a)
	}
	return a.MatMul(MatMul{!op.TransposeA, false}, dy)
}

func normBackward(op LayerNorm, x, scale *Node, i int, dy *Node) *Node {
	if i == 2 {
		return dy.sumTo(scale.Shape)
	}
	last := len(x.Shape) - 1
	centred := x.Add(x.Mean(last).Scale(-1))
	gain := centred.Multiply(centred).Mean(last).Shift(op.Epsilon).Apply(InverseRoot)
	normal := centred.Multiply(gain)
	if i == 1 {
		return dy.Multiply(normal).sumTo(scale.Shape)
	}
	g := dy.Multiply(scale)
	return normal.Multiply(g.Multiply(normal).Mean(last)).Add(g.Mean(last)).Scale(-1).Add(g).Multiply(gain)
}

// slope is f's derivative at x, where y is f(x).
func slope(f Activation, x, y *Node) *Node {
	switch f {
	case ReLU:
		return x.Apply(Positive)
	case ReLU6:
		return x.Apply(Positive).Multiply(x.from(6).Apply(Positive))
	case GELU:
		density := x.Multiply(x).Scale(-0.5).Apply(Exp).Scale(1 / (math.Sqrt2 * math.SqrtPi))
		return x.Scale(1 / math.Sqrt2).Apply(Erf).Scale(0.5).Shift(0.5).Add(density.Multiply(x))
	case QuickGELU:
		gate := x.Scale(1.702).Apply(Sigmoid)
		return gate.from(1).Multiply(y).Scale(1.702).Add(gate)
	case Sigmoid:
		return y.from(1).Multiply(y)
	case Tanh:
		return y.Multiply(y).from(1)
	case Exp:
		return y
	case Erf:
		return x.Multiply(x).Scale(-1).Apply(Exp).Scale(2 / math.SqrtPi)
	case InverseRoot:
		return y.Multiply(y).Multiply(y).Scale(-0.5)
	}
	panic(fmt.Sprintf("activation %d has no gradient", f))
}

// from subtracts x from a number.
func (x *Node) from(value float32) *Node { return x.Scale(-1).Shift(value) }

// rows joins all axes but the last.
func (x *Node) rows() *Node { return x.Reshape(x.Shape.Size()/x.Shape.Last(), x.Shape.Last()) }

func (x *Node) broadcast(shape Shape) *Node { return derive(Broadcast{}, shape, x) }

func (x *Node) padAxis(axis, before, after int) *Node {
	if before+after == 0 {
		return x
	}
	none := make(Shape, len(x.Shape))
	return x.Pad(none.With(axis, before), none.With(axis, after))
}

// sumTo undoes a broadcast from shape.
func (x *Node) sumTo(shape Shape) *Node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	skipped := len(x.Shape) - len(shape)
	x = x.Reshape(append(Shape{x.Shape[:skipped].Size()}, x.Shape[skipped:]...)...).Sum(0)
	for axis, extent := range shape {
		if extent == 1 {
			x = x.Sum(axis + 1)
		}
	}
	return x.Reshape(shape...)
}
