package transformer

import (
	"cmp"
	"math"
	"slices"

	"situ/internal/nn"
)

// Generator writes text with BART. It is safe for concurrent use.
type Generator struct {
	config             Config
	end                int32
	steps              int
	encoders, decoders Reader
}

// NewGenerator returns a generator of at most steps tokens, with p's weights or others. Nothing is compiled until it is needed.
func NewGenerator(e nn.Executor, p *Pretrained, weights nn.Checkpoint, steps int) *Generator {
	_, end := p.Tokenizer.Marks()
	encoder := func(length int) (*nn.Graph, error) {
		return nn.Build("bart-encoder", func(g *nn.Graph) []*nn.Node {
			ids, mask := Tokens(g, length)
			return []*nn.Node{p.Encode(g.Bind(weights), ids, mask)}
		})
	}
	// Answers are a few tokens long, so the decoder reads them whole at each step. A one-hot row picks the step's state.
	decoder := func(length int) (*nn.Graph, error) {
		return nn.Build("bart-decoder", func(g *nn.Graph) []*nn.Node {
			s, encoded, mask := g.Bind(weights), g.Input(nn.Float, 1, length, p.Width), g.Input(nn.Float, 1, length)
			ids, step := g.Input(nn.Int, 1, steps), g.Input(nn.Float, 1, steps, 1)
			state := p.Decode(s, ids, encoded, mask).Multiply(step).Sum(1)
			return []*nn.Node{state.Linear(p.Words(s), nil).Softmax(nn.Softmax{Log: true})}
		})
	}
	return &Generator{p.Config, end, steps, p.NewReader(e, encoder), p.NewReader(e, decoder)}
}

// Close frees the compiled networks.
func (g *Generator) Close() {
	g.encoders.Close()
	g.decoders.Close()
}

// Hypothesis is one text that a search found.
type Hypothesis struct {
	Tokens []int32
	// LogProbability is that of all the tokens.
	LogProbability float64
}

func (h Hypothesis) mean() float64 { return h.LogProbability / float64(len(h.Tokens)) }

func best(hypotheses []Hypothesis, count int) []Hypothesis {
	slices.SortStableFunc(hypotheses, func(a, b Hypothesis) int { return cmp.Compare(b.mean(), a.mean()) })
	return hypotheses[:min(count, len(hypotheses))]
}

// Search is beam search as transformers does it, with early stopping and a length penalty of 1. It returns as many
// texts as there are beams, the best first. Only the allowed tokens are written, unless that is nil.
func (g *Generator) Search(source []int32, beams int, allowed []int32) ([]Hypothesis, error) {
	length := g.encoders.Length(len(source))
	padded := Pad(source, length)
	encoded, err := g.encoders.Run(length, padded)
	if err != nil {
		return nil, err
	}
	var finished []Hypothesis
	for step, open := 0, []Hypothesis{{}}; len(open) > 0 && len(finished) < beams; step++ {
		items := make([]nn.Item, len(open))
		for i, h := range open {
			ids, pick := make([]int32, g.steps), make([]float32, g.steps)
			ids[0], pick[step] = g.config.DecoderStart, 1
			copy(ids[1:], h.Tokens)
			items[i] = nn.Item{encoded[0][0], padded[1], ids, pick}
		}
		next, err := g.decoders.Run(length, items...)
		if err != nil {
			return nil, err
		}
		// Twice as many are kept, since each beam may end here.
		longer := extend(open, next, allowed, 2*beams)
		open = nil
		for rank, h := range longer {
			switch ends := h.Tokens[step] == g.end || step == g.steps-1; {
			case ends && rank < beams:
				finished = append(finished, h)
			case !ends && len(open) < beams:
				open = append(open, h)
			}
		}
	}
	return best(finished, beams), nil
}

// extend returns the best few ways of adding a token to one of the hypotheses.
func extend(open []Hypothesis, next []nn.Result, allowed []int32, count int) (longer []Hypothesis) {
	floor := math.Inf(-1)
	for i, h := range open {
		for token, v := range next[i][0] {
			if sum := h.LogProbability + float64(v); sum > floor && (allowed == nil || slices.Contains(allowed, int32(token))) {
				longer = best(append(longer, Hypothesis{append(slices.Clone(h.Tokens), int32(token)), sum}), count)
				if len(longer) == count {
					floor = longer[count-1].LogProbability
				}
			}
		}
	}
	return longer
}
