package train

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"situ/events/relations"
	"situ/features/hub"
	"situ/internal/nn"
	"situ/internal/train/loop"
)

// priors are the precisions among which a head's Gaussian prior is chosen. They weigh against the loss summed
// over the labelled pairs, so they matter less as the data grows.
var priors = []float64{15, 35, 80}

// candidate is one of the heads among which training chooses.
type candidate struct {
	relations.Tier
	prior float64
}

var candidates = func() (all []candidate) {
	for _, tier := range relations.Tiers {
		for _, prior := range priors {
			all = append(all, candidate{tier, prior})
		}
	}
	return all
}()

// HeadSchedule suits a head, which has few weights, all starting from 0, and a prior in place of decay.
var HeadSchedule = loop.Schedule{AdamW: nn.AdamW{Clip: 1}, Rate: 0.01, Warmup: 0.06, Epochs: 15, Batch: 128, Seed: 1}

// innerFolds divide the training clips, to choose the inputs, the prior and the temperature.
const innerFolds = 3

// factual is examples for a head.
type factual struct {
	examples []example
	facts    []relations.Facts
	// share is each example's part of the prior.
	share float32
}

func (f factual) Len() int   { return len(f.facts) }
func (factual) Size(int) int { return 1 }
func (f factual) Item(i, _ int) nn.Item {
	return nn.Item{f.facts[i].Inputs(), slices.Repeat(f.examples[i].target(), len(candidates)), []float32{f.share}}
}

func (r Recipe) factual(ctx context.Context, clips []Clip, b Balance) (f factual, err error) {
	f.examples = weighed(b.balanced(labelled(clips, r.Plain), r.Seed))
	f.facts = make([]relations.Facts, len(f.examples))
	for i := 0; i < len(f.facts) && err == nil; i++ {
		if f.facts[i], err = r.Verbs.Facts(f.examples[i].Pair); err == nil {
			err = ctx.Err()
		}
	}
	return f, err
}

// regression trains all the candidates side by side, which costs little more than one.
type regression struct {
	Recipe
	weights *nn.Parameters
	learner *nn.Learner
}

const labels = len(relations.Labels)

func (r Recipe) newRegression() (regression, error) {
	weights := nn.NewParameters(nil, func(_ string, shape nn.Shape) []float32 { return make([]float32, shape.Size()) })
	rows := len(candidates) * labels
	var read, precisions []float32
	for row := range rows {
		c := candidates[row/labels]
		read = append(append(read, slices.Repeat([]float32{1}, c.Inputs)...), make([]float32, relations.HeadInputs-c.Inputs)...)
		precisions = append(precisions, float32(c.prior/2))
	}
	define := func(g *nn.Graph, _ int) []*nn.Node {
		g.Exact = true
		w := g.Bind(weights).Weight("weight", rows, relations.HeadInputs).Multiply(g.Literal(read, rows, relations.HeadInputs))
		logits := g.Input(nn.Float, 1, relations.HeadInputs).Linear(w, nil).Reshape(1, len(candidates), labels)
		loss, penalty := logits.CrossEntropy(g.Input(nn.Float, logits.Shape...)), w.Multiply(w).Sum(1).Multiply(g.Literal(precisions, rows, 1)).Sum(0)
		return []*nn.Node{loss.Add(g.Input(nn.Float, 1, 1).Multiply(penalty)).Scale(1 / float32(len(candidates))), logits}
	}
	learner, err := nn.NewLearner(r.Device, nn.Network{Name: "head", Define: define, Most: func(int) int { return r.Batch }}, 1)
	return regression{r, weights, learner}, err
}

// fit starts again from zeros, and returns the logits of the held examples.
func (r regression) fit(ctx context.Context, train, held factual) (logits []nn.Result, h loop.History, err error) {
	if train.share = 1 / float32(train.Len()); r.Plain {
		train.share *= 2 // A plain copy is no new evidence.
	}
	if err := r.weights.ReadValues(bytes.NewReader(nn.Bytes(make([]float32, len(candidates)*labels*relations.HeadInputs)))); err != nil {
		return nil, h, err
	}
	if h, err = (&loop.Run{Schedule: r.Schedule, Learner: r.learner, Parameters: r.weights, Train: train}).Do(ctx); err == nil {
		logits, err = loop.Outputs(ctx, r.learner, held, r.Batch)
	}
	return logits, h, err
}

// choose returns the candidate whose out-of-fold loss is least at its best temperature, and that temperature.
func (r regression) choose(ctx context.Context, clips []Clip) (best int, temperature float64, err error) {
	folds := deal(clips, innerFolds, r.Seed+1)
	if folds == nil {
		return 0, 0, fmt.Errorf("a head needs clips from at least %d films or videos", innerFolds)
	}
	progress := r.Observer.Begin(training)
	defer progress(1)
	var asked []example
	answers := make([][]relations.Row, len(candidates))
	for i := range folds {
		train, err := r.factual(ctx, allBut(folds, i), r.Balance)
		held, heldErr := r.factual(ctx, folds[i], r.Balance.held())
		if err = cmp.Or(err, heldErr); err != nil {
			return 0, 0, err
		}
		if train.Len() == 0 {
			continue
		}
		results, _, err := r.fit(ctx, train, held)
		if err != nil {
			return 0, 0, err
		}
		asked = append(asked, held.examples...)
		for _, result := range results {
			for j := range candidates {
				answers[j] = append(answers[j], relations.RowOf(result[1][j*labels:]))
			}
		}
		progress(float64(i+1) / float64(len(folds)+1))
	}
	losses, temperatures := make([]float64, len(candidates)), make([]float64, len(candidates))
	for j := range candidates {
		temperatures[j], losses[j] = calibrate(asked, answers[j])
	}
	best = floats.MinIdx(losses)
	return best, temperatures[best], nil
}

// fitHead divides the weights by the temperature, which calibrates the scores.
func (r Recipe) fitHead(ctx context.Context, clips []Clip) (*Trained, error) {
	regression, err := r.newRegression()
	if err != nil {
		return nil, err
	}
	defer regression.learner.Close()
	best, temperature, err := regression.choose(ctx, clips)
	if err != nil {
		return nil, err
	}
	r.Observer.Say("chose %s, a prior of %g and a temperature of %.2f", candidates[best].Name, candidates[best].prior, temperature)
	all, err := r.factual(ctx, clips, r.Balance)
	if err != nil {
		return nil, err
	}
	_, history, err := regression.fit(ctx, all, factual{})
	if err != nil {
		return nil, err
	}
	weights, err := regression.weights.Read("weight")
	if err != nil {
		return nil, err
	}
	const each = labels * relations.HeadInputs
	d := relations.Design{Kind: relations.Head, TextModel: hub.MiniLM.String(), Weights: make([]relations.Row, relations.HeadInputs)}
	for i, w := range weights[best*each:][:each] {
		d.Weights[i%relations.HeadInputs][i/relations.HeadInputs] = math.Round(float64(w)/temperature*1e4) / 1e4
	}
	return &Trained{Model: relations.NewHead(d, r.Verbs)}, history.SavePlot(r.Dir, training)
}

// calibrate returns the temperature, from 0.5 to 4, at which the logits have the least loss.
func calibrate(asked []example, answers []relations.Row) (temperature, least float64) {
	temperatures := floats.LogSpan(make([]float64, 43), 0.5, 4)
	losses := make([]float64, len(temperatures))
	for i, t := range temperatures {
		for j, e := range asked {
			var cooled relations.Row
			cooled.Add(1/t, answers[j])
			losses[i] -= float64(e.weight) * math.Log(cooled.Softmax()[e.label])
		}
	}
	return temperatures[floats.MinIdx(losses)], floats.Min(losses)
}
