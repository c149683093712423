package nn

import "slices"

// Padded is a window of any rank that is padded by half its size.
func Padded(kernel, stride []int) Window {
	pad := make([]int, len(kernel))
	for axis, size := range kernel {
		pad[axis] = size / 2
	}
	return Window{Kernel: kernel, Stride: stride, PadBefore: pad, PadAfter: pad}
}

// Tiled is a window that covers each value once.
func Tiled(kernel ...int) Window {
	none := make([]int, len(kernel))
	return Window{Kernel: kernel, Stride: kernel, PadBefore: none, PadAfter: none}
}

// Conv applies a convolution that has a bias.
func (s Scope) Conv(name string, x *Node, out int, w Window) *Node {
	layer := s.At(name)
	return s.Label(name, x.Conv(Conv{w, 1}, layer.Weight("weight", append(Shape{out, x.Shape[1]}, w.Kernel...)...), layer.Weight("bias", out)))
}

// Clip adds an input of square RGB pictures that follow each other, as [1, 3, frames, side, side].
func (g *Graph) Clip(frames, side int, op Normalize) *Node {
	return g.Pixels(frames, side, side, op).Reshape(1, frames, 3, side, side).Transpose(0, 2, 1, 3, 4)
}

// Convolver is a Trainer whose convolutions take weights that are computed. Others are given products with unfolded patches,
// which hold each value once for each place of the kernel.
type Convolver interface{ Convolves() }

// direct reports whether both gradients of a convolution are convolutions too.
func (op Conv) direct() bool { return op.Groups == 1 && slices.Max(op.Stride) == 1 }

// apply leaves to Pad the padding that is wider than the kernel reaches, which the gradient would have to cut off.
func (op Conv) apply(x, weights *Node) *Node {
	op.PadBefore, op.PadAfter = slices.Clone(op.PadBefore), slices.Clone(op.PadAfter)
	for i, size := range op.Kernel {
		before, after := min(op.PadBefore[i], size-1), min(op.PadAfter[i], size-1)
		x = x.padAxis(i+2, op.PadBefore[i]-before, op.PadAfter[i]-after)
		op.PadBefore[i], op.PadAfter[i] = before, after
	}
	return x.Conv(op, weights, nil)
}

// backward gives x the convolution of dy with the mirrored weights, and the weights that of x with dy, over the items.
func (op Conv) backward(x, weights *Node, i int, dy *Node) *Node {
	swapped := func(n *Node) *Node { return n.Transpose([]int{1, 0, 2, 3, 4}[:len(n.Shape)]...) }
	if i == 1 {
		op.Kernel = dy.Shape[2:]
		return swapped(swapped(x).Conv(op, swapped(dy), nil))
	}
	op.PadBefore, op.PadAfter = slices.Clone(op.PadBefore), slices.Clone(op.PadAfter)
	for axis, size := range op.Kernel {
		op.PadBefore[axis], op.PadAfter[axis] = size-1-op.PadBefore[axis], size-1-op.PadAfter[axis]
	}
	places := Shape(op.Kernel).Size()
	mirror := make([]float32, places*places)
	for place := range places {
		mirror[place*places+places-1-place] = 1
	}
	mirrored := weights.Reshape(weights.Shape[:2].Size(), places).MatMul(MatMul{}, x.graph.Literal(mirror, places, places))
	return dy.Conv(op, swapped(mirrored.Reshape(weights.Shape...)), nil)
}
