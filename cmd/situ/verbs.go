package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"situ/internal/train/clips"
	"situ/internal/train/corrections"
	"situ/internal/train/score"
	"situ/internal/train/teach"
	"situ/sinks/lines"
)

// labelled holds the flags of the commands that read labelled clips.
type labelled struct {
	clips.Options
	asJSON bool
}

func (l *labelled) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&l.Folder, "clips", "", "`folder` of the videos that a table or VidSitu's annotations name")
	cmd.Flags().StringVar(&l.Dataset, "dataset", "", "use only a table's rows with this `name` in the column dataset")
	cmd.Flags().BoolVar(&l.asJSON, "json", false, "print the report as JSON")
}

func trainVerbsCommand(a *app) *cobra.Command {
	var l labelled
	var out string
	var only, corrected bool
	cmd := &cobra.Command{
		Use:   "verbs [DIR|LABELS.tsv|ANNOTATIONS.json]",
		Short: "Learn verbs from example clips, and write a file for --verbs",
		Long: `DIR has a folder of clips for each verb. A folder named "none" may hold clips of anything else.
A table has the tab-separated columns file, label and, optionally, group.
Accuracy is cross-validated, with the clips of one source video kept together.
With --corrections, the events whose verbs were corrected on the page are examples too, or alone.`,
		Example: "  situ train verbs clips --out verbs.yaml\n  situ train verbs --corrections\n  situ run --verbs verbs.yaml hall.mp4",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !corrected {
				return usageError{errors.New("name a folder of clips, a table or annotations; or give --corrections")}
			}
			return a.trainVerbs(cmd.Context(), strings.Join(args, ""), corrected, l, out, only)
		},
	}
	l.addFlags(cmd)
	cmd.Flags().StringVar(&l.Groups, "groups", "", "tab-separated `file` with the columns file and group: each clip's source video")
	cmd.Flags().StringVar(&out, "out", "verbs.yaml", "`file` to write the verbs to")
	cmd.Flags().BoolVar(&corrected, "corrections", false, "learn from the corrections in the store")
	cmd.Flags().BoolVar(&only, "only", false, "these are the only verbs that can happen: set the built-in ones aside")
	return cmd
}

// trainVerbs reads no clips where path is empty and corrected is set.
func (a *app) trainVerbs(ctx context.Context, path string, corrected bool, l labelled, out string, only bool) (err error) {
	var set clips.Set
	if path == "" && corrected {
		path = "--corrections"
	} else if set, err = clips.Read(path, l.Options); err != nil {
		return usageError{err}
	}
	examples, err := a.examples(ctx, set, corrected)
	if err != nil {
		return usageError{fmt.Errorf("%s: %w", path, err)}
	}
	if err := mayWriteVerbs(out); err != nil {
		return usageError{fmt.Errorf("--out: %w", err)}
	}
	a.config.Verbs = "" // Other verbs have no bearing, and the configuration may name the file that is to be written.
	p, err := a.perceive(ctx)
	if err != nil {
		return err
	}
	broken, err := a.watchClips(ctx, p, set, "skipped", examples.Add)
	if err != nil {
		return err
	}
	result, err := examples.Learn(ctx, p.lexicon.Landmarks(), a.terminal.Begin("learning"))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text, err := result.Vocabulary(only)
	if err == nil {
		err = renameio.WriteFile(out, text, 0o644)
	}
	if err != nil {
		return err
	}
	if count := examples.Unacted(); count > 0 {
		fmt.Fprintf(a.terminal, "Nobody was seen to move in %d of the %s. situ run gives such events no verb.\n", count, result.Report.Unit)
	}
	if len(set.Clips) > 0 && set.Clips[0].Group == "" {
		fmt.Fprintln(a.terminal, "Each clip was taken for a video of its own. If some were cut from one, give --groups, or the accuracy is too high.")
	}
	fmt.Fprintf(a.terminal, "Wrote %s. Cross-validated in %d folds of %d source videos:\n", lines.Printable(out), result.Folds, result.Sources)
	result.Report.Unreadable = broken + set.Absent
	return a.printReport(result.Report, l.asJSON)
}

// examples returns those of a set whose clips have yet to be watched, with the store's corrections if they are wanted.
func (a *app) examples(ctx context.Context, set clips.Set, corrected bool) (*teach.Examples, error) {
	if !corrected {
		return teach.NewExamples(set)
	}
	db, err := a.openStored()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	saved, outdated, err := corrections.Load(ctx, db)
	if err != nil {
		return nil, err
	} else if outdated > 0 {
		fmt.Fprintf(a.terminal, "%d corrections were made with another video model, and are left out.\n", outdated)
	}
	examples, notes, err := teach.NewCorrected(set, saved)
	for _, note := range notes {
		fmt.Fprintln(a.terminal, lines.Printable(note))
	}
	return examples, err
}

// mayWriteVerbs finds out before the long work that a file cannot be written, or holds someone's own writing.
func mayWriteVerbs(path string) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if len(old) > 0 && !strings.HasPrefix(string(old), teach.Heading) {
		return fmt.Errorf("%s was not written by situ train verbs; remove it, or name another file", path)
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".situ")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

func evalVerbsCommand(a *app) *cobra.Command {
	var l labelled
	cmd := &cobra.Command{
		Use:   "verbs DIR|LABELS.tsv|ANNOTATIONS.json",
		Short: "Score the verbs that situ run would give on labelled clips",
		Long: `DIR has a folder of clips for each verb. A table has the tab-separated columns file and label,
or file, start_s, end_s and accept. VidSitu's annotations or votes need --clips.`,
		Example: "  situ eval verbs --verbs verbs.yaml clips",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := clips.Read(args[0], l.Options)
			if err != nil {
				return usageError{err}
			}
			p, err := a.perceive(cmd.Context())
			if err != nil {
				return err
			}
			sheet := score.NewSheet(set, p.lexicon.Verbs)
			if labels := sheet.Unsayable(); labels != nil {
				fmt.Fprintln(a.terminal, "The vocabulary has no verb for:", lines.Printable(strings.Join(labels, ", ")))
			}
			if broken, err := a.watchClips(cmd.Context(), p, set, "counted as wrong", sheet.Mark); err != nil {
				return err
			} else if broken == len(set.Clips) {
				return fmt.Errorf("%s: no clip could be read", args[0])
			}
			return a.printReport(sheet.Report(), l.asJSON)
		},
	}
	l.addFlags(cmd)
	return cmd
}

// watchClips shows progress, and names each broken clip with its fate.
func (a *app) watchClips(ctx context.Context, p perception, set clips.Set, fate string, visit func(clips.Seen)) (broken int, err error) {
	if len(set.Clips) == 0 {
		return 0, nil
	}
	if set.Absent > 0 {
		fmt.Fprintf(a.terminal, "%d annotated clips are not in the folder, and are left out.\n", set.Absent)
	}
	progress, done := a.terminal.Begin(fmt.Sprintf("watching %d clips", len(set.Clips))), 0
	defer progress(1)
	err = clips.Watcher{Models: p.models, Lexicon: p.lexicon, Cards: p.cards}.Watch(ctx, set.Clips, func(seen clips.Seen) {
		if seen.Err != nil {
			broken++
			a.terminal.Failed(fmt.Errorf("%w (%s)", seen.Err, fate))
		}
		visit(seen)
		done++
		progress(float64(done) / float64(len(set.Clips)))
	})
	return broken, err
}

func (a *app) printReport(r score.Report, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(a.terminal.stdout()).Encode(r)
	}
	return r.Print(a.terminal.stdout())
}
