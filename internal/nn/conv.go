package nn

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
