package webhook

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
	"golang.org/x/time/rate"

	"situ/config"
	"situ/events"
	"situ/sinks"
)

const (
	// pollInterval is how soon an idle courier finds what another process left in the store.
	pollInterval = 2 * time.Second
	// Retries back off from minRetry to maxRetry. A server may ask for up to maxRetryAfter.
	minRetry, maxRetry, maxRetryAfter = 250 * time.Millisecond, 10 * time.Second, 5 * time.Minute
)

// courier serves one webhook.
type courier struct {
	outbox Outbox
	hook   config.Webhook
	log    *zap.Logger
	wake   chan struct{}
	cancel context.CancelFunc
	done   chan struct{}
	// unrecorded is an alert that was posted when the store could not say so, as on a full disk.
	unrecorded string
}

func startCourier(outbox Outbox, hook config.Webhook, log *zap.Logger) *courier {
	ctx, cancel := context.WithCancel(context.Background())
	c := &courier{outbox: outbox, hook: hook, log: log.With(zap.String("webhook", hook.Name)), wake: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{})}
	go c.run(ctx)
	return c
}

func (c *courier) close() {
	c.cancel()
	<-c.done
}

func (c *courier) run(ctx context.Context) {
	defer close(c.done)
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = minRetry, maxRetry
	warnings, failing := rate.Sometimes{Interval: time.Minute}, false
	for {
		found, err := c.round(ctx)
		pause, wake := pollInterval, c.wake
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			warnings.Do(func() { c.log.Warn("cannot post to a webhook; alerts wait in the store", zap.Error(err)) })
			pause, failing = delays.NextBackOff(), true
			if a, _ := errors.AsType[answer](err); a.retryAfter > 0 {
				pause, wake = min(a.retryAfter, maxRetryAfter), nil
			}
		case found:
			continue
		case failing:
			c.log.Info("the webhook has all its alerts again")
			failing = false
			delays.Reset()
		}
		select {
		case <-wake:
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// round posts the next alert, if one waits.
func (c *courier) round(ctx context.Context) (found bool, err error) {
	var failure error
	found, err = c.outbox.Deliver(ctx, c.hook.Name, func(alert events.Alert) sinks.Attempt {
		if alert.ID != c.unrecorded {
			failure = Post(ctx, c.hook, alert)
		}
		if failure == nil {
			c.unrecorded = alert.ID
		}
		a, _ := errors.AsType[answer](failure)
		return sinks.Attempt{Failure: failure, Objected: a.objects()}
	})
	if err == nil {
		c.unrecorded = ""
	}
	return found, cmp.Or(failure, err)
}
