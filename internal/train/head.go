package train

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"situ/events/relations"
	"situ/features/hub"
	"situ/internal/nn"
	"situ/internal/train/loop"
)

// priors are the precisions among which a head's Gaussian prior is chosen. They weigh against the loss summed
// over the labelled pairs, so they matter less as the data grows.
var priors = []float64{10, 25, 60}

// HeadSchedule suits a head, which has few weights, all starting from 0, and a prior in place of decay.
var HeadSchedule = loop.Schedule{AdamW: nn.AdamW{Clip: 1}, Rate: 0.01, Warmup: 0.06, Epochs: 15, Batch: 128, Seed: 1}

// innerFolds divide the training clips, to choose the prior and the temperature.
const innerFolds = 3

// factual is examples for a head.
type factual struct {
	examples []example
	facts    []relations.Facts
	// penalty is each example's share of the prior.
	penalty float32
}

func (f factual) Len() int   { return len(f.facts) }
func (factual) Size(int) int { return 1 }
func (f factual) Item(i, _ int) nn.Item {
	return nn.Item{f.facts[i].Inputs(), f.examples[i].target(), []float32{f.penalty}}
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

// regression trains logistic regressions, one after another.
type regression struct {
	Recipe
	weights *nn.Parameters
	learner *nn.Learner
}

const labels = len(relations.Labels)

func (r Recipe) newRegression() (regression, error) {
	weights := nn.NewParameters(nil, func(_ string, shape nn.Shape) []float32 { return make([]float32, shape.Size()) })
	define := func(g *nn.Graph, _ int) []*nn.Node {
		g.Exact = true
		w := g.Bind(weights).Weight("weight", labels, relations.HeadInputs)
		logits := g.Input(nn.Float, 1, relations.HeadInputs).Linear(w, nil)
		loss, squares := logits.CrossEntropy(g.Input(nn.Float, 1, labels)), w.Multiply(w).Sum(1).Sum(0)
		return []*nn.Node{loss.Add(g.Input(nn.Float, 1, 1).Multiply(squares)), logits}
	}
	learner, err := nn.NewLearner(r.Device, nn.Network{Name: "head", Define: define, Most: func(int) int { return r.Batch }}, 1)
	return regression{r, weights, learner}, err
}

// fit starts again from zeros, and returns the logits of the held examples.
func (r regression) fit(ctx context.Context, train, held factual, prior float64) (logits []nn.Result, h loop.History, err error) {
	if train.penalty = float32(prior / 2 / float64(train.Len())); r.Plain {
		train.penalty *= 2 // A plain copy is no new evidence.
	}
	if err := r.weights.ReadValues(bytes.NewReader(nn.Bytes(make([]float32, labels*relations.HeadInputs)))); err != nil {
		return nil, h, err
	}
	if h, err = (&loop.Run{Schedule: r.Schedule, Learner: r.learner, Parameters: r.weights, Train: train}).Do(ctx); err == nil {
		logits, err = loop.Outputs(ctx, r.learner, held, r.Batch)
	}
	return logits, h, err
}

// choose returns the prior whose out-of-fold loss is least at its best temperature, and that temperature.
func (r regression) choose(ctx context.Context, clips []Clip) (prior, temperature float64, err error) {
	folds := deal(clips, innerFolds, r.Seed+1)
	if folds == nil {
		return 0, 0, fmt.Errorf("a head needs clips from at least %d films or videos", innerFolds)
	}
	progress := r.Observer.Begin(training)
	defer progress(1)
	var asked []example
	answers := make([][]nn.Result, len(priors))
	for i := range folds {
		train, err := r.factual(ctx, allBut(folds, i), r.Balance)
		held, heldErr := r.factual(ctx, folds[i], r.Balance.held())
		if err = cmp.Or(err, heldErr); err != nil {
			return 0, 0, err
		}
		if train.Len() == 0 {
			continue
		}
		asked = append(asked, held.examples...)
		for j, prior := range priors {
			logits, _, err := r.fit(ctx, train, held, prior)
			if err != nil {
				return 0, 0, err
			}
			answers[j] = append(answers[j], logits...)
			progress(float64(i*len(priors)+j+1) / float64(len(folds)*len(priors)+1))
		}
	}
	losses, temperatures := make([]float64, len(priors)), make([]float64, len(priors))
	for j := range priors {
		temperatures[j], losses[j] = calibrate(asked, answers[j])
	}
	best := floats.MinIdx(losses)
	return priors[best], temperatures[best], nil
}

// fitHead divides the weights by the temperature, which calibrates the scores.
func (r Recipe) fitHead(ctx context.Context, clips []Clip) (*Trained, error) {
	regression, err := r.newRegression()
	if err != nil {
		return nil, err
	}
	defer regression.learner.Close()
	prior, temperature, err := regression.choose(ctx, clips)
	if err != nil {
		return nil, err
	}
	r.Observer.Say("chose a prior of %g and a temperature of %.2f", prior, temperature)
	all, err := r.factual(ctx, clips, r.Balance)
	if err != nil {
		return nil, err
	}
	_, history, err := regression.fit(ctx, all, factual{}, prior)
	if err != nil {
		return nil, err
	}
	weights, err := regression.weights.Read("weight")
	d := relations.Design{Kind: relations.Head, TextModel: hub.MiniLM.String(), Weights: make([]relations.Row, relations.HeadInputs)}
	for i, w := range weights {
		d.Weights[i%relations.HeadInputs][i/relations.HeadInputs] = math.Round(float64(w)/temperature*1e4) / 1e4
	}
	return &Trained{Model: relations.NewHead(d, r.Verbs)}, cmp.Or(err, history.SavePlot(r.Dir, training))
}

// calibrate returns the temperature, from 0.5 to 4, at which the logits have the least loss.
func calibrate(asked []example, answers []nn.Result) (temperature, least float64) {
	temperatures := floats.LogSpan(make([]float64, 43), 0.5, 4)
	losses := make([]float64, len(temperatures))
	for i, t := range temperatures {
		for j, e := range asked {
			var cooled relations.Row
			cooled.Add(1/t, relations.RowOf(answers[j][1]))
			losses[i] -= float64(e.weight) * math.Log(cooled.Softmax()[e.label])
		}
	}
	return temperatures[floats.MinIdx(losses)], floats.Min(losses)
}
