// Package daemon runs the main job: it takes sources through the models to the sinks.
package daemon

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"situ/config"
	"situ/daemon/api"
	"situ/daemon/internal/wait"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/events/relations"
	"situ/events/ssr"
	"situ/features"
	"situ/features/extract"
	"situ/sinks/kafka"
	"situ/sinks/store"
)

// stopFlush is how long a job that was told to stop still waits for the broker.
const stopFlush = 6 * time.Second

// ErrSources reports that some sources failed. Each has been passed to Observer.Failed.
var ErrSources = errors.New("some sources failed")

// Observer follows the job for a user. Its methods are called concurrently.
type Observer interface {
	// Record receives each run's finished records, in order. An error ends the job.
	Record(events.Record) error
	// Alert receives each alert once it is stored, and reports whether it has shown it where the log would.
	Alert(events.Alert) (shown bool)
	// Begin is called when a file has opened. It returns a function that takes its progress, which ends at 1.
	Begin(source string) (progress func(float64))
	// Failed receives one line that names a source and what went wrong with it.
	Failed(error)
}

// Job is everything that the main job needs.
type Job struct {
	Config    config.Config
	Models    *features.Models
	Lexicon   *ssr.Lexicon
	Relations *relations.Model
	// Extra holds the models whose vectors the user has asked for too.
	Extra extract.Set
	// Cards is nil where video is decoded in software.
	Cards decode.Cards
	// Engine names the program's version and its arithmetic, both of which affect results.
	Engine   string
	Observer Observer
	// Accounts, if set, receives the account of each event that has been stored, and its end in seconds.
	// It suits a job of one source, which its error ends.
	Accounts func(ssr.Account, float64) error
	Monitor  *monitor.Monitor
	// API, if set, is given the store and the sources to answer from.
	API *api.Server
	// Reloads, if set, gives new settings. Their sources, alerts and retention are applied.
	Reloads <-chan config.Config
	Log     *zap.Logger
}

// running is a job with its sinks open.
type running struct {
	Job
	store  *store.Store
	relay  *kafka.Relay // nil without a broker
	roster *roster
	alarms *alarms
	// feed tells the API's listeners of what has been stored.
	feed api.Feed
	// files holds the places that files take while they are read. Live sources need none.
	files *semaphore.Weighted
	gate  *gate
	// abort stops every source, because a sink has failed.
	abort     context.CancelCauseFunc
	retention atomic.Pointer[config.Retention]
	// blocked counts the commits that wait for room on the disk.
	blocked atomic.Int32
	// endless marks a job that has had a source with no end, so that a stop is its proper end.
	endless atomic.Bool
	failed  atomic.Bool
}

// Run returns when all sources have ended and the broker and the webhooks have their messages. Cancelling ctx ends the
// sources early, and still publishes what they have given.
func (j Job) Run(ctx context.Context) error {
	db, err := j.openStore(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	reading, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	patience, giveUp := wait.Beyond(ctx, stopFlush)
	defer giveUp()

	r := &running{Job: j, store: db, files: semaphore.NewWeighted(j.places()), gate: newGate(j.slots()), abort: abort}
	r.retention.Store(&j.Config.Retention)
	if len(j.Config.Kafka.Brokers) > 0 {
		if r.relay, err = kafka.Start(db, j.Config.Kafka, j.Log); err != nil {
			return err
		}
		defer r.relay.Close()
	}
	if r.alarms, err = r.openAlarms(); err != nil {
		return err
	}
	defer r.alarms.webhooks.Close()
	if r.roster, err = r.openRoster(patience); err != nil {
		return err
	}
	defer r.roster.Close()
	var chores sync.WaitGroup
	defer chores.Wait()
	keeping, stopKeeping := context.WithCancel(patience)
	defer stopKeeping()
	chores.Go(func() { r.survey(keeping) })
	chores.Go(func() { r.serve(keeping) })

	r.closeOrphans(reading)
	chores.Go(func() { r.keepHouse(keeping) })
	chores.Go(func() { r.keepIndex(keeping) })
	r.supervise(reading)
	j.Monitor.SetPhase(monitor.Stopping)
	if failure, ok := errors.AsType[sinkError](context.Cause(reading)); ok {
		err = failure.error
	} else if r.failed.Load() {
		err = ErrSources
	}
	return errors.Join(err, r.flush(ctx, patience))
}

// sinkError is a failure that no source can get past.
type sinkError struct{ error }

func (r *running) flush(ctx, patience context.Context) (err error) {
	posted := make(chan error)
	go func() { posted <- r.alarms.webhooks.Flush(patience, r.Config.Kafka.FlushTimeout) }()
	if r.relay != nil {
		err = r.relay.Flush(patience)
	}
	err = errors.Join(err, <-posted)
	if ctx.Err() == nil {
		if *r.retention.Load() != (config.Retention{}) {
			r.prune(ctx)
		}
		r.index(ctx)
	} else if err != nil && r.endless.Load() {
		r.Log.Warn("stopping before everything has been sent", zap.Error(err))
		return nil
	}
	return err
}
