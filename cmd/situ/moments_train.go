package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"situ/events/moments"
	"situ/internal/train/grounding"
	"situ/internal/train/loop"
)

// momentTraining holds the flags of situ train moments.
type momentTraining struct {
	momentFlags
	grounding.Recipe
	given             *pflag.FlagSet
	valid, init, size string
	clipSpace         bool
}

func trainMomentsCommand(a *app) *cobra.Command {
	var t momentTraining
	cmd := &cobra.Command{
		Use:   "moments ANNOTATIONS",
		Short: "Train 2D-TAN or MCN to find a sentence's moment in a video",
		Long: `Trains on annotations in the form of Charades-STA, ActivityNet Captions, TACoS or Animal Kingdom, and leaves the model
in a folder for situ search --model. A run that is stopped goes on when the same command is given again.
The defaults shown are those of the reduced 2D-TAN; docs/moments.md has the others.`,
		Example: "  situ features --model xclip --out clip videos/\n  situ train moments train.txt --features clip --out tan",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.trainMoments(cmd.Context(), args[0], t) },
	}
	flags, layout := cmd.Flags(), moments.Usual(moments.TAN, false)
	schedule := grounding.UsualSchedule(layout)
	t.given, flags.SortFlags = flags, false
	flags.StringVar(&t.Dir, "out", "moments", "new `folder` for the model, its checkpoint and the plot of its loss")
	t.addFlags(flags)
	flags.BoolVar(&t.clipSpace, "clip-space", false, "the first --features are of CLIP ViT-B/32, though their files do not say so")
	flags.StringVar(&t.valid, "valid", "", "`file` of other annotations, which choose the epoch; without it, a tenth of the videos do")
	flags.StringVar(&t.init, "init", "", "go on from the model in this `folder`")
	flags.StringVar((*string)(&t.Kind), "model", string(layout.Kind), "`kind` of model: 2d-tan or mcn")
	flags.StringVar(&t.size, "size", "reduced", "reduced or published")
	flags.StringVar(&t.Map, "map", layout.Map, "how 2D-TAN makes moments of clips: pool or conv")
	flags.IntVar(&t.Clips, "clips", layout.Clips, "`number` of clips in a window: up to 16, or 32, 64 or 128")
	flags.IntVar(&t.Hidden, "hidden", layout.Hidden, "`values` in a hidden layer")
	flags.IntVar(&t.Kernel, "kernel", layout.Kernel, "`side` of 2D-TAN's convolutions")
	flags.IntVar(&t.Layers, "layers", layout.Layers, "`number` of those")
	flags.Float64Var(&t.Low, "min-iou", 0.5, "`IoU` at which 2D-TAN's target starts to rise from 0")
	flags.Float64Var(&t.High, "max-iou", 1, "`IoU` at which it reaches 1")
	flags.Float64Var(&t.Seconds, "window", 0, "`seconds` in a window, which slides over longer videos (default: to suit the annotations)")
	flags.Float64Var(&t.Rate, "rate", schedule.Rate, "peak learning rate")
	flags.Float64Var(&t.Decay, "decay", schedule.Decay, "AdamW's weight decay")
	flags.IntVar(&t.Epochs, "epochs", schedule.Epochs, "most passes over the queries")
	flags.IntVar(&t.Batch, "batch", schedule.Batch, "queries in a step")
	flags.IntVar(&t.Patience, "patience", schedule.Patience, "stop after this many `epochs` without a lower held-out loss; 0 never does, and holds out nothing")
	flags.Uint64Var(&t.Seed, "seed", schedule.Seed, "decides the order of examples, their windows, dropout and new weights")
	return cmd
}

// settle reads the model to go on from, gives the flags that were left out the defaults of this kind and size, and checks the rest.
func (t *momentTraining) settle() (err error) {
	refuse := func(reason string, names ...string) error {
		if i := slices.IndexFunc(names, t.given.Changed); i >= 0 {
			return fmt.Errorf("%s, so it has no use for --%s", reason, names[i])
		}
		return nil
	}
	t.Kind = moments.Kind(strings.ToLower(string(t.Kind)))
	if t.init != "" {
		if err := refuse("--init keeps its model's layout", "model", "size", "map", "clips", "hidden", "kernel", "layers"); err != nil {
			return err
		}
		if t.Design, t.Init, err = moments.ReadFolder(t.init); err != nil {
			return fmt.Errorf("--init: %w", err)
		}
	} else {
		usual := moments.Usual(t.Kind, t.size == "published")
		t.Layout = moments.Layout{
			Kind: t.Kind, Published: usual.Published, Clips: t.Clips, Samples: max(1, usual.Samples*usual.Clips/max(1, t.Clips)),
			Hidden: flagOr(t.given, "hidden", t.Hidden, usual.Hidden), Map: flagOr(t.given, "map", t.Map, usual.Map),
			Kernel: flagOr(t.given, "kernel", t.Kernel, usual.Kernel), Layers: flagOr(t.given, "layers", t.Layers, usual.Layers),
		}
	}
	usual := grounding.UsualSchedule(t.Layout)
	t.Warmup, t.Clip = usual.Warmup, usual.Clip
	t.Rate, t.Decay = flagOr(t.given, "rate", t.Rate, usual.Rate), flagOr(t.given, "decay", t.Decay, usual.Decay)
	t.Epochs, t.Patience = flagOr(t.given, "epochs", t.Epochs, usual.Epochs), flagOr(t.given, "patience", t.Patience, usual.Patience)
	switch {
	case t.size != "reduced" && t.size != "published":
		return fmt.Errorf("--size is %q, not reduced or published", t.size)
	case !(t.Rate > 0 && t.Rate <= 10 && t.Decay >= 0 && t.Decay <= 10):
		return errors.New("--rate must be above 0 and at most 10, and --decay from 0 to 10")
	case t.Epochs < 1 || t.Patience < 0 || t.Batch < 1 || t.Batch > 1<<16:
		return errors.New("--epochs must be at least 1, --batch from 1 to 65536, and --patience at least 0")
	case !(0 <= t.Low && t.Low < t.High && t.High <= 1):
		return errors.New("--min-iou must be below --max-iou, and both from 0 to 1")
	case t.given.Changed("window") && !(t.Seconds >= moments.MinWindow && t.Seconds <= moments.MaxWindow):
		return fmt.Errorf("--window must be from %v to %v seconds", moments.MinWindow, moments.MaxWindow)
	case t.Kind == moments.MCN:
		err = refuse("the model is MCN", "map", "kernel", "layers", "min-iou", "max-iou")
	}
	return errors.Join(err, t.Check())
}

// flagOr returns a flag's value if it was given, and else the usual one.
func flagOr[T any](flags *pflag.FlagSet, name string, value, usual T) T {
	if flags.Changed(name) {
		return value
	}
	return usual
}

// sets reads the annotations to train on, and those that choose the epoch.
func (t *momentTraining) sets(ctx context.Context, path string) (train, held grounding.Set, err error) {
	if train, err = t.read(ctx, path, t.library.Match); err != nil {
		return train, held, err
	}
	if held, err = t.read(ctx, t.valid, t.library.Match); err != nil {
		return train, held, err
	}
	switch first := train.Sources[0]; {
	case t.valid != "" && !slices.EqualFunc(train.Sources, held.Sources, moments.Source.Fits):
		return train, held, usageError{fmt.Errorf("the videos of %s have %v, and those of %s %v", path, train.Sources, t.valid, held.Sources)}
	case t.clipSpace && !first.Fits(moments.CLIP):
		return train, held, usageError{fmt.Errorf("--clip-space: %s holds %s, not %s", t.features[0], first, moments.CLIP)}
	case t.clipSpace:
		train.Sources[0] = moments.CLIP
	case t.init == "" && first != moments.CLIP && first.Fits(moments.CLIP):
		t.Observer.Say("if %s holds the vectors of CLIP ViT-B/32, --clip-space will give a better model", t.features[0])
	}
	if err := t.Accepts(train.Sources); t.init != "" && err != nil {
		return train, held, usageError{fmt.Errorf("--init: %w", err)}
	}
	if warnOfSharing(t.Observer, append(train.Marks(), t.Seen...), held); t.valid == "" && t.Patience > 0 {
		train, held = grounding.Hold(train)
	}
	return train, held, nil
}

func (a *app) trainMoments(ctx context.Context, path string, t momentTraining) (err error) {
	if err := t.settle(); err != nil {
		return usageError{err}
	}
	t.Observer, t.Cache = commentary{a.terminal}, a.config.Cache
	if err := t.open(t.Observer); err != nil {
		return err
	}
	if t.Device, err = a.openTrainer(ctx); err != nil {
		return err
	}
	train, held, err := t.sets(ctx, path)
	if err != nil {
		return err
	}
	release, err := loop.Claim(t.Dir)
	if err != nil {
		return usageError{fmt.Errorf("--out: %w", err)}
	}
	defer func() { _ = release() }()
	if t.init == "" {
		t.Text = moments.TextFor(train.Sources)
	}
	if t.Encoder, err = moments.OpenEncoder(ctx, t.Text, t.Device, a.hub()); err != nil {
		return err
	}
	model, err := t.Fit(ctx, train, held)
	if t.Encoder.Close(); err != nil {
		return err
	}
	defer model.Close()
	t.Observer.Say("saved the model in %s", t.Dir)

	about := "On the queries that chose the epoch"
	if len(held.Videos) == 0 {
		held, about = train, "On the queries that it was trained on, which says little of new ones"
	}
	scores, err := grounding.Evaluate(ctx, string(t.Kind), model, held, t.Observer)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.terminal.stdout(), "%s:\n\n", about)
	return a.reportMoments(scores, held, train, path)
}
