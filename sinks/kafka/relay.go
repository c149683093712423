// Package kafka sends the store's outbox to a Kafka cluster: at least once, and in order for each source.
package kafka

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"situ/config"
	"situ/sinks"
)

const (
	// roundBytes is how much of the outbox is in flight.
	roundBytes = 4 << 20
	// pollInterval is how soon an idle relay finds what another process left in the outbox.
	pollInterval = time.Second
	// Retries back off from minRetry to maxRetry.
	minRetry, maxRetry = 50 * time.Millisecond, 3 * time.Second
	// An outage is logged after logGrace, which covers a change of leader, and then each logInterval.
	logGrace, logInterval = time.Second, time.Minute
)

// Outbox is the queue that a relay drains. *store.Store implements it, and documents it.
type Outbox interface {
	Drain(ctx context.Context, maxBytes int, send func([]sinks.Message) sinks.Receipt) (int, error)
	Bounds(ctx context.Context) (oldest, newest int64, err error)
	Waiting(ctx context.Context) (int, error)
	Refused(ctx context.Context, since time.Time) (count int, reason string, err error)
}

// Relay sends in the background, and retries until it is closed. Its methods are safe for concurrent use.
type Relay struct {
	outbox   Outbox
	config   config.Kafka
	log      *zap.Logger
	producer *producer
	started  time.Time
	// failure is why the last round failed, or nil.
	failure atomic.Pointer[error]
	wake    chan struct{}
	cancel  context.CancelFunc
	done    chan struct{}
}

// Start begins to send, first what earlier runs left. It does not wait for the broker.
func Start(outbox Outbox, c config.Kafka, log *zap.Logger) (*Relay, error) {
	client, err := NewClient(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	r := &Relay{
		outbox:   outbox,
		config:   c,
		log:      log.With(zap.String("brokers", strings.Join(c.Brokers, ","))),
		producer: &producer{Client: client},
		started:  time.Now(),
		wake:     make(chan struct{}, 1),
		cancel:   cancel,
		done:     make(chan struct{}),
	}
	if count, reason, _ := outbox.Refused(ctx, time.Unix(0, 0)); count > 0 {
		r.log.Warn("the store holds messages that earlier runs set aside", zap.Int("count", count), zap.String("last", reason))
	}
	go r.run(ctx)
	return r, nil
}

// Wake tells the relay of a commit. It never blocks.
func (r *Relay) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Failure returns why the last attempt to send failed, or nil.
func (r *Relay) Failure() error {
	if failure := r.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Close stops at once. What was not acknowledged stays in the outbox, for the next run.
func (r *Relay) Close() {
	r.cancel()
	<-r.done
}

func (r *Relay) run(ctx context.Context) {
	defer close(r.done)
	defer r.producer.Disconnect()
	for ctx.Err() == nil {
		if r.insist(ctx) > 0 {
			continue
		}
		select {
		case <-r.wake:
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
}

func retryDelays() backoff.RetryOption {
	delay := backoff.NewExponentialBackOff()
	delay.InitialInterval, delay.MaxInterval = minRetry, maxRetry
	return backoff.WithBackOff(delay)
}

// insist repeats a round until it succeeds or ctx ends, and returns the number of messages in it.
func (r *Relay) insist(ctx context.Context) int {
	nextLog, logged := time.Now().Add(logGrace), false
	count, err := backoff.Retry(ctx, func() (int, error) { return r.round(ctx) },
		retryDelays(), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			r.failure.Store(&err)
			r.producer.Disconnect()
			if time.Now().After(nextLog) {
				r.log.Warn("cannot send to Kafka; messages wait in the store", zap.Error(err))
				nextLog, logged = time.Now().Add(logInterval), true
			}
		}))
	if err == nil {
		r.failure.Store(nil)
		if logged {
			r.log.Info("sending to Kafka again")
		}
	}
	return count
}

// round sends the oldest messages, if any wait.
func (r *Relay) round(ctx context.Context) (int, error) {
	partitions, err := r.producer.Ensure(ctx, r.producer.RecordTopics()...)
	if err != nil {
		return 0, err
	}
	var sendErr error
	count, err := r.outbox.Drain(ctx, roundBytes, func(messages []sinks.Message) (receipt sinks.Receipt) {
		receipt, sendErr = r.producer.send(ctx, partitions, messages)
		for _, reason := range receipt.Refused {
			r.log.Error("a message is too large for Kafka, and is set aside in the store", zap.String("reason", reason))
		}
		return receipt
	})
	if err == nil {
		err = sendErr
	}
	return count, err
}
