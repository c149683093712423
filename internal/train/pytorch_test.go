package train

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"situ/events/relations"
	"situ/features/transformer"
	"situ/features/transformer/transformertest"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/train/loop"
)

func device(t *testing.T, p cpu.Precision) nn.Trainer {
	e, err := cpu.New(cpu.Options{Precision: p})
	require.NoError(t, err)
	return e
}

// twentySteps does what steps does in scripts/reference_training.py.
func twentySteps(t *testing.T, d nn.Trainer, encoder *transformer.Pretrained, texts []string, rate float64) (losses []float64) {
	const steps, batch = 20, 3
	encoder.Dropout, encoder.AttentionDropout = 0, 0
	r := readings{Network: relations.Network{Design: relations.Design{Kind: relations.Sequence}, Encoder: encoder}}
	if encoder.Family == transformer.BART {
		r.Kind = relations.Seq2Seq
	}
	start, end := encoder.Tokenizer.Marks()
	for i, text := range texts {
		var group []example
		for j, other := range relations.Others {
			group = append(group, example{relations.Pair{Other: other}, (i + j) % len(relations.Labels), 1})
		}
		r.groups, r.tokens = append(r.groups, group), append(r.tokens, slices.Concat([]int32{start}, encoder.Tokenizer.Words(text), []int32{end}))
	}
	weights := nn.NewParameters(encoder.Weights, func(_ string, shape nn.Shape) []float32 {
		values := make([]float32, shape.Size())
		for i := 0; len(shape) > 1 && i < len(values); i++ {
			values[i] = float32(i%7)/50 - 0.06
		}
		return values
	})
	learner, err := nn.NewLearner(d, objective(r.Network, weights), 32)
	require.NoError(t, err)
	defer learner.Close()
	schedule := loop.Schedule{AdamW: nn.AdamW{Decay: 0.1, Clip: 1}, Rate: rate, Warmup: 0.2}
	for step := range steps {
		var items []nn.Item
		for i := range batch {
			items = append(items, r.Item((step*batch+i)%len(texts), 32))
		}
		loss, err := learner.Backward(32, batch, items, nil)
		require.NoError(t, err)
		require.NoError(t, schedule.Step(weights, step+1, schedule.RateAt(step, steps)))
		losses = append(losses, loss)
	}
	return losses
}

func TestTwentyStepsMatchPyTorch(t *testing.T) {
	goldens := transformertest.Reference(t)
	for _, c := range []struct {
		name      string
		precision cpu.Precision
		tolerance float64
	}{{"bert", cpu.F32, 1e-4}, {"roberta", cpu.F32, 1e-4}, {"bart", cpu.F32, 1e-4}, {"minilm", cpu.F32, 1e-4}, {"minilm", cpu.BF16, 0.02}} {
		var encoder *transformer.Pretrained
		if c.name == "minilm" {
			encoder = transformertest.Real(t, c.name)
		} else {
			encoder = transformertest.Open(t, transformertest.Tiny(t, c.name))
		}
		want := goldens.Training[c.name]
		got := twentySteps(t, device(t, c.precision), encoder, goldens.Events, want.Rate)
		require.Len(t, got, len(want.Losses))
		worst := floats.Distance(want.Losses, got, math.Inf(1))
		t.Logf("%s in %s: %.1e", c.name, c.precision, worst)
		assert.Less(t, worst, c.tolerance, "%s in %s: %v", c.name, c.precision, got)
	}
}
