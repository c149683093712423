package grounding

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"situ/events/moments"
	"situ/features/transformer"
	"situ/internal/nn"
	"situ/internal/replace"
	"situ/internal/train/loop"
)

const (
	stage = "training"
	// heldShare is one in how many videos are held out, where no others are given to choose the epoch on.
	heldShare = 10
	// fewHeld is a number of queries whose loss is mostly chance.
	fewHeld = 50
)

// Recipe is all that decides a trained model, beside its data.
type Recipe struct {
	// Design needs only its Layout and Text, unless it is that of Init.
	moments.Design
	// Init, which may be nil, holds the weights to go on from.
	Init nn.Checkpoint
	// Seconds is the window's length, or 0 for one that suits the data.
	Seconds float64
	Objective
	loop.Schedule
	// Dir takes the checkpoint, the plot of the loss, and the model.
	Dir string
	// Cache, unless it is empty, keeps the sentences' vectors.
	Cache    string
	Encoder  moments.Encoder
	Device   nn.Trainer
	Observer loop.Observer
}

// UsualSchedule returns the one that suits a layout.
func UsualSchedule(l moments.Layout) loop.Schedule {
	s := loop.Schedule{AdamW: nn.AdamW{Decay: 0.1, Clip: 1}, Rate: 3e-3, Warmup: 0.06, Epochs: 10, Batch: 32, Patience: 10, Seed: 1}
	if l.Published {
		s.Decay, s.Rate, s.Epochs = 0, 1e-4, 100
	}
	return s
}

// Hold parts a set into the videos to train on, and those that choose the epoch. A set too small for that keeps them all.
func Hold(s Set) (train, held Set) {
	held, train = s.Deal(heldShare-1, heldShare)
	return train, held
}

// Fit trains a model, saves it in Dir, and returns it for the sentences of both sets. Held may have no videos.
func (r Recipe) Fit(ctx context.Context, train, held Set) (*moments.Model, error) {
	sentences, err := r.encode(ctx, train, held)
	if err != nil {
		return nil, err
	}
	d, learnt, asked, err := r.prepare(ctx, train, held, sentences)
	if err != nil {
		return nil, err
	}
	r.Observer.Say("%d queries of %d videos to train on, and %d of %d held out; windows of %g s in %d clips",
		len(learnt.all), len(train.Videos), asked.Len(), len(held.Videos), d.Window, d.Clips)
	if 0 < asked.Len() && asked.Len() < fewHeld {
		r.Observer.Say("so few held-out queries say little of which epoch is best, or of how good the model is")
	}
	fresh, key := d.Fresh(r.Seed), fmt.Sprint(d.Layout, d.Sources(), d.Window, r.Objective, learnt.digest(), asked.digest())
	if r.Init != nil {
		fresh, key = func(string, nn.Shape) []float32 { return nil }, key+r.Init.ID()
	}
	weights := nn.NewParameters(r.Init, fresh)
	learner, err := nn.NewLearner(r.Device, r.network(d, weights, r.Device), 0)
	if err != nil {
		return nil, err
	}
	defer learner.Close()
	run := loop.Run{Schedule: r.Schedule, Learner: learner, Parameters: weights, Train: learnt, Key: key}
	if err := r.follow(ctx, &run, learnt, asked); err != nil {
		return nil, err
	}
	if len(d.Towers) > 1 && asked.Len() > 0 {
		share, err := asked.fusion(ctx, learner, r.Batch)
		if err != nil {
			return nil, err
		}
		d.Towers[0].Share, d.Towers[1].Share = share, 1-share
		r.Observer.Say("the streams are fused at %.1f to %.1f, which is best on the held-out queries", share, 1-share)
	}
	if err := r.save(d, weights); err != nil {
		return nil, err
	}
	return d.Bind(weights, sentences, r.Device)
}

// follow does the run. The weights of Init are kept if no epoch has a lower held-out loss than they have.
func (r Recipe) follow(ctx context.Context, run *loop.Run, learnt, asked *examples) error {
	var held []float64
	run.Ended = func(h loop.History) { learnt.epoch, held = h.Epochs(), h.Held }
	if run.Resumed = run.Ended; asked.Len() > 0 {
		run.Held = asked
	}
	if r.Init == nil || asked.Len() == 0 {
		return run.Follow(ctx, r.Dir, stage, r.Observer)
	}
	var first bytes.Buffer
	results, err := loop.Outputs(ctx, run.Learner, asked, r.Batch)
	if err = cmp.Or(err, run.Parameters.WriteValues(&first)); err != nil {
		return err
	}
	var loss float64
	for _, result := range results {
		loss += float64(result[0][0]) / float64(len(results))
	}
	if err := run.Follow(ctx, r.Dir, stage, r.Observer); err != nil || slices.Min(held) < loss {
		return err
	}
	r.Observer.Say("but the first weights had a held-out loss of %.3f, so those are kept", loss)
	return run.Parameters.ReadValues(&first)
}

// prepare completes the design. One that goes on from another keeps the scales that its weights were learnt with.
func (r Recipe) prepare(ctx context.Context, train, held Set, sentences embedded) (d moments.Design, learnt, asked *examples, err error) {
	d = r.Design
	d.Seen = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Seen, train.Marks()))))
	d.Window, d.Longest = reach(train, d.Clips)
	if d.Window, d.Towers = cmp.Or(r.Seconds, d.Window), slices.Clone(d.Towers); r.Init == nil {
		d.Centre = centre(train, sentences)
		for _, source := range train.Sources {
			d.Towers = append(d.Towers, moments.Tower{Source: source, Share: 1 / float64(len(train.Sources))})
		}
	}
	if learnt, err = load(ctx, d, train, r.Observer); err != nil {
		return d, nil, nil, err
	}
	if asked, err = load(ctx, d, held, r.Observer); err != nil {
		return d, nil, nil, err
	}
	for i := 0; r.Init == nil && i < len(d.Towers); i++ {
		d.Towers[i].Spread = learnt.spread(i)
	}
	wordings := embedded{}
	for sentence, embedding := range sentences {
		wordings[sentence] = d.Wording(embedding)
	}
	for _, e := range []*examples{learnt, asked} {
		e.Design, e.objective, e.wordings = d, r.Objective, wordings
	}
	learnt.varied, learnt.seed, learnt.spare = !d.Published, r.Seed, (r.Batch-len(learnt.all)%r.Batch)%r.Batch
	return d, learnt, asked, nil
}

// save writes the design last, so that a folder which has one is whole.
func (r Recipe) save(d moments.Design, weights *nn.Parameters) error {
	design, err := d.Marshal()
	if err = cmp.Or(err, replace.File(filepath.Join(r.Dir, transformer.WeightsFile), weights.Save)); err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(r.Dir, moments.DesignFile), design, 0o644); err != nil {
		return err
	}
	return loop.Finish(r.Dir, stage)
}
