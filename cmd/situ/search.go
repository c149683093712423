package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"situ/decode"
	"situ/events/moments"
	"situ/events/verbs"
	"situ/features"
	"situ/internal/search"
	"situ/render"
	"situ/sinks/lines"
	"situ/sinks/store"
)

type searchFlags struct {
	search.Query
	from, to, export, model string
	hit                     int
	asJSON                  bool
}

func searchCommand(a *app) *cobra.Command {
	var f searchFlags
	cmd := &cobra.Command{
		Use:   "search [TEXT]",
		Short: "Find moments in what was stored",
		Long: `Finds the moments that some words describe, the best first, by their pictures and by what situ said of them.
"A then B" finds B within a minute after A. It works beside a running daemon.
A time range leaves out the events that have no time, such as those of a file with no date.`,
		Example: `  situ search someone falls
  situ search --source yard --from 12h white van
  situ search "a person sits down then falls"
  situ search --like hall.mp4:9f2c41d07be3:4
  situ search --export fall.mp4 someone falls`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.complete(args, cmd.Flags().Changed("hit")); err != nil {
				return usageError{err}
			}
			hits, err := a.search(cmd.Context(), f)
			if errors.Is(err, search.ErrQuery) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			if len(hits) == 0 {
				fmt.Fprintln(a.terminal, "Nothing that is stored fits that.")
			}
			if err := a.printHits(hits, f.asJSON); err != nil || f.export == "" {
				return err
			}
			return a.exportHit(cmd.Context(), hits, f.hit, f.export)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Like, "like", "", "find moments like the event of this `id`, in place of words")
	flags.StringArrayVar(&f.Sources, "source", nil, "`name` of a source or folder; repeat it for several (default all)")
	flags.StringVar(&f.from, "from", "", "earliest `time`, such as 2027-01-02T09:00:00Z, or how long ago, such as 2h")
	flags.StringVar(&f.to, "to", "", "`time` before which events must start")
	flags.StringSliceVar(&f.Verbs, "verb", nil, "only events with one of these `verbs`")
	flags.StringSliceVar(&f.Entities, "entity", nil, "only events with an entity of one of these `classes`")
	flags.StringArrayVar(&f.Zones, "zone", nil, "only what is in the zone of this `name`; repeat it for several")
	flags.StringVar(&f.model, "model", "", "`folder` of a model from situ train moments, to place the moments")
	flags.IntVar(&f.Limit, "limit", search.DefaultLimit, "the most `hits` to give")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object a hit")
	flags.StringVar(&f.export, "export", "", "write a hit from a file to this new .mp4 `file`")
	flags.IntVar(&f.hit, "hit", 1, "`number` of the hit to export")
	return cmd
}

func (f *searchFlags) complete(args []string, hitGiven bool) (err error) {
	f.Text = strings.Join(args, " ")
	if f.Since, f.Until, err = timeRange(f.from, f.to); err != nil {
		return err
	}
	_, exists := os.Lstat(f.export)
	switch {
	case f.Limit < 1:
		return errors.New("--limit must be at least 1")
	case f.export == "" && hitGiven:
		return errors.New("--hit chooses what --export writes")
	case f.hit < 1 || f.hit > f.Limit:
		return fmt.Errorf("--hit must be from 1 to the limit, %d", f.Limit)
	case f.export != "" && !strings.EqualFold(filepath.Ext(f.export), ".mp4"):
		return errors.New("--export: the name must end in .mp4")
	case exists == nil:
		return fmt.Errorf("--export: %s exists", f.export)
	}
	return f.Check()
}

func (a *app) search(ctx context.Context, f searchFlags) ([]search.Hit, error) {
	vocabulary, err := verbs.Load(a.config.Verbs)
	if err != nil {
		return nil, usageError{err}
	}
	db, err := a.openStored()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	executor, err := a.openCPU()
	if err != nil {
		return nil, err
	}
	phrases, err := features.LoadPhrasebook(ctx, executor, a.hub(), a.config.Cache)
	if err != nil {
		return nil, err
	}
	// With no room for the index, the search still makes it in memory.
	if err := search.Summarise(ctx, db, func() func(float64) { return a.terminal.Begin("indexing") }); errors.Is(err, store.ErrFull) {
		a.log.Warn("cannot keep the search index", zap.Error(err))
	} else if err != nil {
		return nil, err
	}
	engine := search.New(db, phrases, vocabulary)
	if f.model == "" {
		return engine.Search(ctx, f.Query)
	}
	model, err := moments.Open(ctx, f.model, executor, a.hub())
	if err != nil {
		return nil, err
	}
	defer model.Close()
	return engine.SearchWith(ctx, f.Query, model)
}

func (a *app) printHits(hits []search.Hit, asJSON bool) (err error) {
	out := a.terminal.stdout()
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for i := 0; i < len(hits) && err == nil; i++ {
		h, name, when := hits[i], hits[i].Source, ""
		if slices.ContainsFunc(hits, func(other search.Hit) bool { return other.Source == h.Source && other.URI != h.URI }) && filepath.IsAbs(h.URI) {
			name = h.URI
		}
		if !h.Time.IsZero() {
			when = h.Time.Local().Format(time.DateTime) + "  "
		}
		if asJSON {
			err = encoder.Encode(h)
		} else {
			_, err = fmt.Fprintln(out, lines.Printable(fmt.Sprintf("%2d  %.2f  %s  %s%s  %s", i+1, h.Score, name, when, lines.Span(h.Start, h.End), h.Text)))
		}
	}
	return err
}

func (a *app) exportHit(ctx context.Context, hits []search.Hit, number int, path string) error {
	if number > len(hits) {
		return fmt.Errorf("there is no hit %d to export", number)
	}
	h := hits[number-1]
	if !filepath.IsAbs(h.URI) {
		return fmt.Errorf("hit %d is not from a file, and situ keeps no video; choose another with --hit", number)
	}
	if run, err := decode.RunOf(h.URI); err != nil {
		return fmt.Errorf("%s: %w", h.URI, err)
	} else if run != h.Run {
		return fmt.Errorf("%s has changed since situ read it", h.URI)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = file.Cleanup() }()
	if err := render.Clip(ctx, h.URI, h.Start, h.End, file); err != nil {
		return fmt.Errorf("cannot export from %s: %w", h.URI, err)
	}
	if err = file.CloseAtomicallyReplace(); err == nil {
		fmt.Fprintf(a.terminal, "Wrote hit %d to %s.\n", number, lines.Printable(path))
	}
	return err
}
