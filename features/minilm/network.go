package minilm

import (
	"situ/features/transformer"
	"situ/internal/nn"
)

var config = transformer.Config{
	Family: transformer.BERT, Vocabulary: 30522, Width: Dim, Positions: 512, Types: 2, Epsilon: 1e-12,
	Encoder: transformer.Stack{Layers: 6, Heads: 12, Inner: 1536},
}

// encoder is BERT, from ids and their mask to each token's state.
func encoder(weights nn.Checkpoint, length int) (*nn.Graph, error) {
	return nn.Build("minilm", func(g *nn.Graph) []*nn.Node {
		g.Exact = true // Trained heads then see the same inputs on every machine.
		ids, mask := transformer.Tokens(g, length)
		return []*nn.Node{config.States(g.Bind(weights), ids, mask, length)}
	})
}
