package daemon

import (
	"context"
	"errors"
	"time"

	"situ/daemon/cluster"
	"situ/daemon/monitor"
	"situ/events"
)

// rest covers a paused camera's time with gaps, until ctx ends. It does not connect.
func (r *running) rest(ctx context.Context, in input) {
	t := &timeline{running: r, in: in, meter: r.Monitor.Source(in.series)}
	defer t.meter.Close()
	defer func() { t.run.close() }()
	t.meter.SetState(monitor.Paused, nil)
	t.begin(ctx)
	err := t.miss(ctx, piece{from: time.Now(), reason: events.Paused})
	for ; err == nil; err = t.report(ctx) {
		select {
		case <-t.reportDue():
		case <-ctx.Done():
			_ = t.end(ctx, errors.Is(context.Cause(ctx), cluster.ErrReleased)) // The next start carries on from the store.
			return
		}
	}
	_ = r.fail(err)
}
