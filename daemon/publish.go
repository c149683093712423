package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"situ/daemon/internal/wait"
	"situ/events"
	"situ/sinks/store"
)

// diskRetry is how often a full disk is tried again.
const diskRetry = 500 * time.Millisecond

// publish stores a change, also while the job is stopping, and only then shows it.
func (r *running) publish(ctx context.Context, change store.Change) error {
	change.Publish = r.relay != nil
	if err := r.commit(ctx, change); err != nil {
		return err
	}
	return r.show(change.Final...)
}

// commit waits for room on a full disk, until ctx ends.
func (r *running) commit(ctx context.Context, change store.Change) error {
	try := func() error {
		defer r.Monitor.Work()()
		return r.store.Commit(context.WithoutCancel(ctx), change)
	}
	err := try()
	if errors.Is(err, store.ErrFull) {
		r.blocked.Add(1)
		defer r.blocked.Add(-1)
	}
	for ; errors.Is(err, store.ErrFull); err = try() {
		if !wait.For(ctx, diskRetry) {
			return ctx.Err()
		}
	}
	if err != nil {
		return r.fail(fmt.Errorf("cannot store events: %w", err))
	}
	if r.relay != nil {
		r.relay.Wake()
	}
	r.feed.Records(change.Live, change.Final)
	return nil
}

// diskFull reports whether no more events should be made.
func (r *running) diskFull() bool {
	space, _ := r.store.Disk() // If the store is broken, the next commit says so.
	return space.Full || r.blocked.Load() > 0
}

// awaitRoom holds a file up while the disk is full.
func (r *running) awaitRoom(ctx context.Context) error {
	for r.diskFull() {
		if !wait.For(ctx, diskRetry) {
			return ctx.Err()
		}
	}
	return nil
}

func (r *running) show(records ...events.Record) error {
	defer r.Monitor.Work()()
	for _, record := range records {
		if err := r.Observer.Record(record); err != nil {
			return r.fail(fmt.Errorf("cannot print records: %w", err))
		}
	}
	return nil
}

// fail ends the job for a sink's error, which it returns. Being stopped is none.
func (r *running) fail(err error) error {
	if err != nil && !errors.Is(err, context.Canceled) {
		r.abort(sinkError{err})
	}
	return err
}
