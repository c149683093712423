package train

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"situ/events"
	"situ/events/relations"
	"situ/internal/nn"
	"situ/internal/train/loop"
)

const (
	// heldShare is one in how many of the films are held out, to stop training.
	heldShare = 10
	// passTokens bounds the tokens that go through the network at once, and so the memory that it needs.
	passTokens = 1024
	// trainedLengths is how many lengths a stage pads its texts to. Each keeps the memory of a pass.
	trainedLengths = 3
)

// The stages of training, which name their files.
const pretraining, training = "pretraining", "training"

func (r Recipe) fitNetwork(ctx context.Context, clips []Clip) (*Trained, error) {
	n, base := relations.Network{Design: r.Design, Encoder: r.Encoder}, nn.Checkpoint(nil)
	if err := n.Check(); err != nil {
		return nil, err
	}
	key := fmt.Sprint(r.Design)
	if r.Encoder != nil {
		base, key = r.Encoder.Weights, fmt.Sprint(key, r.Encoder.Config, r.Encoder.Weights.ID())
	}
	t := &Trained{encoder: r.Encoder, weights: nn.NewParameters(base, r.newLayers)}
	learner, err := nn.NewLearner(r.Device, objective(n, t.weights), n.Length(nil))
	if err != nil {
		return nil, err
	}
	run := func(stage string, epochs int, clips, held []Clip) error {
		train := read(n, r.Balance.balanced(labelled(clips, r.Plain), r.Seed))
		key += train.digest()
		run := loop.Run{Schedule: r.Schedule, Learner: learner, Parameters: t.weights, Train: train}
		if examples := read(n, r.Balance.held().balanced(labelled(held, r.Plain), r.Seed)); examples.Len() > 0 {
			run.Held, key = examples, key+examples.digest()
		}
		if train.Len() == 0 {
			return errors.New("too few clips have relations to hold a tenth of them out; use --patience 0")
		}
		run.Epochs, run.Key, key = epochs, key, fmt.Sprint(key, epochs)
		defer learner.Close()
		return run.Follow(ctx, r.Dir, stage, r.Observer)
	}
	if len(r.Pretraining) > 0 {
		stories := make([]Clip, len(r.Pretraining))
		for i, c := range r.Pretraining {
			stories[i].Clip = c
		}
		if err := run(pretraining, r.PretrainEpochs, stories, nil); err != nil {
			return nil, err
		}
	}
	if folds := deal(clips, heldShare, r.Seed+1); r.Patience > 0 && folds != nil {
		clips, t.Held = allBut(folds, 0), folds[0]
	} else if r.Patience > 0 {
		r.Observer.Say("there are under %d films, so none is held out to stop early", heldShare)
	}
	if err := run(training, r.Epochs, clips, t.Held); err != nil {
		return nil, err
	}
	t.Model, err = n.Bind(t.weights, r.Device)
	return t, err
}

// newLayers starts the layers that an encoder lacks: those of its classifier as transformers does, and the others by their width.
func (r Recipe) newLayers(name string, shape nn.Shape) []float32 {
	deviation := 0.02
	switch {
	case strings.HasPrefix(name, "joined."):
		deviation = 1 / math.Sqrt(3*float64(shape.Last()))
	case !strings.HasPrefix(name, "classifier.") && !strings.HasPrefix(name, "bert.pooler."):
		return nil
	}
	if len(shape) == 1 {
		deviation = 0
	}
	return nn.Normal(r.Seed, name, shape.Size(), deviation)
}

// objective is a network with its loss. Its last input is the targets.
func objective(n relations.Network, weights *nn.Parameters) nn.Network {
	logits := n.Logits
	if n.Kind == relations.Seq2Seq {
		logits = n.Forced
	}
	return nn.Network{
		Name: "relations", Most: func(length int) int { return passTokens / max(1, length) },
		Define: func(g *nn.Graph, length int) []*nn.Node {
			x := logits(g, weights, length)
			return []*nn.Node{x.CrossEntropy(g.Input(nn.Float, x.Shape...))}
		},
	}
}

// readings is examples as a network reads them.
type readings struct {
	relations.Network
	// groups holds one pair each, or for Seq2Seq all of a window's.
	groups [][]example
	tokens [][]int32
	sizes  []int
}

func read(n relations.Network, all []example) (r readings) {
	r.Network = n
	for i, e := range all {
		if n.Kind == relations.Seq2Seq && i > 0 && e.Window == all[i-1].Window {
			r.groups[len(r.groups)-1] = append(r.groups[len(r.groups)-1], e)
		} else if n.Kind == relations.Seq2Seq || e.weight > 0 {
			r.groups, r.tokens = append(r.groups, []example{e}), append(r.tokens, n.Tokens(e.Pair))
		}
	}
	for _, tokens := range r.tokens {
		r.sizes = append(r.sizes, n.Length(tokens))
	}
	r.sizes = loop.Coarsen(r.sizes, trainedLengths)
	return r
}

func (r readings) Len() int       { return len(r.groups) }
func (r readings) Size(i int) int { return r.sizes[i] }

func (r readings) Item(i, size int) nn.Item {
	first := r.groups[i][0]
	item := r.Network.Item(first.Pair, r.tokens[i], size)
	if r.Kind != relations.Seq2Seq {
		return append(item, first.target())
	}
	// A relation without a label costs nothing, and the decoder is told that it is NoRel.
	const steps = len(relations.Others)
	answers := r.Answers()
	told := slices.Repeat([]int32{answers[slices.Index(relations.Labels[:], events.NoRel)]}, steps+1)
	targets := make([]float32, steps*r.Encoder.Vocabulary)
	for _, e := range r.groups[i] {
		step := slices.Index(relations.Others[:], e.Other)
		told[step+1], targets[step*r.Encoder.Vocabulary+int(answers[e.label])] = answers[e.label], e.weight/float32(steps)
	}
	told[0] = r.Encoder.DecoderStart
	return append(item, told[:steps], targets)
}

// digest differs between any two sets of readings.
func (r readings) digest() string {
	hash := sha256.New()
	for i, group := range r.groups {
		hash.Write(nn.Bytes(r.tokens[i]))
		for _, e := range group {
			fmt.Fprintln(hash, e.Other, e.label, e.weight)
			hash.Write(nn.Bytes(e.Video[e.Other]))
			hash.Write(nn.Bytes(e.Video[relations.Centre]))
		}
	}
	return string(hash.Sum(nil))
}
