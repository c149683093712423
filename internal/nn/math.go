package nn

import "slices"

// Pixels adds an input of count RGB pictures, and normalises it. Mean and std are in bytes' units.
func (g *Graph) Pixels(count, width, height int, op Normalize) *Node {
	return derive(op, Shape{count, 3, height, width}, g.Input(Byte, count, height, width, 3))
}

// Square is a two-dimensional window that is padded by half its size.
func Square(size, stride int) Window {
	pad := []int{size / 2, size / 2}
	return Window{Kernel: []int{size, size}, Stride: []int{stride, stride}, PadBefore: pad, PadAfter: pad}
}

func (w Window) output(x Shape) Shape {
	check(len(x) == len(w.Kernel)+2, "a window %v cannot cover %v", w.Kernel, x)
	out := slices.Clone(x)
	for i, size := range w.Kernel {
		span := x[i+2] + w.PadBefore[i] + w.PadAfter[i] - size
		check(span >= 0 && w.Stride[i] > 0, "a window %v cannot cover %v", w, x)
		out[i+2] = span/w.Stride[i] + 1
	}
	return out
}

// Conv applies op. The bias may be nil.
func (x *Node) Conv(op Conv, weights, bias *Node) *Node {
	out := op.output(x.Shape).With(1, weights.Shape[0])
	check(weights.Shape[1]*op.Groups == x.Shape[1] && slices.Equal(weights.Shape[2:], op.Kernel),
		"weights %v do not fit %v in %d groups", weights.Shape, x.Shape, op.Groups)
	checkBias(weights, bias)
	return derive(op, out, withOptional(bias, x, weights)...)
}

// MaxPool applies MaxPool.
func (x *Node) MaxPool(w Window) *Node { return derive(MaxPool{w}, w.output(x.Shape), x) }

// Linear applies Linear. The bias may be nil.
func (x *Node) Linear(weights, bias *Node) *Node {
	check(len(weights.Shape) == 2 && weights.Shape[1] == x.Shape.Last(), "weights %v do not fit %v", weights.Shape, x.Shape)
	checkBias(weights, bias)
	return derive(Linear{}, x.Shape.With(len(x.Shape)-1, weights.Shape[0]), withOptional(bias, x, weights)...)
}

// Attend applies op with x as the queries, which may be the same for every item. The key bias may be nil.
func (x *Node) Attend(op Attention, keys, values, keyBias *Node) *Node {
	if !x.Batched && keys.Batched {
		x = x.repeat(keys)
	}
	check(len(x.Shape) == 3 && slices.Equal(keys.Shape, values.Shape) && slices.Equal(keys.Shape.With(1, x.Shape[1]), x.Shape) &&
		x.Shape[2]%op.Heads == 0 && x.Batched == keys.Batched, "%v cannot attend to %v with %d heads", x.Shape, keys.Shape, op.Heads)
	check(keyBias == nil || slices.Equal(keyBias.Shape, keys.Shape[:2]), "the key bias does not fit %v", keys.Shape)
	return derive(op, x.Shape, withOptional(keyBias, x, keys, values)...)
}

// Apply applies an activation.
func (x *Node) Apply(f Activation) *Node { return derive(f, x.Shape, x) }

// Add adds y, which is broadcast to x's shape as in NumPy.
func (x *Node) Add(y *Node) *Node { return x.pairwise(Add{}, "add %v to %v", y) }

// Multiply multiplies by y, which is broadcast as in Add.
func (x *Node) Multiply(y *Node) *Node { return x.pairwise(Multiply{}, "multiply %v into %v", y) }

// Scale multiplies by a number.
func (x *Node) Scale(factor float32) *Node { return x.Multiply(x.scalar(factor)) }

// Shift adds a number.
func (x *Node) Shift(term float32) *Node { return x.Add(x.scalar(term)) }

func (x *Node) scalar(value float32) *Node { return x.graph.Literal([]float32{value}, 1) }

// MatMul applies op to x and y.
func (x *Node) MatMul(op MatMul, y *Node) *Node {
	outer := len(x.Shape) - 2
	check(outer >= 0 && len(y.Shape) == len(x.Shape) && slices.Equal(x.Shape[:outer], y.Shape[:outer]) &&
		x.Batched == y.Batched && (outer > 0 || !x.Batched), "cannot multiply the matrices %v and %v", x.Shape, y.Shape)
	sides := func(s Shape, transposed bool) (rows, columns int) {
		if transposed {
			return s[outer+1], s[outer]
		}
		return s[outer], s[outer+1]
	}
	rows, depth := sides(x.Shape, op.TransposeA)
	other, columns := sides(y.Shape, op.TransposeB)
	check(depth == other, "cannot multiply the matrices %v and %v", x.Shape, y.Shape)
	return derive(op, x.Shape.With(outer, rows).With(outer+1, columns), x, y)
}

// Sum applies Sum.
func (x *Node) Sum(axis int) *Node {
	check(axis < len(x.Shape) && (axis > 0 || !x.Batched), "cannot sum along axis %d of %v", axis, x.Shape)
	if x.Shape[axis] == 1 {
		return x
	}
	return derive(Sum{axis}, x.Shape.With(axis, 1), x)
}

// Mean is Sum, divided by the axis's extent.
func (x *Node) Mean(axis int) *Node { return x.Sum(axis).Scale(1 / float32(x.Shape[axis])) }

// Softmax applies op.
func (x *Node) Softmax(op Softmax) *Node {
	check(len(x.Shape) > 1 || !x.Batched, "a softmax of %v would mix items", x.Shape)
	return derive(op, x.Shape, x)
}

// CrossEntropy is one item's loss, [1, 1], with x as its logits. The targets, of the same shape, hold the weight of each right answer.
func (x *Node) CrossEntropy(targets *Node) *Node {
	return x.Softmax(Softmax{Log: true}).Multiply(targets).Reshape(1, x.Shape.Size()).Sum(1).Scale(-1)
}

// Dropout has a Learner zero that share of the elements, and scale up the others. Elsewhere it does nothing.
func (x *Node) Dropout(rate float32) *Node {
	check(0 <= rate && rate < 1, "cannot drop a share of %g", rate)
	if rate == 0 || !x.graph.learning {
		return x
	}
	return derive(dropout{rate}, x.Shape, x)
}

func (x *Node) pairwise(op Op, doing string, y *Node) *Node {
	skipped := len(x.Shape) - len(y.Shape)
	check(skipped >= 0, "cannot "+doing, y.Shape, x.Shape)
	for i, extent := range y.Shape {
		check(extent == 1 || extent == x.Shape[skipped+i], "cannot "+doing, y.Shape, x.Shape)
	}
	if x.Batched != y.Batched {
		check(x.Batched && (skipped > 0 || y.Shape[0] == 1), "a constant %v cannot be spread along a batch", y.Shape)
	} else if x.Batched {
		check(skipped == 0 && x.Shape[0] == y.Shape[0], "batches %v and %v differ", x.Shape, y.Shape)
	}
	return derive(op, x.Shape, x, y)
}

func checkBias(weights, bias *Node) {
	if bias != nil {
		check(slices.Equal(bias.Shape, weights.Shape[:1]), "the bias %v does not fit %v", bias.Shape, weights.Shape)
	}
}

func withOptional(optional *Node, required ...*Node) []*Node {
	if optional == nil {
		return required
	}
	return append(required, optional)
}
