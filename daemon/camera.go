package daemon

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"situ/daemon/cluster"
	"situ/daemon/internal/wait"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
)

// stopGrace is how long a camera that is told to stop still waits for its windows' turns.
const stopGrace = 1500 * time.Millisecond

// camera turns one camera's backlog into records.
type camera struct {
	*timeline
	backlog *backlog
	log     *zap.Logger
	// overload and faults limit the log's lines.
	overload, faults rate.Sometimes
}

// camera reads a camera until ctx ends, or reports that its URL is a file's. A cluster's camera never is.
func (r *running) camera(ctx context.Context, in input, duty cluster.Duty) (isFile bool) {
	meter, log := r.Monitor.Source(in.series), r.Log.With(zap.String("source", in.Name))
	defer meter.Close()
	c := &camera{timeline: &timeline{running: r, in: in, meter: meter, duty: duty}, backlog: newBacklog(), log: log}
	c.overload.Interval, c.faults.Interval = time.Minute, time.Minute
	defer c.backlog.dropAll(events.Shed)
	defer func() { c.run.close() }()
	c.begin(ctx)

	d := dialer{running: r, in: in, backlog: c.backlog, meter: meter, log: log, mayBeFile: duty.Covered == nil && !in.Live && decode.MayBeFile(in.URI)}
	dialled := make(chan bool, 1)
	go func() { dialled <- d.dial(ctx) }()
	turns, cancel := wait.Beyond(ctx, stopGrace)
	defer cancel()
	for {
		var err error
		select {
		case <-c.backlog.filled:
			err = c.drain(ctx, turns)
		case <-c.reportDue():
			if err = c.drain(ctx, turns); err == nil {
				err = c.report(ctx)
			}
		case isFile = <-dialled:
			if c.drain(ctx, turns) == nil {
				_ = c.end(ctx, isFile || errors.Is(context.Cause(ctx), cluster.ErrReleased))
			}
			return isFile
		}
		// A stop on a full disk, or a failure that has ended the job. The next start carries on from the store.
		if r.fail(err) != nil {
			<-dialled
			return false
		}
	}
}

// drain deals with all that waits. turns bounds the waiting for the models.
func (c *camera) drain(ctx, turns context.Context) error {
	for {
		if err := c.skip(ctx); err != nil || c.backlog.empty() {
			return err
		}
		switch {
		case c.diskFull():
			c.backlog.dropAll(events.Disk)
		case turns.Err() != nil || c.gate.enter(turns, live) != nil:
			c.backlog.dropAll(events.Shed)
		default:
			if err := c.take(ctx); err != nil {
				return err
			}
		}
	}
}

// skip accounts for the pieces before the next window.
func (c *camera) skip(ctx context.Context) error {
	for p, ok := c.backlog.pop(false); ok; p, ok = c.backlog.pop(false) {
		if err := c.missed(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (c *camera) missed(ctx context.Context, p piece) error {
	if p.reason == events.Shed {
		c.shed()
	}
	return c.miss(ctx, p)
}

func (c *camera) shed() {
	c.meter.Shed()
	c.overload.Do(func() { c.log.Warn("the machine cannot keep up, so this camera sheds detail, and then windows") })
}

// take publishes the oldest window that has outlasted the wait for the gate, whose slot it gives back.
func (c *camera) take(ctx context.Context) error {
	e, p, err := c.look(ctx)
	if p.window != nil {
		defer p.window.Release()
	}
	if err != nil || e.analysis == nil {
		return err
	}
	if err := c.put(ctx, e, p); err != nil {
		return err
	}
	c.meter.Lag(time.Since(p.ended))
	return nil
}

func (c *camera) look(ctx context.Context) (e event, p piece, err error) {
	defer c.gate.leave()
	for p.window == nil {
		var ok bool
		if p, ok = c.backlog.pop(true); !ok {
			return e, p, nil
		} else if p.window == nil {
			if err := c.missed(ctx, p); err != nil {
				return e, p, err
			}
		}
	}
	if err := c.reach(ctx, p); err != nil {
		return e, p, err
	}
	waited := time.Since(p.queued)
	if c.meter.Spent(monitor.Wait, waited); waited > reduceAfter {
		c.shed()
	}
	a, err := c.run.analyse(p.window, waited > reduceAfter)
	if err == nil {
		e.account, err = c.run.describe(a.Window)
	}
	if err != nil {
		c.faults.Do(func() { c.log.Error("a window cannot be described, and is published as a gap", zap.Error(err)) })
		return e, p, c.miss(ctx, piece{from: p.from, to: p.to, reason: events.Shed})
	}
	e.analysis = a
	return e, p, nil
}
