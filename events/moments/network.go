package moments

import (
	"fmt"
	"math"
	"strings"

	"situ/internal/nn"
)

// inputDropout is the share of a reduced network's inputs that training drops.
const inputDropout = 0.3

// WordingInput adds the input that Wording fills.
func (d Design) WordingInput(g *nn.Graph) *nn.Node { return g.Input(nn.Float, 1, 1, len(d.Centre)) }

// Scores adds the inputs of a View, and returns each tower's scores for its Candidates, [1, candidates]: logits for
// TAN, and negated squared distances for MCN.
func (d Design) Scores(g *nn.Graph, weights nn.Checkpoint, wording *nn.Node) (scores []*nn.Node) {
	network := d.tan
	if d.Kind == MCN {
		network = d.mcn
	}
	for i, t := range d.Towers {
		scores = append(scores, network(g, g.Bind(weights).At("streams", i), wording, d.viewInputs(g, t)))
	}
	return scores
}

// samples is the first layer over a view, before its activation. It has most of a reduced network's weights, which would soon
// learn a few thousand queries by heart; so where the cues already compare the sentence with the video, it is kept faint.
func (l Layout) samples(s nn.Scope, v view) *nn.Node {
	if l.Published {
		return s.Linear("video", v.samples, l.Hidden)
	}
	gain := map[bool]float32{false: 0.3, true: 0.01}[v.compared]
	return s.Linear("video", v.samples.Dropout(inputDropout), l.Hidden).Scale(gain).Add(s.Linear("cues", v.cues, l.Hidden))
}

// sentence is the layer over a wording, which is kept faint likewise.
func (l Layout) sentence(s nn.Scope, wording *nn.Node, v view, width int) *nn.Node {
	if l.Published {
		return s.Linear("text", wording, width)
	}
	return s.Linear("text", wording.Dropout(inputDropout), width).Scale(map[bool]float32{false: 0.5, true: 0.1}[v.compared])
}

// table adds a constant matrix that depends on the layout alone.
func (l Layout) table(g *nn.Graph, name string, rows, columns int, fill func(set func(row, column int, value float32))) *nn.Node {
	return g.Constant(fmt.Sprint(name, l), func() ([]float32, error) {
		values := make([]float32, rows*columns)
		fill(func(row, column int, value float32) { values[row*columns+column] = value })
		return values, nil
	}, rows, columns)
}

// Fresh gives a network's first weights. They have PyTorch's usual deviation, but for those of a reduced TAN that must pass a signal on.
func (l Layout) Fresh(seed uint64) nn.Initialiser {
	return func(name string, shape nn.Shape) []float32 {
		if strings.HasSuffix(name, "score.bias") {
			return []float32{-3} // Few candidates are right.
		}
		variance := 1.0 / 3
		switch {
		case len(shape) == 1:
			variance = 0
		case !l.Published && strings.Contains(name, ".context."):
			variance = 2
		case !l.Published && strings.Contains(name, ".stack."):
			variance = 1
		}
		values := nn.Normal(seed, name, shape.Size(), math.Sqrt(variance/float64(shape[1:].Size())))
		// The cue of a whole video must do nothing in a model that has met only long ones.
		for i := 0; strings.HasSuffix(name, "cues.weight") && i < len(values); i += shape[1] {
			values[i] = 0
		}
		return values
	}
}
