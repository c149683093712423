package relations

import (
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"situ/features/transformer"
	"situ/internal/nn"
)

const beams = 4

// Answers returns the token that BART writes for each of Labels.
func (n Network) Answers() []int32 {
	tokens := make([]int32, len(Labels))
	for i, word := range [...]string{causes: " cause", enables: " enable", reactionTo: " reaction", noRel: " none"} {
		tokens[i] = n.Encoder.Tokenizer.Words(word)[0]
	}
	return tokens
}

// Forced is a Seq2Seq model under teacher forcing. After Item's inputs it takes the decoder's, which are its
// start and the first three true answers. It gives the logits of each of the four answers, over the vocabulary.
func (n Network) Forced(g *nn.Graph, weights nn.Checkpoint, length int) *nn.Node {
	s, bart := g.Bind(weights), n.Encoder
	ids, mask := transformer.Tokens(g, length)
	return bart.Decode(s, g.Input(nn.Int, 1, len(Others)), bart.Encode(s, ids, mask), mask).Linear(bart.Words(s), nil)
}

// writer writes all of a window's relations in one search.
type writer struct {
	Network
	generator *transformer.Generator
}

func (w writer) close() { w.generator.Close() }

func (w writer) score(pairs []Pair) ([]Row, error) {
	asked := map[*Window][]int{}
	for i, p := range pairs {
		asked[p.Window] = append(asked[p.Window], i)
	}
	rows, answers := make([]Row, len(pairs)), w.Answers()
	var group errgroup.Group
	group.SetLimit(4 * runtime.GOMAXPROCS(0))
	for _, places := range asked {
		group.Go(func() error {
			found, err := w.generator.Search(w.Tokens(pairs[places[0]]), beams, answers)
			for _, i := range places {
				rows[i] = likeliest(found, slices.Index(Others[:], pairs[i].Other), answers)
			}
			return err
		})
	}
	return rows, group.Wait()
}

// likeliest scores each label by the best text that has it at a step, so that the best text's label has the highest score.
func likeliest(found []transformer.Hypothesis, step int, answers []int32) (logits Row) {
	for label := range logits {
		logits[label] = math.Inf(-1)
	}
	for _, h := range found {
		label := slices.Index(answers, h.Tokens[step])
		logits[label] = max(logits[label], h.LogProbability)
	}
	return logits.Softmax()
}
