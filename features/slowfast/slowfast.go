// Package slowfast describes SlowFast R50 8x8, as PyTorchVideo and the Caffe2 original name its tensors.
package slowfast

import (
	"errors"

	"situ/internal/nn"
)

// The fast pathway sees Frames squares of size Side.
const (
	Frames = 32
	Side   = 256
)

// SlowFrames picks the slow pathway's frames from those, as evenly as can be from the first to the last.
var SlowFrames = []int{0, 4, 8, 13, 17, 22, 26, 31}

// The pathways.
const slow, fast = 0, 1

var (
	depths   = []int{3, 4, 6, 3}
	kinetics = nn.Normalize{Mean: [3]float32{0.45 * 255, 0.45 * 255, 0.45 * 255}, Std: [3]float32{0.225 * 255, 0.225 * 255, 0.225 * 255}}
)

// Graph takes the frames of the slow and the fast pathway to 2,048 values of the one and 256 of the other.
// The layer "pool" is what the classifier sees: the mean of four overlapping pools of 7x7. In "mean", all 8x8 places count alike.
func Graph(checkpoint nn.Checkpoint, layer string) (*nn.Graph, error) {
	n := network{names: pyTorchVideo{}}
	_, isCaffe2 := checkpoint.Shape("t_conv1_w")
	if isCaffe2 {
		checkpoint, n.names = blobs{checkpoint}, caffe2{}
	}
	g, err := nn.Build("slowfast", func(g *nn.Graph) []*nn.Node {
		n.root = g.Bind(checkpoint)
		x := [2]*nn.Node{
			slow: n.stem(slow, g.Clip(len(SlowFrames), Side, kinetics), 64, 1),
			fast: n.stem(fast, g.Clip(Frames, Side, kinetics), 8, 5),
		}
		for stage := range depths {
			lateral := n.conv(n.names.fusion(stage), x[fast], 2*x[fast].Shape[1], nn.Padded([]int{7, 1, 1}, []int{4, 1, 1}))
			x[slow] = n.stage(slow, stage, x[slow].Concat(1, lateral.Apply(nn.ReLU)))
			x[fast] = n.stage(fast, stage, x[fast])
		}
		return []*nn.Node{average(g, x[slow], layer).Concat(1, average(g, x[fast], layer))}
	})
	if err != nil && isCaffe2 {
		err = errors.New(endings.Replace(err.Error())) // It names the tensor as the file does.
	}
	return g, err
}

type network struct {
	root  nn.Scope
	names names
}

func (n network) conv(name layerName, x *nn.Node, out int, w nn.Window) *nn.Node {
	return n.root.ConvNorm(name.conv, name.norm, x, out, w)
}

// window spans frames and a square, and strides across the picture only.
func window(frames, size, stride int) nn.Window {
	return nn.Padded([]int{frames, size, size}, []int{1, stride, stride})
}

func (n network) stem(pathway int, x *nn.Node, out, frames int) *nn.Node {
	return n.conv(n.names.stem(pathway), x, out, window(frames, 7, 2)).Apply(nn.ReLU).MaxPool(window(1, 3, 2))
}

func (n network) stage(pathway, stage int, x *nn.Node) *nn.Node {
	inner, frames := 8<<stage, 3
	if pathway == slow {
		inner *= 8
		if stage < 2 {
			frames = 1
		}
	}
	for block := range depths[stage] {
		name := func(branch string) layerName { return n.names.block(pathway, stage, block, branch) }
		stride, shortcut := 1, x
		if block == 0 {
			stride = min(stage+1, 2)
			shortcut = n.conv(name(""), x, 4*inner, window(1, 1, stride))
		}
		x = n.conv(name("a"), x, inner, window(frames, 1, 1)).Apply(nn.ReLU)
		x = n.conv(name("b"), x, inner, window(1, 3, stride)).Apply(nn.ReLU)
		x = n.conv(name("c"), x, 4*inner, window(1, 1, 1)).Add(shortcut).Apply(nn.ReLU)
	}
	return x
}

// average weighs each place by the pools that cover it.
func average(g *nn.Graph, x *nn.Node, layer string) *nn.Node {
	frames, side := x.Shape[2], x.Shape[3]
	pool := map[string]int{"pool": 7, "mean": side}[layer]
	pools := side - pool + 1
	share := func(i int) float32 { return float32(min(i+1, side-i, pools)) / float32(pools*pool) }
	weights := make([]float32, frames*side*side)
	for i := range weights {
		weights[i] = share(i%side) * share(i/side%side) / float32(frames)
	}
	return x.Reshape(1, x.Shape[1], len(weights)).Linear(g.Literal(weights, 1, len(weights)), nil).Reshape(1, x.Shape[1])
}
