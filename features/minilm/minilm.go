// Package minilm embeds sentences with all-MiniLM-L6-v2.
package minilm

import (
	"context"
	"slices"

	"situ/features/hub"
	"situ/features/tokenize"
	"situ/features/transformer"
	"situ/internal/nn"
)

// Dim is the length of an embedding.
const Dim = 384

// lengths are the sizes to which texts are padded. The last is the model's own limit.
var lengths = []int{16, 64, 256}

// Model is safe for concurrent use.
type Model struct {
	tokenizer *tokenize.WordPiece
	encoders  *nn.Family[int]
}

// Load fetches hub.MiniLM. Nothing is compiled until it is needed.
func Load(ctx context.Context, e nn.Executor, cache hub.Cache) (*Model, error) {
	weights, dir, err := cache.Open(ctx, hub.MiniLM)
	if err != nil {
		return nil, err
	}
	tokenizer, err := tokenize.LoadWordPiece(dir)
	if err != nil {
		return nil, err
	}
	build := func(length int) (*nn.Graph, error) { return encoder(weights, length) }
	return &Model{tokenizer, nn.NewFamily(e, build)}, nil
}

// Embed returns text's embedding, of unit length. It reads the first 256 tokens.
func (m *Model) Embed(text string) ([]float32, error) {
	tokens := m.tokenizer.Encode(text, lengths[len(lengths)-1])
	var length int
	for _, length = range lengths {
		if length >= len(tokens) {
			break
		}
	}
	results, err := m.encoders.Run(length, transformer.Pad(tokens, length))
	if err != nil {
		return nil, err
	}
	return nn.Direction(slices.Collect(slices.Chunk(results[0][0][:len(tokens)*Dim], Dim))...), nil
}

// Close frees the compiled networks.
func (m *Model) Close() { m.encoders.Close() }
