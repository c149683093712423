// Package train fits and evaluates models of event relations.
package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"situ/events/relations"
	"situ/features/transformer"
	"situ/internal/nn"
	"situ/internal/train/loop"
	"situ/internal/train/vidsitu"
)

// Clip is an annotation, with what else is known of it.
type Clip struct {
	vidsitu.Clip
	// Film is what folds keep together: a film, or else a video.
	Film string
	// Predicted, unless it is nil, is the same events as a model saw them. Training then uses it.
	Predicted *relations.Window
}

// Annotations leaves out what else is known.
func Annotations(clips []Clip) []vidsitu.Clip {
	all := make([]vidsitu.Clip, len(clips))
	for i, c := range clips {
		all[i] = c.Clip
	}
	return all
}

// Shared counts the clips that two sets both have.
func Shared(a, b []Clip) (count int) {
	ids := map[string]bool{}
	for _, c := range a {
		ids[c.ID] = true
	}
	for _, c := range b {
		if ids[c.ID] {
			count++
			delete(ids, c.ID)
		}
	}
	return count
}

// Balance is a remedy for labels that are not equally common.
type Balance string

// The remedies.
const (
	Unbalanced  Balance = "none"
	ByLoss      Balance = "loss"
	Undersample Balance = "undersample"
)

// Recipe says how to train a model.
type Recipe struct {
	relations.Design
	loop.Schedule
	Device nn.Trainer
	// Encoder is where a kind that has one starts from. Verbs is for a head.
	Encoder *transformer.Pretrained
	Verbs   *relations.Verbs
	Balance Balance
	// Plain also trains on each clip as situ would have told it.
	Plain bool
	// Pretraining, if there is any, is learnt first, for PretrainEpochs.
	Pretraining    []vidsitu.Clip
	PretrainEpochs int
	// Dir, unless it is empty, holds the checkpoints and the plots of the loss.
	Dir      string
	Observer loop.Observer
}

// Trained is a model that is still in memory.
type Trained struct {
	*relations.Model
	// Held is the clips that were held out to stop training, if any were.
	Held []Clip
	// Sample is some of the clips that it was given.
	Sample []Clip

	encoder *transformer.Pretrained
	weights *nn.Parameters
}

// Fit trains on the first annotation of each clip.
func (r Recipe) Fit(ctx context.Context, all []Clip) (*Trained, error) {
	var clips []Clip
	for _, i := range vidsitu.First(Annotations(all)) {
		if clips = append(clips, all[i]); all[i].Predicted != nil {
			clips[len(clips)-1].Window = *all[i].Predicted
		}
	}
	counts := count(labelled(clips, false))
	if i := slices.Index(counts[:], 0); i >= 0 {
		return nil, fmt.Errorf("no relation is labelled %s; training needs all four labels", relations.Labels[i])
	}
	fit := r.fitNetwork
	if r.Kind == relations.Head {
		fit = r.fitHead
	}
	t, err := fit(ctx, clips)
	if err != nil {
		return nil, err
	}
	// They are to be scored as they were annotated, beside what was predicted.
	held := map[string]bool{}
	for _, c := range t.Held {
		held[c.ID] = true
	}
	t.Held = slices.DeleteFunc(slices.Clone(all), func(c Clip) bool { return !held[c.ID] })
	const sample = 500
	for i := 0; i < len(all); i += 1 + len(all)/sample {
		t.Sample = append(t.Sample, all[i])
	}
	return t, nil
}

// Test evaluates the model. If it has collapsed, the outcomes come with ErrCollapsed. A few clips may all get
// one answer by chance, so the model must do the same for its Sample.
func (t *Trained) Test(ctx context.Context, clips []Clip, o loop.Observer) (Outcomes, error) {
	outcomes, err := Evaluate(ctx, t.Model, clips, o)
	if err != nil || Confuse(outcomes[outcomes.Main()]).Collapse() == nil {
		return outcomes, err
	}
	own, err := Evaluate(ctx, t.Model, t.Sample, o)
	if err != nil {
		return nil, err
	}
	return outcomes, Confuse(own[own.Main()]).Collapse()
}

// Folds is the usual number, in cross-validation.
const Folds = 5

// deal shuffles the films, and gives them to the folds in turn. With too few films, it returns nil.
func deal(clips []Clip, count int, seed uint64) [][]Clip {
	members := map[string][]Clip{}
	for _, c := range clips {
		members[c.Film] = append(members[c.Film], c)
	}
	if len(members) < count {
		return nil
	}
	films, folds := slices.Sorted(maps.Keys(members)), make([][]Clip, count)
	for i, film := range rand.New(rand.NewPCG(seed, 0)).Perm(len(films)) {
		folds[i%count] = append(folds[i%count], members[films[film]]...)
	}
	return folds
}

func allBut(folds [][]Clip, held int) []Clip {
	return slices.Concat(slices.Concat(folds[:held]...), slices.Concat(folds[held+1:]...))
}

// CrossValidate predicts the clips of some folds, each with a model that saw nothing of its films. The seed deals the films too.
// If a fold collapses, the outcomes come with ErrCollapsed.
func (r Recipe) CrossValidate(ctx context.Context, clips []Clip, count int, held []int) (all Outcomes, err error) {
	folds := deal(clips, count, r.Seed)
	if folds == nil {
		return nil, fmt.Errorf("%d folds need clips from at least %[1]d films or videos", count)
	}
	all = Outcomes{}
	var collapses error
	for _, i := range held {
		r.Observer.Say("seed %d, fold %d of %d", r.Seed, i+1, count)
		trained, err := r.Fit(ctx, allBut(folds, i))
		if err != nil {
			return nil, fmt.Errorf("fold %d: %w", i+1, err)
		}
		outcomes, err := trained.Test(ctx, folds[i], r.Observer)
		if trained.Close(); errors.Is(err, ErrCollapsed) {
			collapses = errors.Join(collapses, fmt.Errorf("seed %d, fold %d: %w", r.Seed, i+1, err))
		} else if err != nil {
			return nil, err
		}
		for view := range outcomes {
			all[view] = append(all[view], outcomes[view]...)
		}
	}
	return all, collapses
}
