// Package transformer runs BERT, RoBERTa and BART, and reads and writes them in Hugging Face's layout.
package transformer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// The families, as config.json names them.
const (
	BERT    = "bert"
	RoBERTa = "roberta"
	BART    = "bart"
)

// Stack is the size of an encoder or a decoder.
type Stack struct{ Layers, Heads, Inner int }

// Config is a model's architecture.
type Config struct {
	Family                              string
	Vocabulary, Width, Positions, Types int
	Encoder, Decoder                    Stack
	Epsilon                             float32
	// Dropout applies to states, and the others to attention's weights and to BART's inner layer.
	Dropout, AttentionDropout, InnerDropout float32
	// Skipped is how many rows of the table of positions come before the first token's.
	Skipped int
	// DecoderStart is the token that BART's decoder is given first.
	DecoderStart int32
}

// Longest is the most tokens that the model reads.
func (c Config) Longest() int { return c.Positions - c.Skipped }

// stored is config.json. BART has its own names for most things.
type stored struct {
	Family     string `json:"model_type"`
	Vocabulary int    `json:"vocab_size"`
	Positions  int    `json:"max_position_embeddings"`
	Pad        int    `json:"pad_token_id"`

	Width            int     `json:"hidden_size"`
	Types            int     `json:"type_vocab_size"`
	Layers           int     `json:"num_hidden_layers"`
	Heads            int     `json:"num_attention_heads"`
	Inner            int     `json:"intermediate_size"`
	Epsilon          float32 `json:"layer_norm_eps"`
	Dropout          float32 `json:"hidden_dropout_prob"`
	AttentionDropout float32 `json:"attention_probs_dropout_prob"`
	Activation       string  `json:"hidden_act"`
	Placing          string  `json:"position_embedding_type"`
	Causal           bool    `json:"is_decoder"`

	BARTWidth            int     `json:"d_model"`
	EncoderLayers        int     `json:"encoder_layers"`
	EncoderHeads         int     `json:"encoder_attention_heads"`
	EncoderInner         int     `json:"encoder_ffn_dim"`
	DecoderLayers        int     `json:"decoder_layers"`
	DecoderHeads         int     `json:"decoder_attention_heads"`
	DecoderInner         int     `json:"decoder_ffn_dim"`
	BARTDropout          float32 `json:"dropout"`
	BARTAttentionDropout float32 `json:"attention_dropout"`
	InnerDropout         float32 `json:"activation_dropout"`
	BARTActivation       string  `json:"activation_function"`
	Scaled               bool    `json:"scale_embedding"`
	DecoderStart         int32   `json:"decoder_start_token_id"`
}

func parseConfig(data []byte) (c Config, err error) {
	// These are transformers' defaults.
	s := stored{Pad: 1, Types: 2, Epsilon: 1e-12, Dropout: 0.1, AttentionDropout: 0.1, BARTDropout: 0.1, DecoderStart: 2}
	if err := json.Unmarshal(data, &s); err != nil {
		return c, err
	}
	c = Config{Family: s.Family, Vocabulary: s.Vocabulary, Positions: s.Positions}
	switch s.Family {
	case RoBERTa:
		c.Skipped = s.Pad + 1
		fallthrough
	case BERT:
		c.Width, c.Types, c.Encoder = s.Width, s.Types, Stack{s.Layers, s.Heads, s.Inner}
		c.Epsilon, c.Dropout, c.AttentionDropout = s.Epsilon, s.Dropout, s.AttentionDropout
	case BART:
		c.Width, c.Skipped, c.Positions, c.DecoderStart = s.BARTWidth, 2, s.Positions+2, s.DecoderStart
		c.Encoder, c.Decoder = Stack{s.EncoderLayers, s.EncoderHeads, s.EncoderInner}, Stack{s.DecoderLayers, s.DecoderHeads, s.DecoderInner}
		c.Epsilon, c.Dropout, c.AttentionDropout, c.InnerDropout = 1e-5, s.BARTDropout, s.BARTAttentionDropout, s.InnerDropout
	default:
		return c, fmt.Errorf("its model_type is %q, not bert, roberta or bart", s.Family)
	}
	const fewestPositions = 32
	whole := func(s Stack) bool { return min(s.Layers, s.Heads, s.Inner) > 0 }
	switch {
	case cmp.Or(s.Activation, s.BARTActivation, "gelu") != "gelu", cmp.Or(s.Placing, "absolute") != "absolute", s.Scaled, s.Causal:
		return c, errors.New("situ has only GELU, absolute positions, unscaled embeddings and encoders that see both ways")
	case min(c.Vocabulary, c.Width) <= 0, c.Skipped < 0, c.Longest() < fewestPositions, !whole(c.Encoder), c.Family == BART && !whole(c.Decoder):
		return c, errors.New("one of the model's sizes is missing or too small")
	}
	return c, nil
}
