package daemon

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"situ/config"
	"situ/daemon/internal/wait"
	"situ/daemon/monitor"
	"situ/internal/search"
	"situ/sinks/store"
)

const surveyEvery, pruneEvery, indexEvery, sweepEvery = time.Second, 5 * time.Second, time.Minute, time.Hour

// webhookPatience is how long an alert waits for a webhook at least, whatever retention says.
const webhookPatience = 7 * 24 * time.Hour

const diskAdvice = "the disk is full: files wait, and cameras record gaps; free some space, or set retention"

// openStore waits for room on a disk that is too full for even that.
func (j Job) openStore(ctx context.Context) (*store.Store, error) {
	for first := true; ; first = false {
		db, err := store.Open(j.Config.Data)
		if !errors.Is(err, store.ErrFull) {
			return db, err
		}
		if j.Monitor.SetSinks(monitor.Sinks{Full: true}); first {
			j.Log.Error(diskAdvice, zap.String("data", j.Config.Data))
		}
		if !wait.For(ctx, diskRetry) {
			return nil, err
		}
	}
}

// survey tells the monitor how the store, the broker and the webhooks are, until ctx ends.
func (r *running) survey(ctx context.Context) {
	for full, pause := false, time.Duration(0); wait.For(ctx, pause); pause = surveyEvery {
		space, spaceErr := r.store.Space(ctx)
		s := monitor.Sinks{Used: space.Used, Free: space.Free, Full: r.diskFull()}
		var depthErr, refusedErr, webhookErr error
		s.Depths, depthErr = r.store.Depths(ctx)
		s.Refused, _, refusedErr = r.store.Refused(ctx, time.Unix(0, 0))
		s.Webhooks, webhookErr = r.alarms.health(ctx)
		if r.relay != nil {
			s.Broker = r.relay.Failure()
		}
		if ctx.Err() != nil {
			return
		}
		r.Monitor.SetSinks(s)
		r.Monitor.SetProblem("store", errors.Join(spaceErr, depthErr, refusedErr, webhookErr))
		if s.Full && !full {
			r.Log.Error(diskAdvice, zap.String("data", r.Config.Data))
		} else if full && !s.Full {
			r.Log.Info("the disk has room again")
		}
		full = s.Full
	}
}

// keepHouse applies retention, and closes abandoned runs, until ctx ends.
func (r *running) keepHouse(ctx context.Context) {
	for swept := time.Now(); wait.For(ctx, pruneEvery); r.prune(ctx) {
		if time.Since(swept) > sweepEvery {
			r.closeOrphans(ctx)
			swept = time.Now()
		}
	}
}

// keepIndex spares searches the indexing of new events, until ctx ends.
func (r *running) keepIndex(ctx context.Context) {
	for wait.For(ctx, indexEvery) {
		r.index(ctx)
	}
}

// index may fail, since a search makes up what is missing.
func (r *running) index(ctx context.Context) {
	if err := search.Summarise(ctx, r.store, nil); err != nil {
		r.Log.Debug("cannot index events for search", zap.Error(err))
	}
}

func (r *running) prune(ctx context.Context) {
	deleted, err := r.store.Prune(ctx, *r.retention.Load())
	if err == nil && *r.retention.Load() != (config.Retention{}) {
		err = r.pruneAlerts(ctx)
	}
	if deleted > 0 {
		r.Log.Debug("deleted old events", zap.Int64("count", deleted))
	}
	if ctx.Err() == nil && !errors.Is(err, store.ErrFull) {
		r.Monitor.SetProblem("retention", err)
	}
}

func (r *running) pruneAlerts(ctx context.Context) error {
	lost, err := r.store.GiveUp(ctx, time.Now().Add(-webhookPatience))
	if err != nil {
		return err
	}
	if lost > 0 {
		r.Log.Warn("retention has deleted alerts that a webhook had not taken in a week", zap.Int64("count", lost))
	}
	return r.store.PruneAlerts(ctx)
}
