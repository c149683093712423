package relations

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"situ/features/transformer"
	"situ/internal/nn"
)

// Network is a model other than a head, apart from its weights: what training and scoring share.
type Network struct {
	Design
	// Encoder is nil for VideoOnly.
	Encoder *transformer.Pretrained
}

// Check says what is wrong with a choice of design and encoder.
func (n Network) Check() error {
	switch {
	case n.Encoder == nil:
	case n.Kind == Seq2Seq && n.Encoder.Family != transformer.BART:
		return fmt.Errorf("a seq2seq model needs BART, not %s", n.Encoder.Family)
	case n.Kind != Seq2Seq && n.Encoder.Family == transformer.BART:
		return fmt.Errorf("a %s model needs BERT or RoBERTa, not BART", n.Kind)
	case n.Kind == Seq2Seq && len(slices.Compact(slices.Sorted(slices.Values(n.Answers())))) < len(Labels):
		return errors.New("the tokenizer does not tell the relations' words apart")
	}
	return n.Design.Check()
}

// Length is the least size of the network that reads some tokens.
func (n Network) Length(tokens []int32) int { return n.config().Length(len(tokens)) }

// config has no positions if the network reads no text, so its one length is 0.
func (n Network) config() transformer.Config {
	if n.Encoder == nil {
		return transformer.Config{}
	}
	return n.Encoder.Config
}

// joinedWidth is that of the layers that read video.
const joinedWidth = 512

// Logits adds the inputs that Item fills, and classifies a pair. It is for any kind but Seq2Seq.
func (n Network) Logits(g *nn.Graph, weights nn.Checkpoint, length int) *nn.Node {
	s, text := g.Bind(weights), (*nn.Node)(nil)
	switch {
	case n.Pool == TwoEvents:
		ids, mask := transformer.Tokens(g, length)
		means := g.Input(nn.Float, 1, 2, length).MatMul(nn.MatMul{}, n.Encoder.AllStates(s, ids, mask))
		if text = means.Reshape(1, 2*n.Encoder.Width).Dropout(n.Encoder.Dropout); n.Video.Dim == 0 {
			return s.Linear("joined.events", text, len(Labels))
		}
	case n.Encoder != nil:
		ids, mask := transformer.Tokens(g, length)
		if text = n.Encoder.Pooled(s, ids, mask); n.Video.Dim == 0 {
			return n.Encoder.Classify(s, text, len(Labels))
		}
	}
	x := s.Linear("joined.video", g.Input(nn.Float, 1, 2, n.Video.Dim), joinedWidth).Apply(nn.ReLU).Reshape(1, 2*joinedWidth)
	if text != nil {
		x = text.Concat(1, x)
	}
	return s.Linear("joined.out", s.Linear("joined.dense", x, joinedWidth).Apply(nn.ReLU), len(Labels))
}

// Item is a pair's input at a length. An event without video features has zeros.
func (n Network) Item(p Pair, tokens []int32, length int) (item nn.Item) {
	if n.Encoder != nil {
		item = transformer.Pad(tokens, length)
	}
	if n.Pool == TwoEvents {
		item = append(item, n.spans(p, tokens, length))
	}
	if n.Video.Dim > 0 {
		earlier, later := p.Ends()
		both := make([]float32, 2*n.Video.Dim)
		copy(both, p.Video[earlier])
		copy(both[n.Video.Dim:], p.Video[later])
		item = append(item, both)
	}
	return item
}

// Bind returns the model that has these weights. It checks their shapes, and compiles nothing until it is needed.
func (n Network) Bind(weights nn.Checkpoint, e nn.Executor) (*Model, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	define := n.Logits
	if n.Kind == Seq2Seq {
		define = n.Forced
	}
	build := func(length int) (*nn.Graph, error) {
		return nn.Build("relations", func(g *nn.Graph) []*nn.Node { return []*nn.Node{define(g, weights, length)} })
	}
	g, err := build(n.Length(nil))
	if err != nil {
		return nil, err
	}
	if n.Kind == Seq2Seq {
		return newModel(n.Design, writer{n, transformer.NewGenerator(e, n.Encoder, weights, len(Others))}, g.Fingerprint()), nil
	}
	return newModel(n.Design, classifier{n, n.config().NewReader(e, build)}, g.Fingerprint()), nil
}

type classifier struct {
	Network
	lengths transformer.Reader
}

func (c classifier) close() { c.lengths.Close() }

func (c classifier) score(pairs []Pair) ([]Row, error) {
	items, places := map[int][]nn.Item{}, map[int][]int{}
	for i, p := range pairs {
		tokens := c.Tokens(p)
		length := c.lengths.Length(len(tokens))
		items[length], places[length] = append(items[length], c.Item(p, tokens, length)), append(places[length], i)
	}
	rows := make([]Row, len(pairs))
	var group errgroup.Group
	for length := range items {
		group.Go(func() error {
			results, err := c.lengths.Run(length, items[length]...)
			for i, result := range results {
				rows[places[length][i]] = RowOf(result[0]).Softmax()
			}
			return err
		})
	}
	return rows, group.Wait()
}
