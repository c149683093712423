// Package minilm embeds sentences with all-MiniLM-L6-v2.
package minilm

import (
	"context"

	"gonum.org/v1/gonum/blas/blas32"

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
	return pool(results[0][0][:len(tokens)*Dim]), nil
}

// pool returns the direction of the mean of the tokens' states.
func pool(states []float32) []float32 {
	sum := blas32.Vector{N: Dim, Inc: 1, Data: make([]float32, Dim)}
	for i, v := range states {
		sum.Data[i%Dim] += v
	}
	blas32.Scal(1/blas32.Nrm2(sum), sum)
	return sum.Data
}

// Close frees the compiled networks.
func (m *Model) Close() { m.encoders.Close() }
