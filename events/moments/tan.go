package moments

import (
	"fmt"
	"math"

	"situ/internal/nn"
)

func (l Layout) tan(g *nn.Graph, s nn.Scope, wording *nn.Node, v view) *nn.Node {
	cells, places := l.cells(), l.Clips*l.Clips
	clips := l.samples(s, v).Apply(nn.ReLU)
	if l.Samples > 1 {
		clips = clips.Reshape(1, l.Clips, l.Samples, l.Hidden).Mean(2).Reshape(1, l.Clips, l.Hidden)
	}
	candidates := l.stack(s.At("stack"), clips)

	sentence, length := l.sentence(s, wording, v, l.Hidden), 1.0
	if !l.Published {
		sentence, length = sentence.Shift(1), math.Sqrt(float64(l.Hidden)) // The cues pass before anything is learnt.
	}
	fused := s.Linear("moment", candidates, l.Hidden).Multiply(sentence)
	fused = fused.Multiply(fused.Multiply(fused).Sum(2).Shift(1e-12).Apply(nn.InverseRoot).Scale(float32(length)))

	// Candidates go to their places on the map, and come back, by products with tables of ones.
	place := func(c cell) int { return c.first*l.Clips + c.last }
	scatter := l.table(g, "scatter", places, len(cells), func(set func(int, int, float32)) {
		for i, c := range cells {
			set(place(c), i, 1)
		}
	})
	gather := l.table(g, "gather", len(cells), places, func(set func(int, int, float32)) {
		for i, c := range cells {
			set(i, place(c), 1)
		}
	})
	grid := fused.Transpose(0, 2, 1).Linear(scatter, nil).Reshape(1, l.Hidden, l.Clips, l.Clips)
	grid = l.context(g, s.At("context"), grid)
	return s.Linear("score", grid.Reshape(1, l.Hidden, places).Transpose(0, 2, 1), 1).Reshape(1, places).Linear(gather, nil)
}

// stack makes each diagonal from the one before, and returns them all as [1, candidates, Hidden].
func (l Layout) stack(s nn.Scope, clips *nn.Node) *nn.Node {
	x := clips.Transpose(0, 2, 1).Reshape(1, l.Hidden, 1, l.Clips)
	var all []*nn.Node
	for i, d := range l.diagonals() {
		w := nn.Tiled(1, d.kernel)
		if w.Stride = []int{1, d.stride}; l.Map == Convolution {
			x = s.Conv(fmt.Sprint(i), x, l.Hidden, w)
		} else if d.kernel > 1 {
			x = x.MaxPool(w)
		}
		all = append(all, x.Reshape(1, l.Hidden, x.Shape.Last()).Transpose(0, 2, 1))
	}
	return nn.Joined(all)
}

// context is the masked convolutions. Each place is divided by the number of places under the kernel that hold something.
// The published network pads once, for all its layers; a reduced one pads each, and clears what is no candidate.
func (l Layout) context(g *nn.Graph, s nn.Scope, x *nn.Node) *nn.Node {
	valid := make([]float32, l.Clips*l.Clips)
	for _, c := range l.cells() {
		valid[c.first*l.Clips+c.last] = 1
	}
	held := valid
	for layer := range l.Layers {
		pad, w := l.Kernel/2, nn.Square(l.Kernel, 1)
		if l.Published {
			pad *= map[bool]int{true: l.Layers}[layer == 0]
		}
		w.PadBefore, w.PadAfter = []int{pad, pad}, []int{pad, pad}
		weights := neighbours(held, x.Shape[2], l.Kernel, pad)
		for i, count := range weights {
			if weights[i] = min(count, 1) / max(count, 1); !l.Published {
				weights[i] *= valid[i] * float32(l.Kernel*l.Kernel)
			}
		}
		x = s.Conv(fmt.Sprint(layer), x, l.Hidden, w).Apply(nn.ReLU)
		x, held = x.Multiply(g.Literal(weights, x.Shape[2:]...)), weights
	}
	return x
}

// neighbours counts the values above 0 under each place of a kernel over a padded square.
func neighbours(square []float32, side, kernel, pad int) []float32 {
	out := side + 2*pad - kernel + 1
	counts := make([]float32, out*out)
	for i := range counts {
		for y := max(0, i/out-pad); y < min(side, i/out-pad+kernel); y++ {
			for x := max(0, i%out-pad); x < min(side, i%out-pad+kernel); x++ {
				if square[y*side+x] > 0 {
					counts[i]++
				}
			}
		}
	}
	return counts
}
