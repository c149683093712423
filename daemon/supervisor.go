package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"situ/config"
	"situ/daemon/cluster"
	"situ/daemon/monitor"
)

var (
	errNotBegun = errors.New("stopped before this file")
	errStopped  = errors.New("stopped before its end")
	// errChanged ends a source whose new form takes over from it.
	errChanged = errors.New("the source was changed")
)

// namedSources is the part whose problem is the last failure of a source that is not tried again.
const namedSources = "source"

// task is one configured source, which may have ended.
type task struct {
	input
	ctx  context.Context
	stop context.CancelCauseFunc
	// work counts what is still to be done for it.
	work sync.WaitGroup
}

// supervisor starts and stops sources. One goroutine owns it.
type supervisor struct {
	*running
	tasks []*task
	// ended gets a value as each of the active pieces of work ends.
	ended  chan struct{}
	active int
}

// supervise returns when every source has ended, or ctx has.
func (r *running) supervise(ctx context.Context) {
	s := &supervisor{running: r, ended: make(chan struct{})}
	defer r.Monitor.Source(monitor.Files).Close()
	if Endless(r.Config) {
		r.prepare(ctx)
	}
	s.apply(ctx, r.Config.Sources)
	if r.Config.Cluster.Worker {
		r.endless.Store(true)
		s.await(func() { r.work(ctx) })
	}
	r.Monitor.SetPhase(monitor.Running)
	// A daemon that has been left with no sources waits for the next reload.
	stay := r.Config.Idle()
	for stopped := ctx.Done(); s.active > 0 || stay && stopped != nil; {
		select {
		case <-s.ended:
			s.active--
		case <-stopped:
			stopped = nil
			r.Monitor.SetPhase(monitor.Stopping)
		case c := <-r.Reloads:
			r.retention.Store(&c.Retention)
			r.Monitor.SetProblem(namedSources, nil)
			added, removed := s.apply(ctx, c.Sources)
			stay = r.endless.Load() || c.Idle()
			r.Log.Info("reloaded the configuration", zap.Int("sources started", added), zap.Int("sources stopped", removed))
			r.Monitor.SetPhase(monitor.Running)
		}
	}
}

// prepare compiles the networks before cameras begin, since those cannot wait. A failure comes again to the first who needs them.
func (r *running) prepare(ctx context.Context) {
	ctx, done := context.WithCancel(ctx)
	go func() { _ = r.Models.Prepare(); done() }()
	<-ctx.Done()
}

func (s *supervisor) await(work func()) {
	s.active++
	go func() {
		work()
		s.ended <- struct{}{}
	}()
}

// apply leaves alone the sources that have not changed.
func (s *supervisor) apply(ctx context.Context, sources []config.Source) (added, removed int) {
	old := map[string][]*task{}
	for _, t := range s.tasks {
		old[t.key()] = append(old[t.key()], t)
	}
	var fresh []*task
	names := map[string]bool{}
	s.tasks = nil
	for _, in := range inputs(sources) {
		t := &task{input: in}
		if same := old[in.key()]; len(same) > 0 {
			t, old[in.key()] = same[0], same[1:]
		} else {
			t.ctx, t.stop = context.WithCancelCause(ctx)
			fresh = append(fresh, t)
		}
		s.tasks, names[in.Name] = append(s.tasks, t), true
	}
	var stale []*task
	for _, tasks := range old {
		stale = append(stale, tasks...)
	}
	for _, t := range stale {
		if names[t.Name] {
			t.stop(errChanged)
		} else {
			t.stop(cluster.ErrReleased)
		}
	}
	for _, t := range stale {
		if t.kind == cameraKind || t.kind == watchKind { // Its new form needs its runs. A file may be waiting for its turn.
			t.work.Wait()
		}
	}
	s.start(fresh)
	return len(fresh), len(stale)
}

func (s *supervisor) start(tasks []*task) {
	var queue []*task
	for _, t := range tasks {
		switch t.kind {
		case fileKind, folderKind:
			queue = append(queue, t)
			continue
		case watchKind:
			s.endless.Store(true)
			t.work.Go(func() { s.watch(t.ctx, t.input) })
		default:
			t.work.Go(func() { s.stream(t.ctx, t.input) })
		}
		s.await(t.work.Wait)
	}
	s.await(func() { s.readInTurn(queue) })
}

// stream reads a camera, a pipe or a URL. That may prove to be the opposite of what it looks like.
func (r *running) stream(ctx context.Context, in input) {
	if in.kind == cameraKind && !r.camera(ctx, in, cluster.Duty{}) {
		return
	}
	if err := r.read(ctx, reading{input: in}); !errors.Is(err, errCamera) {
		r.report(ctx, in, err)
		return
	}
	in.Live, in.series = true, in.Name
	r.camera(ctx, in, cluster.Duty{})
}

// readInTurn reads files, and the files in folders, in the order given.
func (r *running) readInTurn(tasks []*task) {
	type entry struct {
		*task
		file input
	}
	var queue []entry
	for _, t := range tasks {
		for file, err := range t.files() {
			if r.report(t.ctx, file, err); err == nil {
				queue = append(queue, entry{t, file})
			}
		}
	}
	var group sync.WaitGroup
	defer group.Wait()
	for i, e := range queue {
		if r.files.Acquire(e.ctx, 1) == nil {
			group.Go(func() { r.report(e.ctx, e.file, r.read(e.ctx, reading{input: e.file, held: 1})) })
		} else if !withdrawn(e.ctx) {
			err := errNotBegun
			if rest := len(queue) - i - 1; rest > 0 {
				err = fmt.Errorf("%w, and before %d more", err, rest)
			}
			r.report(e.ctx, e.file, err)
			return
		}
	}
}

// withdrawn reports whether a source was stopped by a reload.
func withdrawn(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), errChanged) || errors.Is(context.Cause(ctx), cluster.ErrReleased)
}

// report tells of a named source's failure, which makes the job fail. A daemon's stop is none: its files resume.
func (r *running) report(ctx context.Context, in input, err error) {
	if errors.Is(err, context.Canceled) {
		err = errStopped
	}
	interrupted := errors.Is(err, errStopped) || errors.Is(err, errNotBegun)
	if _, sink := errors.AsType[sinkError](context.Cause(ctx)); err == nil || sink || interrupted && (r.endless.Load() || withdrawn(ctx)) {
		return
	}
	r.failed.Store(true)
	r.Monitor.SetProblem(namedSources, in.failure(err))
	r.Observer.Failed(in.failure(err))
}
