// Package vgg describes VGG16, as torchvision and timm name its tensors.
package vgg

import (
	"fmt"

	"situ/features/picture"
	"situ/internal/nn"
)

// Side is the size of the square that the network sees.
const Side = 224

// Graph takes one picture to the 4,096 values of "fc6" or "fc7", after the ReLU.
func Graph(checkpoint nn.Checkpoint, layer string) (*nn.Graph, error) {
	const width = 4096
	return nn.Build("vgg16", func(g *nn.Graph) []*nn.Node {
		root := g.Bind(checkpoint)
		x, index := g.Pixels(1, Side, Side, picture.ImageNet), 0
		for _, group := range [][]int{{64, 64}, {128, 128}, {256, 256, 256}, {512, 512, 512}, {512, 512, 512}} {
			// The ReLUs and pools take up numbers too.
			for _, channels := range group {
				if x = root.Conv(fmt.Sprint("features.", index), x, channels, nn.Square(3, 1)); index == 0 {
					x.Name = "" // It stays out of int8: rounding the pixels again would double the network's error.
				}
				x, index = x.Apply(nn.ReLU), index+2
			}
			x, index = x.MaxPool(nn.Tiled(2, 2)), index+1
		}

		flat := x.Reshape(1, x.Shape.Size())
		var fc6, fc7 *nn.Node
		if _, timm := checkpoint.Shape("pre_logits.fc1.weight"); timm {
			fc6 = dense(root, "pre_logits.fc1", flat, width, x.Shape[1], x.Shape[2], x.Shape[3]).Apply(nn.ReLU)
			fc7 = dense(root, "pre_logits.fc2", fc6, width, width, 1, 1).Apply(nn.ReLU)
		} else {
			fc6 = root.Linear("classifier.0", flat, width).Apply(nn.ReLU)
			fc7 = root.Linear("classifier.3", fc6, width).Apply(nn.ReLU)
		}
		return []*nn.Node{map[string]*nn.Node{"fc6": fc6, "fc7": fc7}[layer]}
	})
}

// dense applies a linear layer that is stored as a convolution over the whole of its input.
func dense(root nn.Scope, name string, x *nn.Node, shape ...int) *nn.Node {
	layer := root.At(name)
	rows := nn.Combine("flat", nn.Shape{shape[0], x.Shape.Last()}, func(v [][]float32) []float32 { return v[0] }, layer.Weight("weight", shape...))
	return root.Label(name, x.Linear(rows, layer.Weight("bias", shape[0])))
}
