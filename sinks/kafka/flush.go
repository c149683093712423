package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

const flushPoll = 10 * time.Millisecond

// Flush waits until the broker has every message that is in the outbox now, whichever process sends it.
// It gives up when ctx ends, or when the oldest message has not moved for the flush timeout.
// It also fails if a message was set aside since Start. The error is one line, for the user.
func (r *Relay) Flush(ctx context.Context) error {
	stopped := r.await(ctx, r.config.FlushTimeout)
	ctx = context.WithoutCancel(ctx)
	waiting, err := r.outbox.Waiting(ctx)
	if err != nil {
		return err
	}
	refused, reason, err := r.outbox.Refused(ctx, r.started)
	if err != nil {
		return err
	}
	if refused > 0 {
		err = fmt.Errorf("%s set aside in the store: %s", messages(refused), reason)
	}
	if stopped != nil && waiting > 0 {
		unsent := fmt.Errorf("%s kept in the store for the next run: %w", messages(waiting), stopped)
		if err != nil {
			unsent = fmt.Errorf("%w; %w", unsent, err)
		}
		err = unsent
	}
	if err != nil {
		return fmt.Errorf("kafka %s: %w", strings.Join(r.config.Brokers, ","), err)
	}
	return nil
}

// Sync is Flush for a daemon: it waits for as long as ctx lasts.
func (r *Relay) Sync(ctx context.Context) error { return r.await(ctx, math.MaxInt64) }

// await returns why it stopped waiting, or nil once the messages are gone.
func (r *Relay) await(ctx context.Context, patience time.Duration) error {
	head, last, err := r.outbox.Bounds(ctx)
	moved := time.Now()
	for err == nil && head != 0 && head <= last {
		if time.Since(moved) > patience {
			return cmp.Or(r.Failure(), fmt.Errorf("no answer for %s", patience))
		}
		r.Wake()
		time.Sleep(min(max(flushPoll, time.Since(moved)/10), 20*flushPoll))
		previous := head
		if head, _, err = r.outbox.Bounds(ctx); head != previous {
			moved = time.Now()
		}
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return fmt.Errorf("stopped waiting: %w", cmp.Or(r.Failure(), ctx.Err()))
	}
	return err
}

func messages(count int) string {
	if count == 1 {
		return "1 message"
	}
	return fmt.Sprintf("%d messages", count)
}
