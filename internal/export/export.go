// Package export writes the features of videos to files that research code reads.
package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/features/extract"
)

// partial follows the name of a file that lacks the end of its video.
const partial = ".partial"

// Observer follows the job for a user. Its methods are called concurrently.
type Observer interface {
	// Begin returns a function that takes the progress of a video or of the whole job, which ends at 1.
	Begin(name string) (progress func(float64))
	// Wrote is called for each file of features.
	Wrote(video, path string, vectors, dim int)
	// Failed receives one line that names a video and what went wrong with it.
	Failed(error)
}

// Job is a set of models, and where their features go.
type Job struct {
	Models extract.Set
	// Out gets a folder for each model, unless there is only one.
	Out    string
	Format Format
	// Force makes again the files that are there, whatever made them. Those of another video are still left alone.
	Force bool
	// Cards is nil where video is decoded in software.
	Cards    decode.Cards
	Observer Observer
}

// Tally counts videos. Those that a job was stopped before or during are in none of its numbers.
type Tally struct {
	Done, Skipped, Failed int
	// Displaced counts those of Done whose stem was another video's.
	Displaced int
}

// Run goes on after a video fails. Its error is one that no video could get past.
func (j Job) Run(ctx context.Context, videos []Video) (tally Tally, err error) {
	var tasks []task
	var total int64
	p := planner{j, map[string]task{}}
	for _, v := range videos {
		switch t, err := p.plan(v); {
		case ctx.Err() != nil:
			return tally, ctx.Err()
		case err != nil:
			tally.Failed++
			j.Observer.Failed(failure(v.path, err))
		case len(t.missing) == 0:
			tally.Skipped++
		default:
			tasks, total = append(tasks, t), total+t.size
		}
	}

	overall := func(float64) {}
	if len(tasks) > 1 {
		overall = j.Observer.Begin(fmt.Sprintf("all %d videos", len(tasks)))
	}
	defer overall(1)
	var read atomic.Int64
	advance := func(bytes int64) { overall(min(float64(read.Add(bytes))/float64(total), almost)) }

	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	// A second video keeps the networks busy while the first opens and closes.
	group.SetLimit(max(2, runtime.GOMAXPROCS(0)/4))
	for _, t := range tasks {
		group.Go(func() error {
			err := j.do(ctx, &t, advance)
			mu.Lock()
			defer mu.Unlock()
			switch _, fatal := errors.AsType[writeError](err); {
			case err == nil:
				if tally.Done++; t.displaced {
					tally.Displaced++
				}
			case fatal:
				return fmt.Errorf("cannot write features: %w", err)
			case ctx.Err() != nil:
				return ctx.Err()
			default:
				tally.Failed++
				j.Observer.Failed(failure(t.path, err))
			}
			return nil
		})
	}
	err = group.Wait()
	return tally, err
}

// almost keeps a bar on show until its work has ended.
const almost = 0.999

// writeError is a failure of the output folder, such as a full disk.
type writeError struct{ error }

func (j Job) do(ctx context.Context, t *task, advance func(bytes int64)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g := &gatherer{size: t.size, advance: advance, progress: j.Observer.Begin(t.path)}
	defer g.close()
	var models extract.Set
	for _, i := range t.missing {
		t.notes.Description = j.Models[i].Description
		table, err := newTable(j.Out, t.notes)
		if err != nil {
			return writeError{err}
		}
		models, g.tables = append(models, j.Models[i]), append(g.tables, table)
	}

	broke, suffix := models.Video(ctx, t.path, decode.Options{Cards: j.Cards}, g), ""
	if _, ok := errors.AsType[extract.BrokenError](broke); broke != nil && (!ok || len(g.tables[0].start) == 0) {
		return broke
	}
	reserved, err := j.reserve(t)
	if err != nil {
		return writeError{err}
	}
	defer reserved.Close()
	if broke != nil {
		suffix = partial
		broke = fmt.Errorf("%w; what came before is in %s%s%s", broke, j.base(*t, t.missing[0]), j.Format[0].extension, partial)
	}
	for k, table := range g.tables {
		base := j.base(*t, t.missing[k])
		for _, part := range j.Format {
			_ = os.Remove(base + part.extension + partial) // There is seldom one.
		}
		if err := j.Format.save(table, base, suffix); err != nil {
			return fmt.Errorf("cannot write its features: %w", err)
		}
		if broke == nil {
			j.Observer.Wrote(t.path, base+j.Format[0].extension, len(table.start), table.dim)
		}
	}
	return broke
}

// gatherer is the extract.Sink of one video.
type gatherer struct {
	tables   []*table
	progress func(float64)
	// advance takes each further part of the video's size that is done. The parts so far add up to done.
	advance    func(bytes int64)
	size, done int64
}

func (g *gatherer) Add(model int, v extract.Vector) error {
	if err := g.tables[model].add(v); err != nil {
		return writeError{err}
	}
	return nil
}

func (g *gatherer) Progress(share float64) {
	g.progress(min(share, almost))
	done := int64(share * float64(g.size))
	g.advance(done - g.done)
	g.done = done
}

func (g *gatherer) close() {
	g.Progress(1)
	g.progress(1)
	for _, t := range g.tables {
		t.rows.Close()
	}
}
