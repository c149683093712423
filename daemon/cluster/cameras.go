package cluster

import (
	"context"
	"time"

	"go.uber.org/zap"
)

// camera is one that this worker reads.
type camera struct {
	// message is the job as it was submitted.
	message string
	stop    context.CancelCauseFunc
	done    chan struct{}
	// covered is how far its records reach, or zero. The worker's lock guards it.
	covered time.Time
}

// pollCameras makes the cameras that run in a share those of its roster.
func (w *Worker) pollCameras(s *share, at progress) error {
	if s.roster.next > 0 && time.Since(s.roster.read) > time.Hour {
		s.roster = roster{} // Compaction may have dropped a removal that has not been seen.
	}
	if err := s.roster.update(s.ctx, w.board, s.place); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(s.cameras) > 0 {
		at.Covered = time.Time{} // It is this worker's own.
	}
	for name, c := range s.cameras {
		if _, listed := s.roster.jobs[name]; !listed {
			c.stop(ErrReleased)
			delete(s.cameras, name)
		}
	}
	for name, message := range s.roster.jobs {
		if old := s.cameras[name]; old == nil || old.message != message {
			s.cameras[name] = w.startCamera(s.ctx, message, old, at.Covered)
		}
	}
	if s.offset = s.roster.next; len(s.cameras) == 0 {
		s.held = time.Time{}
	} else if s.held.IsZero() {
		s.held = time.Now()
	}
	return nil
}

// startCamera first stops the camera's old form, if it has one.
func (w *Worker) startCamera(ctx context.Context, message string, old *camera, covered time.Time) *camera {
	c := &camera{message: message, done: make(chan struct{})}
	ctx, c.stop = context.WithCancelCause(ctx)
	w.tasks.Go(func() {
		defer close(c.done)
		if old != nil {
			old.stop(nil)
			<-old.done
		}
		job, err := parseJob([]byte(message))
		if err != nil {
			w.Log.Error("a submitted camera cannot be used", zap.String("source", job.Name), zap.Error(err))
			return
		}
		if covered.Before(job.Submitted) {
			covered = time.Time{}
		}
		w.Reader.Camera(ctx, job.source(w.Config.Cluster), Duty{job.Submitted, covered, func(t time.Time) { w.set(func() { c.covered = t }) }})
	})
	return c
}

// tellCovered commits how far Kafka has each share's cameras, so that whoever takes one over knows where its gap begins.
func (w *Worker) tellCovered(ctx context.Context) {
	all := map[*share]progress{}
	w.mu.Lock()
	for _, s := range w.shares {
		for _, c := range s.cameras {
			if at, ok := all[s]; !c.covered.IsZero() && (!ok || c.covered.Before(at.Covered)) {
				all[s] = progress{offset: s.offset, Covered: c.covered}
			}
		}
	}
	w.mu.Unlock()
	if len(all) > 0 && w.Reader.Sync(ctx) == nil {
		_ = w.commit(ctx, all) // The next one makes up for it.
	}
}
