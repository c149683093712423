package nn

import (
	"fmt"
	"slices"
)

// Reshape gives the elements another shape.
func (x *Node) Reshape(shape ...int) *Node {
	check(Shape(shape).Size() == x.Shape.Size(), "cannot reshape %v to %v", x.Shape, shape)
	return derive(Reshape{}, shape, x)
}

// Transpose applies Transpose.
func (x *Node) Transpose(order ...int) *Node {
	shape := make(Shape, len(x.Shape))
	for i := range shape {
		check(len(order) == len(shape) && slices.Contains(order, i) && (order[0] == 0 || !x.Batched), "cannot transpose %v by %v", x.Shape, order)
	}
	for i, axis := range order {
		shape[i] = x.Shape[axis]
	}
	return derive(Transpose{order}, shape, x)
}

// Concat appends y along an axis.
func (x *Node) Concat(axis int, y *Node) *Node {
	check(x.Batched == y.Batched && (axis > 0 || !x.Batched) && slices.Equal(x.Shape.With(axis, 0), y.Shape.With(axis, 0)),
		"cannot join %v and %v along axis %d", x.Shape, y.Shape, axis)
	return derive(Concat{axis}, x.Shape.With(axis, x.Shape[axis]+y.Shape[axis]), x, y)
}

// Slice keeps the extents from start up to end along an axis.
func (x *Node) Slice(axis, start, end int) *Node {
	check((axis > 0 || !x.Batched) && 0 <= start && start < end && end <= x.Shape[axis],
		"cannot slice %d:%d from axis %d of %v", start, end, axis, x.Shape)
	if end-start == x.Shape[axis] {
		return x
	}
	return derive(Slice{axis, start}, x.Shape.With(axis, end-start), x)
}

// Pad applies Pad.
func (x *Node) Pad(before, after []int) *Node {
	check(len(before) == len(x.Shape) && len(after) == len(x.Shape) && (before[0]+after[0] == 0 || !x.Batched),
		"cannot pad %v by %v and %v", x.Shape, before, after)
	shape := slices.Clone(x.Shape)
	for i := range shape {
		shape[i] += before[i] + after[i]
	}
	return derive(Pad{before, after}, shape, x)
}

// Gather returns the rows of the table x that ids name.
func (x *Node) Gather(ids *Node) *Node {
	check(len(x.Shape) == 2 && ids.Type == Int, "cannot gather from %v", x.Shape)
	return derive(Gather{}, append(slices.Clone(ids.Shape), x.Shape[1]), x, ids)
}

// repeat makes the constant x part of the batch that like belongs to.
func (x *Node) repeat(like *Node) *Node {
	check(!x.Batched && like.Batched && x.Shape[0] == 1 && like.Shape[0] == 1, "cannot repeat %v like %v", x.Shape, like.Shape)
	return derive(Repeat{}, x.Shape, x, like)
}

// Permute transposes a constant as it is loaded, so that the result is a constant too.
func (x *Node) Permute(order ...int) *Node {
	shape := x.Transpose(order...).Shape
	strides := make([]int, len(order))
	for i, axis := range order {
		strides[i] = x.Shape[axis+1:].Size()
	}
	return Combine(fmt.Sprint("permuted", order), shape, func(v [][]float32) []float32 { return Strided(v[0], shape, strides) }, x)
}
