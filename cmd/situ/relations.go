package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"situ/internal/train"
)

func trainRelationsCommand(a *app) *cobra.Command {
	var (
		r          recipeFlags
		data       clipFlags
		valid, out string
	)
	cmd := &cobra.Command{
		Use:   "relations ANNOTATIONS.json",
		Short: "Train a model of event relations on VidSitu's annotations",
		Long: `Trains situ's small head, or a model of "In Defense of Structural Symbolic Representation for Video
Event-Relation Prediction", and leaves it in a folder for --relations. A run that is stopped goes on
when the same command is given again. docs/relation-models.md has the command for each of the paper's rows.`,
		Example: "  situ train relations vsann_train_lb.json --valid vsann_valid_lb.json --model sequence --input all --out best",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.trainRelations(cmd.Context(), args[0], valid, out, &r, data)
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&out, "out", "relations", "new `folder` for the model, its checkpoints and the plot of its loss")
	cmd.Flags().StringVar(&valid, "valid", "", "`file` of other annotations, on which the finished model is scored")
	r.addFlags(cmd.Flags())
	data.addFlags(cmd.Flags())
	return cmd
}

func (a *app) trainRelations(ctx context.Context, path, valid, out string, flags *recipeFlags, data clipFlags) error {
	recipe, sets, done, err := a.prepareRecipe(ctx, flags, data, path, valid)
	if err != nil {
		return err
	}
	defer done()
	if valid != "" {
		if n := train.Shared(sets[0], sets[1]); n > 0 {
			return usageError{fmt.Errorf("--valid: %d of the clips in %s are in %s too, so its score would be too high; leave them out of one", n, valid, path)}
		}
	}
	recipe.Dir = out
	release, err := recipe.Claim()
	if err != nil {
		return usageError{fmt.Errorf("--out: %w", err)}
	}
	defer func() { _ = release() }()
	trained, err := recipe.Fit(ctx, sets[0])
	if err != nil {
		return err
	}
	defer trained.Close()

	clips, about := trained.Sample, "On clips that it was trained on, which says little of new ones (see --valid, and situ eval relations --folds)"
	if valid != "" {
		clips, about = sets[1], "On "+valid
	} else if len(trained.Held) > 0 {
		clips, about = trained.Held, "On the films that were held out to choose the epoch"
	}
	outcomes, collapse := trained.Test(ctx, clips, recipe.Observer)
	if collapse != nil && !errors.Is(collapse, train.ErrCollapsed) {
		return collapse
	}
	if collapse == nil {
		if err := recipe.Save(trained); err != nil {
			return err
		}
		recipe.Observer.Say("saved the model in %s", out)
	}
	fmt.Fprintf(a.terminal.stdout(), "%s:\n\n", about)
	return errors.Join(train.Report(a.terminal.stdout(), outcomes), collapse, recipe.Finish())
}

// folding holds the flags of cross-validation.
type folding struct {
	folds, seeds int
	only         []int
}

func evalRelationsCommand(a *app) *cobra.Command {
	var (
		r    recipeFlags
		data clipFlags
		f    folding
	)
	cmd := &cobra.Command{
		Use:   "relations ANNOTATIONS.json",
		Short: "Measure a model of event relations by VidSitu's official metric",
		Long: `Scores the built-in head, or the model that --relations names. With --folds, it instead cross-validates
the model that the flags of situ train relations describe, with each film in one fold.`,
		Example: "  situ eval relations vsann_valid_lb.json --relations best\n  situ eval relations clips.json --films films.tsv --folds 5 --seeds 3",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("folds") {
				if cmd.Flags().Changed("relations") {
					return usageError{errors.New("--folds trains models of its own, so it cannot take --relations")}
				}
				return a.crossValidate(cmd.Context(), args[0], &r, data, f)
			}
			r.set.VisitAll(func(flag *pflag.Flag) {
				if flag.Changed {
					err = usageError{fmt.Errorf("--%s is for training, so it needs --folds", flag.Name)}
				}
			})
			if err != nil {
				return err
			}
			return a.evalRelations(cmd.Context(), args[0], data)
		},
	}
	cmd.Flags().SortFlags = false
	data.addFlags(cmd.Flags())
	cmd.Flags().IntVar(&f.folds, "folds", 0, "cross-validate in this `number` of folds")
	r.set = pflag.NewFlagSet("", pflag.ContinueOnError)
	r.set.SortFlags = false
	r.set.IntVar(&f.seeds, "seeds", 1, "repeat that with this `number` of seeds, each of which deals the films anew")
	r.set.IntSliceVar(&f.only, "fold", nil, "hold out only these `folds`, counted from 1")
	r.addFlags(r.set)
	cmd.Flags().AddFlagSet(r.set)
	return cmd
}

func (a *app) evalRelations(ctx context.Context, path string, data clipFlags) error {
	clips, err := data.read(path)
	if err != nil {
		return err
	}
	model, err := a.openAnyRelations(a.lateText(ctx))
	if err != nil {
		return err
	}
	defer model.Close()
	if _, err := a.fillVideo(ctx, data.features, model.Video, windows(clips)); err != nil {
		return err
	}
	outcomes, err := train.Evaluate(ctx, model, clips, commentary{a.terminal})
	if err != nil {
		return err
	}
	if a.config.Relations == "" {
		commentary{a.terminal}.Say("the built-in head was trained on 514 of VidSitu's clips, of both its splits, and scores too well on those; --folds measures it fairly")
	}
	return train.Report(a.terminal.stdout(), outcomes)
}

func (f folding) held() (held []int, err error) {
	if f.folds < 2 || f.folds > 1000 || f.seeds < 1 {
		return nil, errors.New("--folds must be from 2 to 1000, and --seeds at least 1")
	}
	if slices.ContainsFunc(f.only, func(fold int) bool { return fold < 1 || fold > f.folds }) {
		return nil, fmt.Errorf("--fold must be from 1 to %d", f.folds)
	}
	for i := range f.folds {
		if len(f.only) == 0 || slices.Contains(f.only, i+1) {
			held = append(held, i)
		}
	}
	return held, nil
}

func (a *app) crossValidate(ctx context.Context, path string, flags *recipeFlags, data clipFlags, f folding) error {
	held, err := f.held()
	if err != nil {
		return usageError{err}
	}
	recipe, sets, done, err := a.prepareRecipe(ctx, flags, data, path)
	if err != nil {
		return err
	}
	defer done()
	var runs []train.Outcomes
	var collapses error
	for range f.seeds {
		outcomes, err := recipe.CrossValidate(ctx, sets[0], f.folds, held)
		if err != nil && !errors.Is(err, train.ErrCollapsed) {
			return err
		}
		runs, collapses = append(runs, outcomes), errors.Join(collapses, err)
		recipe.Seed++
	}
	return errors.Join(train.Report(a.terminal.stdout(), runs...), collapses)
}
