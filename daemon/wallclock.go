package daemon

import (
	"slices"
	"time"

	"situ/decode"
	"situ/events"
)

const (
	// saneClock is how far a camera's clock may be from this machine's, and still be believed.
	// If it is first heard of in mid-run, it must be within a step, since times would leap by that much.
	saneClock, step = 10 * time.Second, 900 * time.Millisecond
	// jitter is the least correction that is made, so that consecutive events abut.
	jitter = 50 * time.Millisecond
	// Delay is judged over a few windows, or over more where they come a segment at a time.
	recentWindows, recentSegmented = 3, 15
)

// wallClock dates the windows of one live connection.
type wallClock struct {
	// recent holds what the latest windows' arrivals imply for this machine's clock at time 0.
	recent []time.Time
	// arrival is the best of those, and epoch the sender's own clock then.
	arrival, epoch time.Time
	// behind is how late the last window was, and slipping says that this is situ's doing, and getting worse.
	behind   time.Duration
	slipping bool
}

// date takes each window in turn, and returns the time of its start.
func (c *wallClock) date(w *decode.Window, segmented bool) (time.Time, events.TimeSource) {
	allowed := saneClock
	if c.recent != nil && c.epoch.IsZero() {
		allowed = step
	}
	// A window can only arrive late, so the promptest dates the run best. The old ones are forgotten, since
	// the sender's clock drifts; but not while the reader has a backlog, and so never waits.
	implied, prompt := w.Arrived.Round(0).Add(-w.End), w.Waited > w.Took/5
	if prompt || c.recent == nil || implied.Before(c.arrival) {
		keep := recentWindows
		if segmented {
			keep = recentSegmented
		}
		c.recent = append(c.recent[max(0, len(c.recent)+1-keep):], implied)
		steady(&c.arrival, slices.MinFunc(c.recent, time.Time.Compare))
	}
	behind := implied.Sub(c.arrival)
	c.behind, c.slipping = behind, !prompt && behind > c.behind
	if !w.Epoch.IsZero() && w.Epoch.Sub(c.arrival).Abs() < allowed {
		steady(&c.epoch, w.Epoch)
		return c.epoch.Add(w.Start), events.FromCamera
	}
	c.epoch = time.Time{}
	return c.arrival.Add(w.Start), events.FromArrival
}

func steady(t *time.Time, to time.Time) {
	if to.Sub(*t).Abs() > jitter {
		*t = to.Truncate(time.Millisecond)
	}
}
