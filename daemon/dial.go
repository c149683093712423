package daemon

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"situ/daemon/internal/wait"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
)

const (
	// Attempts back off from minRedial to maxRedial, and start again after a connection that has lasted.
	minRedial, maxRedial, lasted = 250 * time.Millisecond, 4 * time.Second, 30 * time.Second
	// maxBehind is how far decoding may fall behind a camera before the backlog is dropped, with the connection.
	maxBehind = 5 * time.Second
)

var (
	errEnded  = errors.New("the stream has ended")
	errBehind = errors.New("decoding cannot keep up")
	errIsFile = errors.New("is a file, not a live stream")
)

// dialer fills a camera's backlog. It owns the connection, and the back-off.
type dialer struct {
	*running
	in      input
	backlog *backlog
	meter   *monitor.Source
	log     *zap.Logger
	// mayBeFile holds until the URL has proved to be live.
	mayBeFile bool
	// warned says that the log's last word is that the camera is offline.
	warned bool
}

// dial connects again and again until ctx ends, or until the URL proves to be a file, which it reports.
func (d *dialer) dial(ctx context.Context) (isFile bool) {
	delay, warning := backoff.NewExponentialBackOff(), rate.Sometimes{Interval: time.Minute}
	delay.InitialInterval, delay.MaxInterval, delay.RandomizationFactor = minRedial, maxRedial, 0.25
	d.meter.SetState(monitor.Connecting, nil)
	for {
		began := time.Now()
		err := d.attempt(ctx)
		switch {
		case ctx.Err() != nil:
			return false
		case errors.Is(err, errIsFile) && d.mayBeFile:
			return true
		case errors.Is(err, errBehind):
			d.backlog.push(piece{from: time.Now(), reason: events.Shed}, events.Shed)
		default:
			d.endless.Store(true)
			d.meter.SetState(monitor.Offline, err)
			d.backlog.push(piece{from: time.Now(), reason: events.Offline}, events.Shed)
			warning.Do(func() {
				d.log.Warn("the camera is offline; situ keeps trying", zap.Error(err))
				d.warned = true
			})
		}
		if time.Since(began) > lasted {
			delay.Reset()
		}
		if !wait.For(ctx, delay.NextBackOff()) {
			return false
		}
		d.meter.Reconnect()
	}
}

// attempt reads one connection, and returns what ended it.
func (d *dialer) attempt(ctx context.Context) error {
	source, err := decode.Open(ctx, d.in.URI, d.decoding(d.in, cameraThreads()))
	if err != nil {
		return err
	}
	defer source.Close()
	info := source.Info()
	if !info.Live {
		return errIsFile
	}
	d.mayBeFile = false
	d.endless.Store(true)
	var clock wallClock
	for first := true; ; first = false {
		w, err := source.Next()
		if errors.Is(err, io.EOF) {
			return errEnded
		} else if err != nil {
			return err
		}
		if first {
			if d.meter.SetState(monitor.Online, nil); d.warned {
				d.log.Info("the camera is back")
				d.warned = false
			}
		}
		if w.Gap { // The wall clock tells how much time has really passed.
			d.backlog.push(piece{from: time.Now(), reason: events.Clock}, events.Shed)
			continue
		}
		p := piece{window: w, run: info.Run}
		p.from, p.dated = clock.date(w, info.Segmented)
		p.to, p.ended = p.from.Add(w.End-w.Start), w.Arrived.Add(-max(0, clock.behind))
		// A segment's windows come together, and the server keeps the next ones meanwhile.
		for info.Segmented && !d.backlog.empty() && time.Since(w.Arrived) < decode.WindowLength/2 && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		reason := events.Shed
		if d.blocked.Load() > 0 {
			reason = events.Disk
		}
		p.queued = time.Now()
		if d.backlog.push(p, reason); clock.slipping && clock.behind > maxBehind && !info.Segmented {
			return errBehind
		}
	}
}
