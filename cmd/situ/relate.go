package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"situ/events"
	"situ/events/relations"
	"situ/features/minilm"
	"situ/internal/train"
	"situ/internal/train/vidsitu"
	"situ/sinks/lines"
)

func relateCommand(a *app) *cobra.Command {
	var features string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "relate FILE",
		Short: "Print records with relations, for SSRs from elsewhere",
		Long: `FILE holds records, of which only ssrs is needed, or VidSitu's annotations; - is standard input.
Records are linked as situ run links them. In a VidSitu clip, each event is linked to the third.`,
		Example: "  situ relate vsann_valid_lb.json --relations best > related.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.relate(cmd.Context(), args[0], features, asJSON)
		},
	}
	addFeaturesFlag(cmd.Flags(), &features)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON to a terminal too")
	return cmd
}

// openRelations returns the configured model, or else the built-in head, for a Linker. Its caller closes it.
func (a *app) openRelations(text relations.Embedder) (*relations.Model, error) {
	model, err := a.openAnyRelations(text)
	if err == nil && model.Video.Dim > 0 {
		return nil, usageError{fmt.Errorf("%s reads video features, so it can relate only VidSitu's clips, and not a stream of records", a.config.Relations)}
	}
	return model, err
}

func (a *app) openAnyRelations(text relations.Embedder) (*relations.Model, error) {
	executor, err := a.openCPU()
	if err != nil {
		return nil, err
	}
	model, err := relations.Open(a.config.Relations, text, executor)
	if err != nil {
		return nil, usageError{err}
	}
	return model, nil
}

func (a *app) openText(ctx context.Context) (*minilm.Model, error) {
	executor, err := a.openCPU()
	if err != nil {
		return nil, err
	}
	return minilm.Load(ctx, executor, a.hub())
}

// lateText fetches the text model only if a head asks for it.
type lateText func() (*minilm.Model, error)

func (open lateText) Embed(text string) ([]float32, error) {
	m, err := open()
	if err != nil {
		return nil, err
	}
	return m.Embed(text)
}

func (a *app) lateText(ctx context.Context) lateText {
	return sync.OnceValues(func() (*minilm.Model, error) { return a.openText(ctx) })
}

func (a *app) relate(ctx context.Context, path, features string, asJSON bool) error {
	told, err := vidsitu.ReadTold(path)
	if err != nil {
		return usageError{err}
	}
	open := a.openRelations
	if told.Clips != nil {
		open = a.openAnyRelations
	}
	model, err := open(a.lateText(ctx))
	if err != nil {
		return err
	}
	defer model.Close()
	ids := map[*relations.Window]string{}
	for i, c := range told.Clips {
		ids[&told.Clips[i].Window] = c.ID
	}
	if _, err := a.fillVideo(ctx, features, model.Video, ids); err != nil {
		return err
	}

	out := bufio.NewWriter(a.terminal.stdout())
	writer := lines.JSON(out)
	if isTerminal(os.Stdout) && !asJSON {
		writer = lines.Text(out)
	}
	emit := func(records []events.Record) (err error) {
		for _, r := range records {
			r.Rev = fmt.Sprintf("%.4x", sha256.Sum256([]byte(r.Rev+model.ID())))
			err = cmp.Or(err, writer.Write(r))
		}
		return cmp.Or(err, ctx.Err())
	}
	err = cmp.Or(a.relateClips(ctx, model, told.Clips, emit), a.relateRuns(model, told.Runs, emit))
	return cmp.Or(err, out.Flush())
}

func (a *app) relateClips(ctx context.Context, model *relations.Model, clips []vidsitu.Clip, emit func([]events.Record) error) error {
	var pairs []relations.Pair
	for i := range clips {
		for _, other := range relations.Others {
			pairs = append(pairs, relations.Pair{Window: &clips[i].Window, Other: other})
		}
	}
	rows, err := train.Score(ctx, model, pairs, a.terminal.Begin("relating"))
	for i, own := range slices.Collect(slices.Chunk(rows, len(relations.Others))) {
		if err := emit(clips[i].Records(own)); err != nil {
			return err
		}
	}
	return err
}

// relateRuns links nothing across a missing record.
func (a *app) relateRuns(model *relations.Model, runs [][]events.Record, emit func([]events.Record) error) error {
	progress := a.terminal.Begin("relating")
	defer progress(1)
	for n, run := range runs {
		linker := relations.NewLinker(model)
		for i, r := range run {
			finished, err := linker.Add(r)
			if i == len(run)-1 || run[i+1].Index != r.Index+1 {
				finished = append(finished, linker.Flush()...)
			}
			if err := cmp.Or(err, emit(finished)); err != nil {
				return err
			}
			progress((float64(n) + float64(i)/float64(len(run))) / float64(len(runs)))
		}
	}
	return nil
}
