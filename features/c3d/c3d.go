// Package c3d describes C3D, as Davide Abati's c3d.pickle and MMAction2 name its tensors.
package c3d

import (
	"slices"

	"situ/internal/nn"
)

// The network sees Frames squares of size Side.
const (
	Frames = 16
	Side   = 112
)

// layout is what differs between checkpoints.
type layout struct {
	convolutions [5][]string
	// mean is for red, green and blue, whichever order the filters take them in.
	mean [3]float32
	bgr  bool
}

var (
	// caffe keeps the filters of the original, which read frames with OpenCV and took off the mean of Sports-1M.
	caffe = layout{
		convolutions: [5][]string{{"conv1"}, {"conv2"}, {"conv3a", "conv3b"}, {"conv4a", "conv4b"}, {"conv5a", "conv5b"}},
		mean:         [3]float32{101.41, 97.66, 90.25}, bgr: true,
	}
	mmaction = layout{
		convolutions: [5][]string{
			{"conv1a.conv"}, {"conv2a.conv"}, {"conv3a.conv", "conv3b.conv"}, {"conv4a.conv", "conv4b.conv"}, {"conv5a.conv", "conv5b.conv"},
		},
		mean: [3]float32{104, 117, 128},
	}

	cube = nn.Padded([]int{3, 3, 3}, []int{1, 1, 1})
)

// Graph takes one clip to the 4,096 values of "fc6" or "fc7", after the ReLU.
func Graph(checkpoint nn.Checkpoint, layer string) (*nn.Graph, error) {
	const width = 4096
	l := mmaction
	if _, ok := checkpoint.Shape("conv1.weight"); ok {
		l = caffe
	}
	return nn.Build("c3d", func(g *nn.Graph) []*nn.Node {
		root := g.Bind(checkpoint)
		x := g.Clip(Frames, Side, nn.Normalize{Mean: l.mean, Std: [3]float32{1, 1, 1}})
		for group, channels := range []int{64, 128, 256, 512, 512} {
			for _, name := range l.convolutions[group] {
				if x = root.Conv(name, x, channels, cube); group == 0 && l.bgr {
					x.In[1] = forRGB(x.In[1])
				}
				x = x.Apply(nn.ReLU)
			}
			pool := nn.Tiled(2, 2, 2)
			switch group {
			case 0:
				pool = nn.Tiled(1, 2, 2)
			case 4:
				pool.PadBefore, pool.PadAfter = []int{0, 1, 1}, []int{0, 1, 1}
			}
			x = x.MaxPool(pool)
		}
		fc6 := root.Linear("fc6", x.Reshape(1, x.Shape.Size()), width).Apply(nn.ReLU)
		fc7 := root.Linear("fc7", fc6, width).Apply(nn.ReLU)
		return []*nn.Node{map[string]*nn.Node{"fc6": fc6, "fc7": fc7}[layer]}
	})
}

// forRGB turns filters that take blue first into ones that take red first.
func forRGB(filters *nn.Node) *nn.Node {
	taps := filters.Shape[2:].Size()
	return nn.Combine("for RGB", filters.Shape, func(v [][]float32) []float32 {
		for filter := range slices.Chunk(v[0], 3*taps) {
			copy(filter, slices.Concat(filter[2*taps:], filter[taps:2*taps], filter[:taps]))
		}
		return v[0]
	}, filters)
}
