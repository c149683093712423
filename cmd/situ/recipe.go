package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"situ/events/relations"
	"situ/features/hub"
	"situ/features/minilm"
	"situ/features/transformer"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/train"
	"situ/internal/train/knowledge"
	"situ/sinks/lines"
)

// recipeFlags describe how a model of relations is trained.
type recipeFlags struct {
	train.Recipe
	set           *pflag.FlagSet
	encoder, amr  string
	pretrain      []string
	pretrainClips int
}

func (f *recipeFlags) addFlags(flags *pflag.FlagSet) {
	f.set = flags
	head := train.HeadSchedule
	flags.StringVar((*string)(&f.Kind), "model", string(relations.Head), "`kind` of model: head, pair, sequence, seq2seq or video")
	flags.StringVar(&f.encoder, "encoder", "", "roberta, bert, minilm, bart, or a `folder` in Hugging Face's layout (default roberta, or bart for seq2seq)")
	flags.StringVar((*string)(&f.Input), "input", string(relations.BaseArgs), "`parts` of each SSR to read: verbs, args, base (the verb and Arg0 to Arg2) or all")
	flags.StringVar((*string)(&f.Pool), "pool", string(relations.FirstToken), "`states` to classify: the first token's, or the two events' (events), which suits a small set")
	flags.IntVar(&f.Video.Frames, "frames", 0, "pool only this `number` of an event's frames: those that best match its SSR")
	flags.IntVar(&f.Video.Regions, "regions", 0, "pool only this `number` of each frame's regions, likewise")
	flags.StringVar((*string)(&f.Balance), "balance", string(train.ByLoss), "`remedy` for rare labels: loss, undersample or none")
	flags.BoolVar(&f.Plain, "plain", false, "also train on each clip as situ would have told it (default true for a head)")
	flags.Float64Var(&f.Rate, "rate", 1e-5, fmt.Sprint("peak learning rate; for a head, ", head.Rate))
	flags.IntVar(&f.Epochs, "epochs", 10, fmt.Sprint("most passes over the clips; for a head, ", head.Epochs))
	flags.IntVar(&f.Batch, "batch", 16, fmt.Sprint("pairs in a step, or clips for seq2seq; for a head, ", head.Batch))
	flags.Float64Var(&f.Warmup, "warmup", head.Warmup, "`share` of the steps in which the rate rises")
	flags.Float64Var(&f.Decay, "decay", 0.01, "AdamW's weight decay; for a head, 0")
	flags.Float64Var(&f.Clip, "clip", head.Clip, "greatest `length` of a gradient, or 0 for any")
	flags.IntVar(&f.Patience, "patience", 2, "hold out a tenth of the films, and stop after this many `epochs` without a lower loss on them; 0 does neither")
	flags.Uint64Var(&f.Seed, "seed", head.Seed, "decides the order of examples, dropout and new weights")
	flags.StringArrayVar(&f.pretrain, "pretrain", nil, "first learn from this `file` of VisualCOMET, ATOMIC-2020, e-CARE, MECD or NExT-QA; may be repeated")
	flags.StringVar(&f.amr, "amr", "", "`file` of AMR graphs of those files' sentences, in PENMAN")
	flags.IntVar(&f.PretrainEpochs, "pretrain-epochs", 1, "passes over them")
	flags.IntVar(&f.pretrainClips, "pretrain-clips", 0, "use at most this `number` of clips from each of them")
}

// check refuses flags that would have no effect, and gives a head its own defaults.
func (f *recipeFlags) check(features string) error {
	var idle []string
	if f.Kind == relations.Head {
		idle = []string{"patience"}
	}
	if !f.Kind.Encodes() {
		idle = append(idle, "encoder", "input", "pretrain")
	}
	if !f.Kind.Pools() {
		idle, f.Pool = append(idle, "pool"), ""
	}
	if err := f.Check(); err != nil {
		return err
	}
	if i := slices.IndexFunc(idle, f.set.Changed); i >= 0 {
		return fmt.Errorf("--model %s has no use for --%s", f.Kind, idle[i])
	}
	switch {
	case features != "" && (f.Kind == relations.Head || f.Kind == relations.Seq2Seq):
		return fmt.Errorf("--model %s has no use for --features", f.Kind)
	case features == "" && (f.Kind == relations.VideoOnly || f.Video != relations.Video{}):
		return errors.New("--model video, --frames and --regions need --features")
	case f.pretrain == nil && slices.ContainsFunc([]string{"amr", "pretrain-epochs", "pretrain-clips"}, f.set.Changed):
		return errors.New("--amr, --pretrain-epochs and --pretrain-clips need --pretrain")
	case !slices.Contains([]train.Balance{train.ByLoss, train.Undersample, train.Unbalanced}, f.Balance):
		return fmt.Errorf("--balance is %q, not loss, undersample or none", f.Balance)
	case !(f.Rate > 0 && f.Rate <= 10), !(f.Warmup >= 0 && f.Warmup <= 1), !(f.Decay >= 0 && f.Clip >= 0):
		return errors.New("--rate must be above 0 and at most 10, --warmup from 0 to 1, and --decay and --clip at least 0")
	case min(f.Epochs, f.Batch, f.PretrainEpochs) < 1, min(f.Patience, f.pretrainClips) < 0, f.Batch > 1<<16:
		return errors.New("--epochs and --pretrain-epochs must be at least 1, --batch from 1 to 65536, and --patience and --pretrain-clips at least 0")
	}
	if !f.Kind.Encodes() {
		f.Input = ""
	}
	head := train.HeadSchedule
	for name, value := range map[string]any{"rate": head.Rate, "epochs": head.Epochs, "batch": head.Batch, "decay": head.Decay, "plain": true} {
		if f.Kind == relations.Head && !f.set.Changed(name) {
			_ = f.set.Set(name, fmt.Sprint(value))
		}
	}
	return nil
}

// prepareRecipe reads each file of annotations that has a name, and then opens what the recipe needs, until done is called.
func (a *app) prepareRecipe(ctx context.Context, f *recipeFlags, data clipFlags, paths ...string) (r train.Recipe, sets [][]train.Clip, done func(), err error) {
	if err := f.check(data.features); err != nil {
		return r, nil, nil, usageError{err}
	}
	r, done = f.Recipe, func() {}
	r.Observer = commentary{a.terminal}
	if r.Device, err = a.openTrainer(ctx); err != nil {
		return r, nil, nil, err
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
		clips, err := data.read(path)
		if err != nil {
			return r, nil, nil, err
		}
		sets, data.films = append(sets, clips), "" // Only the clips to train on are dealt by film.
	}
	if err := f.addPretraining(&r, sets[0]); err != nil {
		return r, nil, nil, usageError{err}
	}
	if data.features != "" {
		r.Video.Dim = anyDim
		if r.Video, err = a.fillVideo(ctx, data.features, r.Video, windows(sets...)); err != nil {
			return r, nil, nil, err
		}
	}
	switch {
	case r.Kind.Encodes():
		r.Encoder, err = a.openEncoder(ctx, r.Design, f.encoder)
	case r.Kind == relations.Head:
		var text *minilm.Model
		if text, err = a.openText(ctx); err == nil {
			r.Verbs, done = relations.NewVerbs(text), text.Close
		}
	}
	return r, sets, done, err
}

func (f *recipeFlags) addPretraining(r *train.Recipe, clips []train.Clip) error {
	parser := knowledge.NewParser(train.Annotations(clips))
	if f.amr != "" {
		if err := parser.ReadAMR(f.amr); err != nil {
			return err
		}
	}
	graphs := 0
	for _, path := range f.pretrain {
		stories, err := knowledge.Read(path)
		if err != nil {
			return err
		}
		made := knowledge.Clips(stories, parser, f.pretrainClips, r.Seed)
		if len(made) == 0 {
			return fmt.Errorf("%s: no entry has two sentences with verbs that the annotations have, or with graphs in --amr", path)
		}
		r.Observer.Say("%s: %d clips from %d entries", path, len(made), len(stories))
		if f.amr != "" {
			matched, all := parser.Matched(stories)
			r.Observer.Say("%s: %s has graphs for %d of its %d sentences", path, f.amr, matched, all)
			graphs += matched
		}
		r.Pretraining = append(r.Pretraining, made...)
	}
	if f.amr != "" && graphs == 0 {
		return fmt.Errorf("%s: none of its graphs is of a sentence in --pretrain; each needs that sentence after \"# ::snt\"", f.amr)
	}
	return nil
}

// openTrainer keeps no compiled model on disk, since the weights of one that is training are never seen again.
func (a *app) openTrainer(ctx context.Context) (nn.Trainer, error) {
	if a.config.Device != "cuda" {
		return cpu.New(cpu.Options{Precision: cpu.Precision(a.config.Precision), Log: a.log})
	}
	a.featuresOnly = true
	d, err := a.openDevice(ctx)
	if err != nil {
		return nil, err
	}
	return d.executor.(nn.Trainer), nil
}

func (a *app) openEncoder(ctx context.Context, d relations.Design, name string) (*transformer.Pretrained, error) {
	dir := cmp.Or(name, map[bool]string{false: "roberta", true: "bart"}[d.Kind == relations.Seq2Seq])
	// The default is the hub's, whatever folders are here.
	_, missing := os.Stat(filepath.Join(dir, "config.json"))
	for short, model := range hub.Encoders {
		if (name == "" || missing != nil) && (strings.EqualFold(dir, short) || strings.EqualFold(dir, model.Repo)) {
			var err error
			if dir, err = a.hub().Fetch(ctx, model); err != nil {
				return nil, err
			}
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, usageError{fmt.Errorf("--encoder %s is not roberta, bert, minilm, bart or a folder", name)}
	}
	encoder, err := transformer.Open(dir)
	if err == nil {
		err = relations.Network{Design: d, Encoder: encoder}.Check()
	}
	if err != nil {
		return nil, usageError{fmt.Errorf("--encoder: %w", err)}
	}
	return encoder, nil
}

// commentary tells of training on standard error.
type commentary struct{ *terminal }

func (c commentary) Say(format string, args ...any) {
	fmt.Fprintln(c, lines.Printable(fmt.Sprintf(format, args...)))
}
