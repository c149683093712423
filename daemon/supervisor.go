package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"situ/config"
	"situ/daemon/cluster"
	"situ/daemon/monitor"
	"situ/sinks/store"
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
	// pending counts the same for the API, and a folder's or file's turns too. fault is its last failure.
	pending atomic.Int32
	fault   atomic.Pointer[string]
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
	s.apply(ctx, r.roster.Runnable())
	if r.Config.Cluster.Worker {
		r.endless.Store(true)
		s.await(func() { r.work(ctx) })
	}
	r.Monitor.SetPhase(monitor.Running)
	// A daemon that has been left with no sources waits for the next reload.
	stay := r.Config.Idle() || r.Config.Serves
	r.endless.CompareAndSwap(false, stay)
	for stopped := ctx.Done(); s.active > 0 || stay && stopped != nil; {
		select {
		case <-s.ended:
			s.active--
		case <-stopped:
			stopped = nil
			r.Monitor.SetPhase(monitor.Stopping)
		case c := <-r.Reloads:
			r.retention.Store(&c.Retention)
			r.alarms.reload(c.Alerts)
			r.Monitor.SetProblem(namedSources, nil)
			_ = r.fail(r.roster.configure(ctx, c))
			added, removed := s.apply(ctx, r.roster.Runnable())
			stay = r.endless.Load() || c.Idle()
			r.Log.Info("reloaded the configuration", zap.Int("sources started", added), zap.Int("sources stopped", removed))
			r.Monitor.SetPhase(monitor.Running)
		case <-r.roster.Changed():
			r.endless.Store(true)
			r.Monitor.SetProblem(namedSources, nil)
			added, removed := s.apply(ctx, r.roster.Runnable())
			stay = true
			r.Log.Info("the API changed the sources", zap.Int("sources started", added), zap.Int("sources stopped", removed))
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
	s.alarms.survey(sources)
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
			t.pending.Store(1)
			fresh = append(fresh, t)
		}
		s.tasks, names[in.Name] = append(s.tasks, t), true
	}
	s.roster.tasks.Store(new(slices.Clone(s.tasks)))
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
		s.endless.CompareAndSwap(false, t.Paused || t.kind == watchKind)
		switch {
		case t.Paused && t.kind == cameraKind:
			t.work.Go(func() { s.rest(t.ctx, t.input) })
		case t.Paused:
			t.work.Go(func() { <-t.ctx.Done() })
		case t.kind == fileKind, t.kind == folderKind:
			queue = append(queue, t)
			continue
		case t.kind == watchKind:
			t.work.Go(func() { s.watch(t.ctx, t.input) })
		default:
			t.work.Go(func() { s.stream(t) })
		}
		s.await(t.work.Wait)
	}
	s.await(func() { s.readInTurn(queue) })
}

// stream reads a camera, a pipe or a URL. That may prove to be the opposite of what it looks like.
func (r *running) stream(t *task) {
	defer t.pending.Add(-1)
	ctx, in := t.ctx, t.input
	if in.kind == cameraKind && !r.camera(ctx, in, cluster.Duty{}) {
		return
	}
	if err := r.readEdition(ctx, reading{input: in}); !errors.Is(err, errCamera) {
		r.report(t, in, err)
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
			if r.report(t, file, err); err == nil {
				queue = append(queue, entry{t, file})
				t.pending.Add(1)
			}
		}
		t.pending.Add(-1)
	}
	var group sync.WaitGroup
	defer group.Wait()
	for i, e := range queue {
		if r.files.Acquire(e.ctx, 1) == nil {
			group.Go(func() {
				defer e.pending.Add(-1)
				r.report(e.task, e.file, r.readEdition(e.ctx, reading{input: e.file, held: 1}))
			})
		} else if !withdrawn(e.ctx) {
			err := errNotBegun
			if rest := len(queue) - i - 1; rest > 0 {
				err = fmt.Errorf("%w, and before %d more", err, rest)
			}
			r.report(e.task, e.file, err)
			return
		}
	}
}

// readEdition is read, except that a file which the API added is not read again at each start.
func (r *running) readEdition(ctx context.Context, in reading) error {
	if in.Edition == 0 {
		return r.read(ctx, in)
	}
	taken, err := r.store.Taken(ctx, fmt.Sprintf("added %d %q", in.Edition, in.Name))
	if err != nil || taken.Finished {
		r.files.Release(in.held)
		return r.fail(err)
	}
	if err := r.read(ctx, in); err != nil || ctx.Err() != nil {
		return err
	}
	taken.Finished = true
	return r.commit(ctx, store.Change{Taken: &taken})
}

// withdrawn reports whether a source was stopped by a reload, or through the API.
func withdrawn(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), errChanged) || errors.Is(context.Cause(ctx), cluster.ErrReleased)
}

// report tells of a named source's failure, which makes the job fail. A daemon's stop is none: its files resume.
func (r *running) report(t *task, in input, err error) {
	if errors.Is(err, context.Canceled) {
		err = errStopped
	}
	interrupted := errors.Is(err, errStopped) || errors.Is(err, errNotBegun)
	if _, sink := errors.AsType[sinkError](context.Cause(t.ctx)); err == nil || sink || interrupted && (r.endless.Load() || withdrawn(t.ctx)) {
		return
	}
	r.failed.CompareAndSwap(false, in.Edition == 0) // One that the API added is not the job's to fail for.
	t.fault.Store(new(in.failure(err).Error()))
	r.Monitor.SetProblem(namedSources, in.failure(err))
	r.Observer.Failed(in.failure(err))
}
