package xclip

import (
	"slices"

	"situ/features/tokenize"
	"situ/internal/nn"
)

// Sentences are padded to the first of these lengths that holds them all, and cut at the second.
const shortTokens, maxTokens = 24, tokenize.CLIPLimit

// Text is the text tower, which is compiled when it is first used. It is safe for concurrent use.
type Text struct {
	tokenizer *tokenize.CLIP
	lengths   *nn.Family[int]
}

// NewText returns the text tower.
func NewText(e nn.Executor, checkpoint nn.Checkpoint, tokenizer *tokenize.CLIP) *Text {
	return &Text{tokenizer, nn.NewFamily(e, func(length int) (*nn.Graph, error) { return textGraph(checkpoint, length) })}
}

// Embed returns a vector of length 1 for each sentence.
func (t *Text) Embed(sentences ...string) ([][]float32, error) {
	length := shortTokens
	tokens := make([][]int32, len(sentences))
	for i, sentence := range sentences {
		if tokens[i] = t.tokenizer.Encode(sentence, maxTokens); len(tokens[i]) > shortTokens {
			length = maxTokens
		}
	}
	items := make([]nn.Item, len(sentences))
	for i, ids := range tokens {
		// Attention is causal, so what follows the end token changes nothing.
		items[i] = nn.Item{append(ids, make([]int32, length-len(ids))...)}
	}
	results, err := t.lengths.Run(length, items...)
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(sentences))
	for i, result := range results {
		vectors[i] = nn.Unit(slices.Clone(result[0][(len(tokens[i])-1)*Dim:][:Dim]))
	}
	return vectors, nil
}

// Close frees the tower.
func (t *Text) Close() { t.lengths.Close() }
