package transformer

import (
	"slices"

	"situ/internal/nn"
)

// hidden is a mask's value at padding; it is 0 at tokens.
const hidden = -1e4

// Pad gives the ids and their mask at a network's length.
func Pad(tokens []int32, length int) nn.Item {
	ids, mask := make([]int32, length), make([]float32, length)
	for i := copy(ids, tokens); i < length; i++ {
		mask[i] = hidden
	}
	return nn.Item{ids, mask}
}

// Tokens adds the two inputs that Pad fills.
func Tokens(g *nn.Graph, length int) (ids, mask *nn.Node) {
	return g.Input(nn.Int, 1, length), g.Input(nn.Float, 1, length)
}

// lengths are those to which texts are padded where each is compiled apart.
var lengths = []int{32, 64, 128, 256, 512}

// grain is what the length of a padded text is a multiple of, unless it is the longest.
const grain = 8

// Length returns the least length to which a number of tokens, at most Longest, may be padded.
func (c Config) Length(tokens int) int { return min(max(1, (tokens+grain-1)/grain)*grain, c.Longest()) }

// Reader runs a network whose first input has a row for each token, on texts of any length.
type Reader struct {
	*nn.Lengths
	config Config
}

// NewReader compiles nothing until it is needed.
func (c Config) NewReader(e nn.Executor, build func(length int) (*nn.Graph, error)) Reader {
	return Reader{nn.NewLengths(e, c.Length(grain), c.Length(2*grain), build), c}
}

// Length returns the length to which a number of tokens is padded.
func (r Reader) Length(tokens int) int {
	if i, _ := slices.BinarySearch(lengths, tokens); !r.Stretches && i < len(lengths) {
		tokens = lengths[i]
	}
	return r.config.Length(tokens)
}

// States is a bare BERT or RoBERTa. It gives the states of the first few tokens, and its last layer computes no others.
func (c Config) States(s nn.Scope, ids, mask *nn.Node, first int) *nn.Node {
	tables := s.At("embeddings")
	x := tables.Weight("word_embeddings.weight", c.Vocabulary, c.Width).Gather(ids).
		Add(tables.Weight("token_type_embeddings.weight", c.Types, c.Width).Slice(0, 0, 1)).
		Add(c.places(tables, "position_embeddings.weight", ids))
	x = tables.LayerNorm("LayerNorm", x, c.Epsilon).Dropout(c.Dropout)

	residual := func(s nn.Scope, x, branch *nn.Node) *nn.Node {
		return s.LayerNorm("output.LayerNorm", s.Linear("output.dense", branch, c.Width).Dropout(c.Dropout).Add(x), c.Epsilon)
	}
	for i := range c.Encoder.Layers {
		layer, all := s.At("encoder", "layer", i), x
		if i == c.Encoder.Layers-1 {
			x = x.Slice(1, 0, first)
		}
		self := layer.At("attention", "self")
		attended := self.Linear("query", x, c.Width).Attend(nn.Attention{Heads: c.Encoder.Heads, Dropout: c.AttentionDropout},
			self.Linear("key", all, c.Width), self.Linear("value", all, c.Width), mask)
		x = residual(layer.At("attention"), x, attended)
		x = residual(layer, x, layer.Linear("intermediate.dense", x, c.Encoder.Inner).Apply(nn.GELU))
	}
	return x
}

func (c Config) places(s nn.Scope, table string, ids *nn.Node) *nn.Node {
	return s.Weight(table, c.Positions, c.Width).Slice(0, c.Skipped, c.Skipped+ids.Shape[1])
}

// AllStates is the state of every token, in a model that has a head.
func (c Config) AllStates(s nn.Scope, ids, mask *nn.Node) *nn.Node {
	return c.States(s.At(c.prefix()), ids, mask, ids.Shape[1])
}

// Pooled is the vector [1, Width] that the family's classifier of sequences gives its last layer.
func (c Config) Pooled(s nn.Scope, ids, mask *nn.Node) *nn.Node {
	x, dense := c.States(s.At(c.prefix()), ids, mask, 1).Reshape(1, c.Width), "bert.pooler.dense"
	if c.Family == RoBERTa {
		x, dense = x.Dropout(c.Dropout), "classifier.dense"
	}
	return s.Linear(dense, x, c.Width).Apply(nn.Tanh).Dropout(c.Dropout)
}

// Classify is that last layer.
func (c Config) Classify(s nn.Scope, pooled *nn.Node, classes int) *nn.Node {
	if c.Family == RoBERTa {
		return s.Linear("classifier.out_proj", pooled, classes)
	}
	return s.Linear("classifier", pooled, classes)
}
