package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"situ/events/moments"
	"situ/internal/train/grounding"
	"situ/internal/train/loop"
)

// momentFlags say where the features of annotated videos are.
type momentFlags struct {
	features, durations []string
	rates               []float64
	skipMissing         bool

	library grounding.Library
}

func (f *momentFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.features, "features", nil, "`folder` with an .npz or .npy file for each video; give a second to fuse two streams")
	flags.Float64SliceVar(&f.rates, "feature-rate", nil, "`vectors` a second in files that have no times, for each --features; without it they are spread over the video")
	flags.StringArrayVar(&f.durations, "durations", nil, "`file` of the videos' lengths, as Charades's CSV or Animal Kingdom's JSON; may be repeated")
	flags.BoolVar(&f.skipMissing, "skip-missing", false, "leave out the videos that have no features, or features of another length")
}

func (f *momentFlags) open(o loop.Observer) error {
	switch {
	case len(f.features) == 0 || len(f.features) > moments.MaxStreams:
		return usageError{errors.New("give --features once, or twice for two streams")}
	case len(f.rates) > 1 && len(f.rates) != len(f.features):
		return usageError{errors.New("give one --feature-rate, or one for each --features")}
	case slices.ContainsFunc(f.rates, func(rate float64) bool { return !(rate >= 0 && rate <= 1000) }):
		return usageError{errors.New("--feature-rate must be from 0 to 1000")}
	}
	f.library = grounding.Library{SkipMissing: f.skipMissing, Observer: o}
	for i, dir := range f.features {
		var rate float64
		if f.rates != nil {
			rate = f.rates[min(i, len(f.rates)-1)]
		}
		folder, err := grounding.OpenFolder(dir, rate)
		if err != nil {
			return usageError{fmt.Errorf("--features: %w", err)}
		}
		f.library.Folders = append(f.library.Folders, folder)
	}
	return nil
}

// read gives a file of annotations to one of the library's methods. An empty name gives an empty set.
func (f *momentFlags) read(ctx context.Context, path string, match func(context.Context, grounding.Annotations) (grounding.Set, error)) (s grounding.Set, err error) {
	if path == "" {
		return s, nil
	}
	annotations, err := grounding.Read(path)
	if err == nil {
		err = annotations.AddDurations(f.durations...)
	}
	if err == nil {
		s, err = match(ctx, annotations)
	}
	if err != nil && ctx.Err() == nil {
		err = usageError{err}
	}
	return s, err
}
