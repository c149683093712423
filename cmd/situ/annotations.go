package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"situ/events/relations"
	"situ/features/hub"
	"situ/features/tokenize"
	"situ/features/xclip"
	"situ/internal/train"
	"situ/internal/train/vidsitu"
)

// clipFlags name what else is known of the clips in a file of annotations.
type clipFlags struct {
	films, features string
	predicted       []string
}

func (c *clipFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.films, "films", "", "tab-separated `file` with the columns clip_id and movie; without it, each YouTube video is a film")
	flags.StringArrayVar(&c.predicted, "predicted", nil, "`file` of predicted SSRs for the clips, as annotations or as situ's records; may be repeated")
	addFeaturesFlag(flags, &c.features)
}

func addFeaturesFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "features", "", "`folder` of video features: an .npz or .npy file for each clip")
}

func (c clipFlags) read(path string) ([]train.Clip, error) {
	annotated, err := vidsitu.Read(path)
	if err != nil {
		return nil, usageError{err}
	}
	if !slices.ContainsFunc(vidsitu.Scored(annotated), func(scored [5]bool) bool { return scored != [5]bool{} }) {
		return nil, usageError{fmt.Errorf("%s: no event has an EvRel, or no two annotators agree on one", path)}
	}
	films := vidsitu.Videos(annotated)
	if c.films != "" {
		if films, err = vidsitu.Films(c.films, annotated); err != nil {
			return nil, usageError{err}
		}
	}
	predicted := map[string]*relations.Window{}
	for _, name := range c.predicted {
		told, err := vidsitu.ReadTold(name)
		if err != nil {
			return nil, usageError{err}
		}
		maps.Copy(predicted, told.Windows())
	}
	clips := make([]train.Clip, len(annotated))
	for i, clip := range annotated {
		if clips[i] = (train.Clip{Clip: clip, Film: films[i], Predicted: predicted[clip.ID]}); c.predicted != nil && clips[i].Predicted == nil {
			return nil, usageError{fmt.Errorf("--predicted has no SSRs for the clip %q of %s", clip.ID, path)}
		}
	}
	return clips, nil
}

// windows gives each window of some clips with its clip's id.
func windows(sets ...[]train.Clip) map[*relations.Window]string {
	all := map[*relations.Window]string{}
	for _, clips := range sets {
		for i, c := range clips {
			if all[&clips[i].Window] = c.ID; c.Predicted != nil {
				all[c.Predicted] = c.ID
			}
		}
	}
	return all
}

// anyDim stands for the length of the features that are found.
const anyDim = -1

// fillVideo gives each window the features that a model reads, if it reads any, and returns their description.
func (a *app) fillVideo(ctx context.Context, dir string, v relations.Video, ids map[*relations.Window]string) (relations.Video, error) {
	switch {
	case v.Dim == 0 && dir == "":
		return v, nil
	case v.Dim == 0:
		return v, usageError{errors.New("this model reads no video, so it has no use for --features")}
	case dir == "":
		return v, usageError{errors.New("this model reads video, so it needs --features")}
	}
	f := vidsitu.Features{Dir: dir, Video: v}
	if f.Dim = max(f.Dim, 0); v.Frames+v.Regions > 0 {
		text, err := a.openVideoText(ctx)
		if err != nil {
			return v, err
		}
		defer text.Close()
		f.Embed = text.Embed
	}
	progress, done := a.terminal.Begin("features"), 0
	defer progress(1)
	for w, id := range ids {
		if err := f.Fill(id, w); err != nil {
			return v, usageError{err}
		}
		if done++; ctx.Err() != nil {
			return v, ctx.Err()
		}
		progress(float64(done) / float64(len(ids)))
	}
	return f.Video, nil
}

func (a *app) openVideoText(ctx context.Context) (*xclip.Text, error) {
	executor, err := a.openCPU()
	if err != nil {
		return nil, err
	}
	weights, dir, err := a.hub().Open(ctx, hub.XCLIP)
	if err != nil {
		return nil, err
	}
	tokenizer, err := tokenize.LoadCLIP(dir)
	return xclip.NewText(executor, weights, tokenizer), err
}
