// Package xclip embeds frames and sentences in one space, with the two towers of X-CLIP.
package xclip

import (
	"situ/features/picture"
	"situ/internal/nn"
)

const (
	// Dim is the length of an embedding.
	Dim = 512
	// Frames is how many frames of a clip are embedded together.
	Frames = 4
	// Side is the size of the square that the network sees.
	Side = 224

	layers  = 12
	epsilon = 1e-5
)

func visionGraph(checkpoint nn.Checkpoint) (*nn.Graph, error) {
	const width, patch, heads = 768, 32, 12
	const grid = Side / patch
	const tokens = 1 + grid*grid
	attention := nn.Attention{Heads: heads}
	return nn.Build("xclip-vision", func(g *nn.Graph) []*nn.Node {
		root := g.Bind(checkpoint)
		tower := root.At("vision_model")
		embeddings := tower.At("embeddings")

		patches := nn.Conv{Groups: 1, Window: nn.Window{
			Kernel: []int{patch, patch}, Stride: []int{patch, patch}, PadBefore: []int{0, 0}, PadAfter: []int{0, 0},
		}}
		x := g.Pixels(Frames, Side, Side, picture.ImageNet).Conv(patches, embeddings.Weight("patch_embedding.weight", width, 3, patch, patch), nil)
		x = embeddings.Label("patch_embedding", x).Reshape(Frames, width, grid*grid).Transpose(0, 2, 1)
		// The class token is the same for every frame, so it joins the position embeddings.
		fixed := nn.Combine("with class", nn.Shape{tokens, width}, func(v [][]float32) []float32 {
			for i, value := range v[1] {
				v[0][i] += value
			}
			return v[0]
		}, embeddings.Weight("position_embedding.weight", tokens, width), embeddings.Weight("class_embedding", width))
		x = tower.LayerNorm("pre_layernorm", x.Pad([]int{0, 1, 0}, []int{0, 0, 0}).Add(fixed), epsilon)

		for i := range layers {
			layer := tower.At("encoder.layers", i)
			// Each frame gains a token that has attended to the other frames.
			message := layer.Linear("message_fc", x.Slice(1, 0, 1).Reshape(1, Frames, width), width)
			normed := layer.LayerNorm("message_ln", message, epsilon)
			message = message.Add(layer.Attention("message_attn", attention, normed, normed, normed))
			all := layer.LayerNorm("layer_norm1", x.Concat(1, message.Reshape(Frames, 1, width)), epsilon)
			kept := tokens
			if i == layers-1 {
				kept = 1 // Only the class token is read afterwards.
			}
			x = x.Slice(1, 0, kept).Add(layer.Attention("self_attn", attention, all.Slice(1, 0, kept), all, all))
			x = feedForward(layer, x)
		}
		x = tower.LayerNorm("post_layernorm", x, epsilon)
		return []*nn.Node{x.Linear(root.Weight("visual_projection.weight", Dim, width), nil)}
	})
}

// textGraph projects every token. A sentence's embedding is that of its end token.
func textGraph(checkpoint nn.Checkpoint, length int) (*nn.Graph, error) {
	const width, heads, vocabulary = 512, 8, 49408
	return nn.Build("xclip-text", func(g *nn.Graph) []*nn.Node {
		root := g.Bind(checkpoint)
		tower := root.At("text_model")
		positions := tower.Weight("embeddings.position_embedding.weight", maxTokens, width).Slice(0, 0, length)
		x := tower.Weight("embeddings.token_embedding.weight", vocabulary, width).Gather(g.Input(nn.Int, 1, length)).Add(positions)
		for i := range layers {
			layer := tower.At("encoder.layers", i)
			normed := layer.LayerNorm("layer_norm1", x, epsilon)
			x = x.Add(layer.Attention("self_attn", nn.Attention{Heads: heads, Causal: true}, normed, normed, normed))
			x = feedForward(layer, x)
		}
		x = tower.LayerNorm("final_layer_norm", x, epsilon)
		return []*nn.Node{x.Linear(root.Weight("text_projection.weight", Dim, width), nil)}
	})
}

func feedForward(layer nn.Scope, x *nn.Node) *nn.Node {
	width := x.Shape.Last()
	hidden := layer.Linear("mlp.fc1", layer.LayerNorm("layer_norm2", x, epsilon), 4*width).Apply(nn.QuickGELU)
	return x.Add(layer.Linear("mlp.fc2", hidden, width))
}
