package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"situ/daemon/internal/wait"
	"situ/decode"
	"situ/sinks"
)

const (
	// maxAttempts is how many in a row may get no further before a file is set aside.
	maxAttempts = 4
	// folderPatience is how long a folder may be away before its files are tried anyway.
	folderPatience = 30 * time.Minute
)

// pollFiles begins on a share's files, if it has any.
func (w *Worker) pollFiles(s *share, at progress) error {
	m, err := w.next(s.ctx, s, at)
	if m != nil {
		w.set(func() { s.working = true })
		w.tasks.Go(func() {
			defer w.set(func() { s.working = false })
			for more := true; more; {
				more = w.takeNext(s)
			}
		})
	}
	return err
}

func (w *Worker) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// next returns the first message that has not been committed, or nil.
func (w *Worker) next(ctx context.Context, s *share, at progress) (*message, error) {
	for m, err := range w.board.read(ctx, s.place, at.offset) {
		if err != nil {
			return nil, err
		}
		return &m, nil
	}
	return nil, nil
}

// takeNext makes one attempt at a share's first file, and reports whether there may be more to do.
func (w *Worker) takeNext(s *share) bool {
	defer w.set(func() { s.held = time.Time{} })
	var at progress
	var m *message
	if w.insist(s.ctx, func(ctx context.Context) error {
		all, err := w.board.committed(ctx, s.place)
		if at = all[s.place]; err == nil {
			m, err = w.next(ctx, s, at)
		}
		return err
	}) != nil || m == nil {
		return false
	}
	if at.offset != m.offset {
		at = progress{offset: m.offset}
	}
	job, err := parseJob(m.value)
	switch {
	case err != nil:
		return w.setAside(s, job, progress{offset: at.offset, Error: err.Error()})
	case at.Attempts >= maxAttempts:
		return w.setAside(s, job, at)
	case at.Error != "" && !wait.For(s.ctx, time.Second<<(2*at.Attempts-2)):
		return false
	}
	return w.awaitFolder(s.ctx, job) && w.attempt(s, job, at)
}

// awaitFolder keeps a disk that is away from failing all its files. It reports whether ctx outlasted the wait.
func (w *Worker) awaitFolder(ctx context.Context, job Job) bool {
	for folder := filepath.Dir(job.URI); filepath.IsAbs(folder); {
		_, err := os.Stat(folder)
		if err == nil {
			w.missing.Delete(folder)
			break
		}
		if since, _ := w.missing.LoadOrStore(folder, time.Now()); time.Since(since.(time.Time)) > folderPatience {
			break
		}
		w.warning.Do(func() { w.Log.Warn("a submitted file's folder is away; the file waits", zap.Error(err)) })
		if !wait.For(ctx, pollEvery) {
			return false
		}
	}
	return true
}

// attempt counts itself before it begins, so that one that kills its worker is counted too.
func (w *Worker) attempt(s *share, job Job, at progress) bool {
	room := int64(1)
	if at.Attempts > 0 && at.Error == "" {
		room = w.Files // It was being read when a worker died. Alone, it cannot be blamed for another.
	}
	if w.files.Acquire(s.ctx, room) != nil {
		return false
	}
	w.set(func() { s.held = time.Now() })
	begun := progress{offset: at.offset, Attempts: at.Attempts + 1, Reached: at.Reached}
	err := w.record(s.ctx, s, begun)
	if err == nil {
		begun, err = w.read(s, job, begun)
	}
	w.files.Release(room)

	switch {
	case s.ctx.Err() != nil:
		last, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), leaveTimeout)
		defer cancel()
		begun.Attempts--
		_ = w.commit(last, map[*share]progress{s: begun}) // Without it, the stop counts as a death.
		return false
	case err != nil:
		w.Log.Warn("a submitted file failed", zap.String("source", job.Name), zap.Int("attempt", begun.Attempts), zap.Error(err))
		begun.Error = fmt.Sprintf("%.500s", err)
		if decode.Lasting(err) {
			return w.setAside(s, job, begun)
		}
		return w.record(s.ctx, s, begun) == nil
	}
	return w.finish(s, at)
}

// read tells the group, now and then, if the file gets further than it ever has. That forgives the earlier attempts.
func (w *Worker) read(s *share, job Job, at progress) (progress, error) {
	var reached atomic.Uint64
	ended := make(chan error)
	go func() {
		ended <- w.Reader.File(s.ctx, job.source(w.Config.Cluster), func(seconds float64) { reached.Store(math.Float64bits(seconds)) })
	}()
	advanced := func() bool {
		seconds := math.Float64frombits(reached.Load())
		if seconds <= at.Reached {
			return false
		}
		at.Attempts, at.Reached = 1, seconds
		return true
	}
	for {
		select {
		case err := <-ended:
			advanced()
			return at, err
		case <-time.After(pollEvery / 2):
			if advanced() {
				brief, cancel := context.WithTimeout(s.ctx, requestTimeout)
				_ = w.record(brief, s, at) // The next one makes up for it.
				cancel()
			}
		}
	}
}

// finish commits a job once the broker has its records.
func (w *Worker) finish(s *share, at progress) bool {
	return w.insist(s.ctx, w.Reader.Sync) == nil && w.record(s.ctx, s, progress{offset: at.offset + 1}) == nil
}

func (w *Worker) setAside(s *share, job Job, at progress) bool {
	job.Attempts, job.Error = at.Attempts, cmp.Or(at.Error, "its worker died each time that it read this file")
	w.Log.Error("a submitted file is set aside", zap.String("source", job.Name), zap.String("error", job.Error))
	return w.insist(s.ctx, func(ctx context.Context) error {
		return w.board.append(ctx, w.board.failed(), sinks.Message{Key: cmp.Or(job.URI, fmt.Sprint(s.place, at.offset)), Value: job.encode()})
	}) == nil && w.finish(s, at)
}

// record commits, unless another worker has got further while this one was cut off.
func (w *Worker) record(ctx context.Context, s *share, at progress) error {
	return w.insist(ctx, func(ctx context.Context) error {
		all, err := w.board.committed(ctx, s.place)
		if err != nil || all[s.place].offset > at.offset {
			return err
		}
		return w.commit(ctx, map[*share]progress{s: at})
	})
}
