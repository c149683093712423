package transformer

import "situ/internal/nn"

// Encode is BART's encoder.
func (c Config) Encode(s nn.Scope, ids, mask *nn.Node) *nn.Node {
	x := c.embed(s, "encoder", ids)
	for i := range c.Encoder.Layers {
		layer := s.At("model", "encoder", "layers", i)
		x = c.attend(layer, "self_attn", nn.Attention{Heads: c.Encoder.Heads}, x, x, mask)
		x = c.feedForward(layer, x, c.Encoder.Inner)
	}
	return x
}

// Decode is BART's decoder. It gives each token's state, which knows nothing of the later ones.
func (c Config) Decode(s nn.Scope, ids, encoded, mask *nn.Node) *nn.Node {
	x := c.embed(s, "decoder", ids)
	for i := range c.Decoder.Layers {
		layer := s.At("model", "decoder", "layers", i)
		x = c.attend(layer, "self_attn", nn.Attention{Heads: c.Decoder.Heads, Causal: true}, x, x, nil)
		x = c.attend(layer, "encoder_attn", nn.Attention{Heads: c.Decoder.Heads}, x, encoded, mask)
		x = c.feedForward(layer, x, c.Decoder.Inner)
	}
	return x
}

// Words is BART's table of embeddings, whose product with a decoder's state gives the next token's logits.
func (c Config) Words(s nn.Scope) *nn.Node {
	return s.Weight("model.shared.weight", c.Vocabulary, c.Width)
}

func (c Config) embed(s nn.Scope, side string, ids *nn.Node) *nn.Node {
	own := s.At("model", side)
	x := c.Words(s).Gather(ids).Add(c.places(own, "embed_positions.weight", ids))
	return own.LayerNorm("layernorm_embedding", x, c.Epsilon).Dropout(c.Dropout)
}

func (c Config) attend(layer nn.Scope, name string, op nn.Attention, x, source, mask *nn.Node) *nn.Node {
	s := layer.At(name)
	op.Dropout = c.AttentionDropout
	attended := s.Linear("q_proj", x, c.Width).Attend(op, s.Linear("k_proj", source, c.Width), s.Linear("v_proj", source, c.Width), mask)
	return layer.LayerNorm(name+"_layer_norm", s.Linear("out_proj", attended, c.Width).Dropout(c.Dropout).Add(x), c.Epsilon)
}

func (c Config) feedForward(layer nn.Scope, x *nn.Node, inner int) *nn.Node {
	wide := layer.Linear("fc1", x, inner).Apply(nn.GELU).Dropout(c.InnerDropout)
	return layer.LayerNorm("final_layer_norm", layer.Linear("fc2", wide, c.Width).Dropout(c.Dropout).Add(x), c.Epsilon)
}
