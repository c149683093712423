package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"time"

	"situ/daemon/cluster"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/events/alerts"
	"situ/sinks/store"
)

const (
	// A gap that goes on is published after firstReport, and then after each nextReport.
	firstReport, nextReport = 8 * time.Second, time.Minute
	// unsure is the latest stretch, of which a window may still be on its way.
	unsure = decode.WindowLength + time.Second
	// slack is how far the wall clock may leap between two events without a gap.
	slack = 500 * time.Millisecond
)

// cursor is where a camera's last record ended.
type cursor struct {
	// End is in the run's seconds, and Until on the wall clock.
	End   float64           `json:"end"`
	Until time.Time         `json:"until"`
	Dated events.TimeSource `json:"dated"`
}

// cameraState is the state of a camera's position.
type cameraState struct {
	cursor
	Matcher alerts.Matcher `json:"matcher,omitzero"`
}

// timeline covers all of a camera's time, from one connection and one process to the next, with events and gaps.
type timeline struct {
	*running
	in    input
	meter *monitor.Source
	// duty is zero, unless the camera is a cluster's.
	duty cluster.Duty

	// run is nil before the first record.
	run *run
	cameraState
	// shift is the run's seconds less the connection's. They part where a gap follows the wall clock.
	shift float64
	// userShift is what a start time adds to the wall clock.
	userShift *time.Duration

	// reason is why there is no event from Until on, or empty. That has lasted to known, if it is set, and is next told at due.
	reason     events.Reason
	known, due time.Time
	// hopeful marks a camera with no past, whose first connection has yet to succeed or fail.
	hopeful bool
}

// begin takes up the camera's last run in the store, unless the cluster has got further without this machine.
func (t *timeline) begin(ctx context.Context) {
	since := t.duty.Since
	t.cursor = cursor{Until: cmp.Or(since, time.Now()).Truncate(time.Millisecond), Dated: events.FromArrival}
	t.reason, t.due, t.hopeful = events.Restart, time.Now().Add(firstReport), since.IsZero()
	for _, listed := range t.positions(ctx, t.in.Name) {
		if listed.Kind != store.Camera {
			continue
		}
		p, claim := t.adopt(ctx, listed.Run)
		if p == nil {
			continue
		}
		var last cameraState
		if t.run != nil || json.Unmarshal(p.State, &last) != nil || last.Until.Before(cmp.Or(since, t.duty.Submitted.Add(-unsure))) {
			_ = t.commit(ctx, store.Change{Close: p.Run})
			_ = claim.Close()
			continue
		}
		t.run = t.claimedRun(t.in, store.Camera, p.ID, t.meter, claim)
		t.run.next.Index, t.run.matcher, t.cameraState, t.hopeful = p.Next, &t.Matcher, last, false
	}
	if t.hopeful {
		t.reason = events.Offline
	}
}

// miss notes a piece with no window.
func (t *timeline) miss(ctx context.Context, p piece) error {
	if t.hopeful && p.reason != events.Offline {
		t.Until, t.reason = p.from, ""
	}
	t.hopeful = false
	if p.reason != t.reason {
		if t.reason != "" {
			if err := t.cover(ctx, p.from); err != nil {
				return err
			}
		}
		t.reason, t.due = p.reason, time.Now().Add(firstReport-min(max(time.Since(t.Until), 0), firstReport))
	}
	t.known = p.to
	return nil
}

// reportDue gets a value when report should be called.
func (t *timeline) reportDue() <-chan time.Time {
	if t.reason == "" {
		return nil
	}
	return time.After(time.Until(t.due))
}

// report publishes what is certain of a gap that goes on.
func (t *timeline) report(ctx context.Context) error {
	if t.reason == "" || time.Now().Before(t.due) {
		return nil
	}
	now := time.Now()
	t.due, t.hopeful = now.Add(nextReport), false
	err := t.cover(ctx, cmp.Or(t.known, now.Add(-unsure)))
	// A rule that waits for the gap to reach some length is not kept waiting longer.
	if left, ok := t.Matcher.Due(t.alarms.rules()); ok && left < nextReport && alerts.IsDown(t.reason) {
		t.due = now.Add(left)
	}
	return err
}

// cover publishes a gap up to a time.
func (t *timeline) cover(ctx context.Context, to time.Time) error {
	to = to.Truncate(time.Millisecond)
	return t.gap(ctx, to, t.End+to.Sub(t.Until).Seconds())
}

func (t *timeline) gap(ctx context.Context, to time.Time, end float64) error {
	if end-t.End <= jitter.Seconds() {
		return nil
	}
	if t.run == nil {
		if err := t.open(ctx, decode.NewRun()); err != nil {
			return err
		}
	}
	return t.add(ctx, event{span: span{t.End, end, t.Until, t.Dated}, account: t.run.narrator.Gap(), reason: cmp.Or(t.reason, events.Clock)}, to)
}

// reach closes any gap before a window, and gives the window its run.
func (t *timeline) reach(ctx context.Context, p piece) error {
	if t.hopeful {
		t.Until, t.hopeful = p.from, false
	}
	same := t.run != nil && t.run.next.Run == p.run
	if missing := p.from.Sub(t.Until); t.reason != "" || missing > slack && (p.dated == t.Dated || missing > 2*step) {
		end := t.End + missing.Seconds()
		// Windows that were dropped are measured by the stream, which may run faster than the wall clock.
		dropped := t.reason == events.Shed || t.reason == events.Disk
		if aligned := p.window.Start.Seconds() + t.shift; same && aligned > t.End && (dropped || math.Abs(aligned-end) < slack.Seconds()) {
			end = aligned
		}
		if err := t.gap(ctx, p.from, end); err != nil {
			return err
		}
	}
	if !same {
		if err := t.open(ctx, p.run); err != nil {
			return err
		}
	}
	t.reason, t.shift = "", t.End-p.window.Start.Seconds()
	return nil
}

// open ends the present run, if there is one, and begins another.
func (t *timeline) open(ctx context.Context, id string) error {
	next, err := t.newRun(t.in, store.Camera, id, t.meter)
	if err != nil {
		return err
	}
	if last := t.run; last != nil {
		if next.follows = cmp.Or(last.follows, last.key()); last.next.Index > 0 {
			err = last.finish(ctx, store.Change{}, false)
		}
		last.close()
	}
	t.run, t.End, next.matcher = next, 0, &t.Matcher
	return err
}

// put publishes the event of the window that has been reached.
func (t *timeline) put(ctx context.Context, e event, p piece) error {
	e.span = span{t.End, p.window.End.Seconds() + t.shift, p.from, p.dated}
	return t.add(ctx, e, p.to)
}

func (t *timeline) add(ctx context.Context, e event, until time.Time) error {
	t.cursor = cursor{events.Round(e.end), until, e.from}
	if !t.in.StartTime.IsZero() {
		t.userShift = cmp.Or(t.userShift, new(t.in.StartTime.Sub(e.time)))
		e.time, e.from = e.time.Add(*t.userShift), events.FromUser
	}
	err := t.run.add(ctx, e, func() ([]byte, error) { return json.Marshal(t.cameraState) })
	if err == nil && t.duty.Covered != nil {
		t.duty.Covered(until)
	}
	return err
}

// end publishes all that is pending. Unless the camera is forgotten, its next start goes on from here.
func (t *timeline) end(ctx context.Context, forget bool) error {
	if t.reason != "" && !t.hopeful {
		if err := t.cover(ctx, cmp.Or(t.known, time.Now())); err != nil {
			return err
		}
	}
	if t.run == nil {
		return nil
	}
	return t.run.finish(ctx, store.Change{}, forget)
}
