package daemon

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"situ/decode"
	"situ/events"
	"situ/events/alerts"
	"situ/events/relations"
	"situ/events/ssr"
	"situ/features"
	"situ/sinks/store"
)

// abandoned is how long a file may lie unfinished before its run is closed.
const abandoned = 7 * 24 * time.Hour

// Retention must spare what relink needs.
const _ = uint(store.ResumeEvents - relations.Memory)

// checkpoint is the state of a file's position. Only the rev that wrote it, and so the same version of situ, reads it.
type checkpoint struct {
	Bookmark decode.Bookmark
	Analyser features.Memory
	Narrator ssr.Saved
	Matcher  alerts.Matcher
}

// save returns the state of the run's position after a window, or nil to keep the last one.
func (r *run) save(a *analysis) ([]byte, error) {
	switch {
	case !r.kind.Resumes():
		return []byte{}, nil
	case r.claim == nil, a.decoded.End%decode.WindowLength != 0: // A read that broke off may get further next time.
		return nil, nil
	}
	var state bytes.Buffer
	err := gob.NewEncoder(&state).Encode(checkpoint{a.decoded.After, a.Memory, r.narrator.Save(), *r.matcher})
	return state.Bytes(), err
}

// resume makes a file go on from its position, if it has one that would give the same records. show prints those before it.
func (r *run) resume(ctx context.Context, source *decode.Source, show bool) error {
	if !r.kind.Resumes() || r.claim == nil || r.Accounts != nil {
		return nil
	}
	p, err := r.store.Position(ctx, r.key())
	if err != nil || p == nil {
		return r.fail(err)
	}
	var c checkpoint
	if p.Rev != r.next.Rev || r.relay != nil && !p.Published || gob.NewDecoder(bytes.NewReader(p.State)).Decode(&c) != nil {
		return nil //nolint:nilerr // The file is read from its start.
	}
	linker, waiting, whole, err := r.relink(ctx, *p)
	if err != nil || !whole {
		return err
	}
	if end := p.Next - waiting; show {
		// Retention may have taken some.
		if count, err := r.store.Finals(ctx, p.Run, p.Rev, end); err != nil || count < end {
			return r.fail(err)
		}
		for record, err := range r.store.Stretch(ctx, p.Run, 0, end) {
			if err != nil {
				return r.fail(err)
			}
			if err := r.show(record); err != nil {
				return err
			}
		}
	}
	r.Log.Info("resuming", zap.String("source", p.Source), zap.Duration("from", c.Bookmark.From))
	source.Resume(c.Bookmark)
	r.analyser.Restore(c.Analyser)
	r.narrator.Restore(c.Narrator)
	r.linker, r.matcher, r.next.Index = linker, &c.Matcher, p.Next
	return nil
}

// relink returns a linker as it was at a position, how many events wait in it, and whether the store still had all that it needs.
func (r *running) relink(ctx context.Context, p store.Position) (linker *relations.Linker, waiting int, whole bool, err error) {
	linker, count := relations.NewLinker(r.Relations), 0
	for record, err := range r.store.Stretch(ctx, p.Run, max(0, p.Next-relations.Memory), p.Next) {
		if err != nil {
			return nil, 0, false, r.fail(err)
		}
		finished, err := linker.Add(record)
		if err != nil {
			return nil, 0, false, err
		}
		count, waiting = count+1, waiting+1-len(finished)
	}
	return linker, waiting, count == min(p.Next, relations.Memory), nil
}

// closeOrphans closes the runs that dead processes left, except those of files that may yet resume.
func (r *running) closeOrphans(ctx context.Context) {
	for _, p := range r.positions(ctx, "") {
		if p.Kind.Resumes() && time.Since(p.Stored) < abandoned {
			if _, err := os.Stat(p.URI); !filepath.IsAbs(p.URI) || !errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if _, claim := r.adopt(ctx, p.Run); claim != nil {
			_ = claim.Close()
		}
	}
}

func (r *running) positions(ctx context.Context, source string) (all []store.Position) {
	for p, err := range r.store.Positions(ctx, source) {
		if r.fail(err) == nil {
			all = append(all, p)
		}
	}
	return all
}

// adopt claims a run, unless it has a reader, and publishes its last events with the relations that they have.
// Only a camera's position is kept, for the gap that follows.
func (r *running) adopt(ctx context.Context, key store.Run) (*store.Position, io.Closer) {
	claim, err := r.store.Claim(key)
	if errors.Is(err, store.ErrClaimed) || r.fail(err) != nil {
		return nil, nil
	}
	p, err := r.store.Position(ctx, key)
	if err == nil && p != nil {
		err = r.closeRun(ctx, *p)
	}
	if r.fail(err) != nil || p == nil {
		_ = claim.Close()
		return nil, nil
	}
	return p, claim
}

// closeRun leaves a job's events to whoever finishes it, whose copies have all their relations.
func (r *running) closeRun(ctx context.Context, p store.Position) error {
	change, open := store.Change{Publish: p.Published && p.Kind != store.Job}, map[string]bool{}
	for record, err := range r.store.Stretch(ctx, p.Run, max(0, p.Next-relations.Memory), p.Next) {
		if err != nil {
			return err
		}
		if record.Relations == nil {
			open[record.ID] = true
		}
	}
	if len(open) > 0 {
		linker, _, _, err := r.relink(ctx, p)
		if err != nil {
			return err
		}
		change.Final = slices.DeleteFunc(linker.Flush(), func(record events.Record) bool { return !open[record.ID] })
	}
	if p.Kind != store.Camera {
		change.Close = p.Run
	} else if len(open) == 0 {
		return nil
	}
	if err := r.commit(ctx, change); err != nil {
		return err
	}
	if slices.ContainsFunc(inputs(r.Config.Sources), func(in input) bool { return in.kind == cameraKind && in.Name == p.Source }) {
		return r.show(change.Final...)
	}
	return nil
}
