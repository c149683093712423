package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"situ/events/moments"
	"situ/features"
	"situ/internal/train/grounding"
	"situ/internal/train/loop"
)

// momentEvaluation holds the flags of situ eval moments.
type momentEvaluation struct {
	momentFlags
	model, train string
	asJSON       bool
}

func evalMomentsCommand(a *app) *cobra.Command {
	var e momentEvaluation
	cmd := &cobra.Command{
		Use:   "moments ANNOTATIONS",
		Short: "Measure how well a sentence's moment is found in its video",
		Long: `Gives Rank 1 and 5 at IoU 0.1, 0.3, 0.5 and 0.7, and the mean IoU, beside a baseline that ignores the query.
It scores the model that --model names, or else the untrained method of situ search, which needs CLIP's or X-CLIP's vectors.
The annotations are those of Charades-STA, ActivityNet Captions, TACoS or Animal Kingdom.`,
		Example: "  situ eval moments test.txt --features clip --model tan --train train.txt",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.evalMoments(cmd.Context(), args[0], e) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&e.model, "model", "", "`folder` of a model from situ train moments")
	e.addFlags(cmd.Flags())
	cmd.Flags().StringVar(&e.train, "train", "", "`file` of other annotations to fit the baseline on; without it, each fifth of the videos is answered from the others")
	cmd.Flags().BoolVar(&e.asJSON, "json", false, "print a line of JSON for each method")
	return cmd
}

func (a *app) evalMoments(ctx context.Context, path string, e momentEvaluation) error {
	observer := commentary{a.terminal}
	if err := e.open(observer); err != nil {
		return err
	}
	design := moments.Design{Layout: moments.Layout{Kind: "untrained"}, Towers: []moments.Tower{{Source: moments.CLIP}}}
	if e.model != "" {
		var err error
		if design, _, err = moments.ReadFolder(e.model); err != nil {
			return usageError{fmt.Errorf("--model: %w", err)}
		}
	}
	a.featuresOnly = true
	device, err := a.openDevice(ctx)
	if err != nil {
		return err
	}
	set, err := e.read(ctx, path, e.library.Match)
	if err != nil {
		return err
	}
	if err := design.Accepts(set.Sources); err != nil && e.model == "" {
		return usageError{fmt.Errorf("the untrained method reads one stream of %s, not %v; train a model, and name it with --model", moments.CLIP, set.Sources)}
	} else if err != nil {
		return usageError{fmt.Errorf("--features: %w", err)}
	}
	if design.Towers[0].Source == moments.CLIP && set.Sources[0] != moments.CLIP {
		observer.Say("%s is taken to hold %s; its files do not say", e.features[0], moments.CLIP)
	}
	train, err := e.read(ctx, e.train, e.library.Time)
	if err != nil {
		return err
	}
	warnOfSharing(observer, append(design.Seen, train.Marks()...), set)

	locator, done, err := a.openLocator(ctx, device, e.model)
	if err != nil {
		return err
	}
	defer done()
	scores, err := grounding.Evaluate(ctx, string(design.Kind), locator, set, observer)
	if err != nil {
		return err
	}
	if e.asJSON {
		out := json.NewEncoder(a.terminal.stdout())
		return errors.Join(out.Encode(scores), out.Encode(grounding.Baseline(set, train)))
	}
	return a.reportMoments(scores, set, train, e.train)
}

func (a *app) openLocator(ctx context.Context, d device, dir string) (l moments.Locator, done func(), err error) {
	if dir != "" {
		model, err := moments.Open(ctx, dir, d.executor, a.hub())
		return model, model.Close, err
	}
	phrases, err := features.LoadPhrasebook(ctx, d.executor, a.hub(), a.config.Cache)
	return moments.NewUntrained(phrases), phrases.Close, err
}

func warnOfSharing(o loop.Observer, trained []string, scored grounding.Set) {
	if shared := scored.Among(trained); shared > 0 {
		o.Say("%d of the videos that are scored are also among those of training, so the scores may be too good", shared)
	}
}

// reportMoments puts scores beside the baseline's. That is fitted on train, from the file of that name, if it has videos.
func (a *app) reportMoments(scores grounding.Scores, set, train grounding.Set, name string) error {
	if err := grounding.Report(a.terminal.stdout(), scores, grounding.Baseline(set, train)); err != nil {
		return err
	}
	if len(train.Videos) == 0 && len(set.Videos) == 1 {
		name = "nothing, since there is no other video: so it gives the whole of this one"
	} else if len(train.Videos) == 0 {
		name = "the other four fifths of these videos"
	}
	_, err := fmt.Fprintf(a.terminal.stdout(), "\nThe baseline ignores the query: it gives the same shares of each video, fitted on %s.\n", name)
	return err
}
