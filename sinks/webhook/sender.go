// Package webhook posts stored alerts to webhooks, at least once. Each webhook has a queue of its own.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"situ/config"
	"situ/events"
	"situ/sinks"
)

const flushPoll = 20 * time.Millisecond

// Outbox holds the alerts that wait. *store.Store implements it, and documents it.
type Outbox interface {
	Deliver(ctx context.Context, webhook string, post func(events.Alert) sinks.Attempt) (bool, error)
	Backlogs(ctx context.Context) (map[string]sinks.Backlog, error)
}

// Sender posts in the background, and retries until it is closed. Its methods are safe for concurrent use.
type Sender struct {
	outbox Outbox
	log    *zap.Logger

	mu       sync.Mutex
	couriers map[string]*courier
}

// NewSender returns one with no webhooks.
func NewSender(outbox Outbox, log *zap.Logger) *Sender { return &Sender{outbox: outbox, log: log} }

// Apply makes these the webhooks, and leaves alone those that have not changed. What waits for a name goes to its new URL.
func (s *Sender) Apply(hooks []config.Webhook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.couriers
	s.couriers = map[string]*courier{}
	for _, hook := range hooks {
		if c := old[hook.Name]; c != nil && reflect.DeepEqual(c.hook, hook) {
			s.couriers[hook.Name] = c
			delete(old, hook.Name)
		} else {
			s.couriers[hook.Name] = startCourier(s.outbox, hook, s.log)
		}
	}
	for _, c := range old {
		c.close()
	}
}

// Close stops at once. What has not been taken stays in the store, for the next run.
func (s *Sender) Close() { s.Apply(nil) }

// Wake tells the sender of new alerts.
func (s *Sender) Wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.couriers {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

// Backlogs describes what waits for each of the webhooks, which may be nothing.
func (s *Sender) Backlogs(ctx context.Context) (map[string]sinks.Backlog, error) {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.couriers))
	s.mu.Unlock()
	if len(names) == 0 {
		return nil, nil
	}
	all, err := s.outbox.Backlogs(ctx)
	own := map[string]sinks.Backlog{}
	for _, name := range names {
		own[name] = all[name]
	}
	return own, err
}

// Flush waits until no alert waits. It gives up when ctx ends, or when none has been taken for so long.
// The error has a line for each webhook.
func (s *Sender) Flush(ctx context.Context, patience time.Duration) error {
	s.Wake()
	for last, moved := 0, time.Now(); ; time.Sleep(min(max(flushPoll, time.Since(moved)/10), 10*flushPoll)) {
		backlogs, err := s.Backlogs(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		var waiting int
		var unsent []error
		for _, name := range slices.Sorted(maps.Keys(backlogs)) {
			if b := backlogs[name]; b.Alerts > 0 {
				waiting += b.Alerts
				unsent = append(unsent, fmt.Errorf("webhook %s: %s; alerts kept in the store for the next run: %d", name, cmp.Or(b.Failure, "no answer yet"), b.Alerts))
			}
		}
		if waiting < last {
			moved = time.Now()
		}
		if last = waiting; waiting == 0 || ctx.Err() != nil || time.Since(moved) > patience {
			return errors.Join(unsent...)
		}
	}
}
