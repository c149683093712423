package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"situ/daemon/folder"
	"situ/daemon/internal/wait"
	"situ/daemon/lineup"
	"situ/decode"
	"situ/sinks/store"
)

const (
	// A folder is scanned each scanEvery, or less often if that would take over a twentieth of the time.
	scanEvery = time.Second
	// retryFile is how long a file waits after a failure that may pass.
	retryFile = time.Minute
	// A file that situ has died in trustedStarts times, with no progress, waits longer each time, from suspectWait.
	trustedStarts, suspectWait = 4, 15 * time.Second
)

// watcher reads each file of a folder once.
type watcher struct {
	*running
	in     input
	folder folder.Watcher
	began  time.Time

	mu sync.Mutex
	// due holds, by its mark, when each file is next to be looked at. Zero is never: it is being read, or finished.
	due map[string]time.Time
}

// watch returns when ctx ends.
func (r *running) watch(ctx context.Context, in input) {
	defer r.Monitor.Source(in.series).Close()
	part := "folder " + in.URI
	defer r.Monitor.SetProblem(part, nil)
	w := &watcher{running: r, in: in, folder: folder.Watcher{Path: in.URI, Settle: in.Settle}, began: time.Now(), due: map[string]time.Time{}}
	var readers sync.WaitGroup
	defer readers.Wait()
	warning := rate.Sometimes{Interval: time.Minute}
	for pause := time.Duration(0); wait.For(ctx, pause); {
		began := time.Now()
		files, err := w.folder.Scan(began)
		pause = max(scanEvery, 20*time.Since(began))
		if r.Monitor.SetProblem(part, err); err != nil {
			warning.Do(func() { r.Log.Warn("cannot read a watched folder; situ keeps trying", zap.Error(err)) })
		}
		for _, file := range w.pick(files) {
			if taken, ok := w.admit(ctx, file); ok {
				readers.Go(func() { w.take(ctx, file, taken) })
			}
		}
	}
}

// pick returns the files that are due, and forgets those that have gone.
func (w *watcher) pick(files []folder.File) (picked []folder.File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	present := make(map[string]bool, len(files))
	for _, file := range files {
		if due, known := w.due[file.Mark()]; !known || !due.IsZero() && time.Now().After(due) {
			picked, w.due[file.Mark()] = append(picked, file), time.Time{}
		}
		present[file.Mark()] = true
	}
	maps.DeleteFunc(w.due, func(mark string, _ time.Time) bool { return !present[mark] })
	return picked
}

func (w *watcher) again(file folder.File, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due[file.Mark()] = at
}

// family starts the mark of each version of a file. Each source that watches it has its own.
func (w *watcher) family(file folder.File) string {
	return fmt.Sprintf("%q %s", w.in.Name, file.Identity)
}

// admit waits for a place for a file, if it is to be read now.
func (w *watcher) admit(ctx context.Context, file folder.File) (store.Taken, bool) {
	taken, err := w.store.Taken(ctx, w.family(file)+file.Version)
	if w.fail(err) != nil || taken.Finished {
		return taken, false
	}
	// It may be what crashes situ, and must not keep the other sources down. Or situ was killed, so it is never given up.
	if due := w.began.Add(suspectWait << min(max(taken.Starts-trustedStarts, 0), 12)); taken.Starts >= trustedStarts && time.Now().Before(due) {
		w.Log.Error("situ died each time that it read this file, which will wait", zap.String("file", file.Name),
			zap.Int("times", taken.Starts), zap.Time("until", due))
		w.again(file, due)
		return taken, false
	}
	if w.files.Acquire(ctx, 1) != nil {
		return taken, false
	}
	if in := w.in.file(file.Name); lineup.Confined(in.Source) != nil {
		w.files.Release(1)
		w.Observer.Failed(in.failure(errors.New("is passed over, since it leads out of the folders that api.folders allows")))
		return taken, false
	}
	if !w.folder.Unchanged(file) {
		w.files.Release(1)
		w.again(file, time.Now())
		return taken, false
	}
	return taken, true
}

func (w *watcher) take(ctx context.Context, file folder.File, taken store.Taken) {
	note := func(t store.Taken) error { return w.commit(ctx, store.Change{Taken: &t}) }
	// A file that has been renamed since it was begun keeps its ids.
	in := w.in.file(file.Name)
	in.Name = cmp.Or(taken.Run.Source, in.Name)
	if taken.Starts, taken.Run.Source = taken.Starts+1, in.Name; note(taken) != nil {
		w.files.Release(1)
		return
	}
	err := w.read(ctx, reading{input: in, held: 1, once: true, mark: taken.Mark, family: w.family(file), progress: func(float64) {
		if taken.Starts > 0 {
			taken.Starts = 0
			_ = note(taken) // If the store has failed, the next event finds out.
		}
	}})
	switch {
	case err == nil:
		return
	case ctx.Err() != nil, errors.Is(err, store.ErrClaimed):
		w.again(file, time.Now().Add(retryFile))
		taken.Starts = max(0, taken.Starts-1)
	case decode.Lasting(err):
		taken.Finished, taken.Error = true, err.Error()
		w.Observer.Failed(in.failure(err))
	default:
		taken.Starts = 0
		w.again(file, time.Now().Add(retryFile))
		w.Observer.Failed(in.failure(fmt.Errorf("%w; it will be tried again", err)))
	}
	_ = note(taken)
}
