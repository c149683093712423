package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"situ/config"
	"situ/daemon/internal/wait"
)

const (
	// sessionTimeout is how long a dead worker keeps its share.
	sessionTimeout = 10 * time.Second
	// pollEvery is how often a worker looks for new work, and tells how far it has got.
	pollEvery = 2 * time.Second
	// requestTimeout bounds a request that is repeated anyway.
	requestTimeout = 5 * time.Second
	// leaveTimeout bounds each of the last words to the broker.
	leaveTimeout = 2 * time.Second
)

// ErrReleased is the cause with which a camera's context ends when it is no longer this machine's to account for.
var ErrReleased = errors.New("the source was removed")

// Duty is the part of a camera's time that a worker must account for.
type Duty struct {
	Submitted time.Time
	// Since is how far other workers' records reach, or zero if there are none.
	Since time.Time
	// Covered is to be told how far this worker's reach.
	Covered func(time.Time)
}

// Reader does the work that a worker is given. Each call blocks, and ends soon after its context.
type Reader interface {
	// Camera reads until it is stopped.
	Camera(ctx context.Context, source config.Source, duty Duty)
	// File reads to the end, and tells each event's end in seconds. It does nothing for a file that it has finished before.
	File(ctx context.Context, source config.Source, progress func(float64)) error
	// Sync waits until the broker has all that has been stored.
	Sync(ctx context.Context) error
}

// Worker reads its share of a cluster's sources.
type Worker struct {
	Config config.Config
	Reader Reader
	// Files is how many may be read at once.
	Files int64
	// Trouble is told why the cluster cannot be reached, and nil when it can.
	Trouble func(error)
	Log     *zap.Logger

	board   *Board
	files   *semaphore.Weighted
	warning rate.Sometimes
	tasks   sync.WaitGroup
	// missing holds when each folder that is away was first missed.
	missing sync.Map

	mu         sync.Mutex
	generation *kafkago.Generation
	shares     map[place]*share
	// lost says that the broker has been unreachable since the last generation began. New work waits until settled.
	lost    bool
	settled time.Time
}

// share is a partition that is this worker's. It lasts from one generation to the next, also while the broker is away.
type share struct {
	place
	ctx     context.Context
	release context.CancelCauseFunc
	// roster belongs to the goroutine that polls.
	roster roster

	// The worker's lock guards the rest. held is when its cameras or its file were begun, or zero.
	held    time.Time
	cameras map[string]*camera
	// offset is how far its roster has been acted on.
	offset int64
	// working says that a goroutine is taking its files.
	working bool
}

// Run works until ctx ends, whatever becomes of the broker.
func (w *Worker) Run(ctx context.Context) (err error) {
	if w.board, err = NewBoard(w.Config); err != nil {
		return err
	}
	defer w.board.Close()
	w.files, w.warning.Interval = semaphore.NewWeighted(w.Files), time.Minute
	// A member that joins before its topics exist is given nothing.
	if w.insist(ctx, func(ctx context.Context) error { _, err := w.board.places(ctx); return err }) != nil {
		return nil //nolint:nilerr // It was told to stop.
	}
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: w.board.group, Brokers: w.Config.Kafka.Brokers, Dialer: w.board.client.Dialer(requestTimeout),
		Topics:         []string{w.board.topics.Cameras, w.board.topics.Jobs},
		GroupBalancers: []kafkago.GroupBalancer{balancer{w.board.topics.Cameras, w.claims}},
		SessionTimeout: sessionTimeout, RebalanceTimeout: sessionTimeout, HeartbeatInterval: time.Second,
		JoinGroupBackoff: time.Second, WatchPartitionChanges: true,
	})
	if err != nil {
		return err
	}
	assigned := make(chan struct{}, 1)
	w.tasks.Go(func() { w.follow(ctx, group, assigned) })
	w.tasks.Go(func() {
		for wait.For(ctx, pollEvery) {
			w.tellCovered(ctx)
		}
	})
	for ctx.Err() == nil {
		select {
		case <-assigned:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
		w.report(ctx, w.poll(ctx))
	}
	w.tasks.Wait()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	w.tellCovered(last)
	// Leaving hands the share over at once. With the broker away it would take long, and achieve nothing.
	go func() { _ = group.Close(); cancel() }()
	<-last.Done()
	return nil
}

// follow takes each new assignment. kafka-go heartbeats on a goroutine of its own, so no work can delay that.
func (w *Worker) follow(ctx context.Context, group *kafkago.ConsumerGroup, assigned chan<- struct{}) {
	for ctx.Err() == nil {
		generation, err := group.Next(ctx)
		if _, answered := errors.AsType[kafkago.Error](err); err != nil {
			w.mu.Lock()
			w.lost = w.lost || !answered
			w.mu.Unlock()
			if !errors.Is(err, kafkago.RebalanceInProgress) {
				w.report(ctx, err)
			}
			continue
		}
		w.assign(ctx, generation)
		select {
		case assigned <- struct{}{}:
		default:
		}
	}
}

func (w *Worker) assign(ctx context.Context, generation *kafkago.Generation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The first worker to find the broker again is given everything, though the others have never stopped.
	if w.lost {
		w.lost, w.settled = false, time.Now().Add(sessionTimeout)
	}
	old := w.shares
	w.generation, w.shares = generation, map[place]*share{}
	for topic, assignments := range generation.Assignments {
		for _, a := range assignments {
			p := place{topic, a.ID}
			if w.shares[p] = old[p]; old[p] == nil {
				s := &share{place: p, cameras: map[string]*camera{}}
				s.ctx, s.release = context.WithCancelCause(ctx)
				w.shares[p] = s
			}
			delete(old, p)
		}
	}
	for _, s := range old {
		s.release(ErrReleased)
	}
	w.Log.Info("joined the cluster", zap.Int32("generation", generation.ID), zap.Int("partitions", len(w.shares)))
}

func (w *Worker) claims() claims {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := claims{Recovering: w.lost || time.Now().Before(w.settled), New: w.generation == nil}
	for _, s := range w.shares {
		if !s.held.IsZero() {
			c.Held = append(c.Held, claim{s.place, time.Since(s.held)})
		}
	}
	return c
}

// poll starts and stops what the topics now ask for.
func (w *Worker) poll(ctx context.Context) error {
	w.mu.Lock()
	shares, unsure := maps.Clone(w.shares), w.lost || time.Now().Before(w.settled)
	maps.DeleteFunc(shares, func(_ place, s *share) bool { return s.working || unsure && s.held.IsZero() })
	w.mu.Unlock()
	if len(shares) == 0 {
		return nil
	}
	at, err := w.board.committed(ctx, slices.Collect(maps.Keys(shares))...)
	if err != nil {
		return err
	}
	// One partition that is away must not hold up the others.
	for p, s := range shares {
		poll := w.pollFiles
		if p.Topic == w.board.topics.Cameras {
			poll = w.pollCameras
		}
		if failure := poll(s, at[p]); s.ctx.Err() == nil && failure != nil {
			err = failure
		}
	}
	return err
}

func (w *Worker) report(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	if w.Trouble(err); err != nil {
		w.board.client.Disconnect()
		w.warning.Do(func() { w.Log.Warn("cannot reach the cluster; what has begun goes on", zap.Error(err)) })
	}
}

// insist repeats a request until it succeeds, or ctx ends.
func (w *Worker) insist(ctx context.Context, request func(context.Context) error) error {
	for {
		err := request(ctx)
		if err == nil {
			return nil
		}
		// A commit fails during each rebalance.
		if !errors.Is(err, kafkago.RebalanceInProgress) && !errors.Is(err, kafkago.IllegalGeneration) {
			w.report(ctx, err)
		}
		if !wait.For(ctx, time.Second) {
			return ctx.Err()
		}
	}
}

// commit records progress for those of the shares that are still this worker's.
func (w *Worker) commit(ctx context.Context, all map[*share]progress) error {
	w.mu.Lock()
	generation, ours := w.generation, map[place]progress{}
	for s, at := range all {
		if w.shares[s.place] == s {
			ours[s.place] = at
		}
	}
	w.mu.Unlock()
	if len(ours) == 0 {
		return ErrReleased
	}
	return w.board.commit(ctx, generation, ours)
}
