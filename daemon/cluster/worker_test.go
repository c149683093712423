package cluster

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"situ/config"
	"situ/internal/testenv"
)

// attempt is a call of Reader.File, which lasts until the test answers it.
type attempt struct {
	name     string
	progress func(float64)
	answer   chan error
}

// puppet is a Reader that the test plays.
type puppet struct {
	attempts chan attempt
	// unsent is locked while the outbox has messages.
	unsent sync.Mutex
}

func (*puppet) Camera(ctx context.Context, _ config.Source, _ Duty) { <-ctx.Done() }

func (p *puppet) File(ctx context.Context, s config.Source, progress func(float64)) error {
	a := attempt{s.Name, progress, make(chan error, 1)}
	p.attempts <- a
	select {
	case err := <-a.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *puppet) Sync(context.Context) error {
	p.unsent.Lock()
	defer p.unsent.Unlock()
	return nil
}

func TestAWorkersFiles(t *testing.T) {
	const patience, tick = 2 * time.Minute, 100 * time.Millisecond
	broker, c, reader := testenv.Kafka(t), config.Default(), &puppet{attempts: make(chan attempt, 8)}
	proxy := testenv.NewProxy(t, broker.Addr, testenv.Always(testenv.Pass))
	c.Kafka.Brokers = []string{broker.Addr}
	board, err := NewBoard(c)
	require.NoError(t, err)
	defer board.Close()
	core, logs := observer.New(zap.InfoLevel)
	// A worker that dies cannot say that it is stopping. It does leave the group, which only saves time.
	start := func() (end func(dies bool)) {
		w := &Worker{Config: c, Reader: reader, Files: 2, Trouble: func(error) {}, Log: zap.New(core)}
		w.Config.Kafka.Brokers = []string{proxy.Addr}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- w.Run(ctx) }()
		return func(dies bool) {
			proxy.Set(func(r testenv.Request) testenv.Fault {
				return map[bool]testenv.Fault{true: testenv.LoseRequest}[dies && r.IsCommit()]
			})
			cancel()
			require.NoError(t, <-ended)
			proxy.Set(testenv.Always(testenv.Pass))
		}
	}
	submit := func(name string) {
		job, err := NewJob(config.Source{Name: name, URI: "/" + name})
		require.NoError(t, err)
		require.NoError(t, board.SubmitFiles(t.Context(), []Job{job}))
	}
	next := func(name string) attempt {
		select {
		case a := <-reader.attempts:
			require.Equal(t, name, a.name)
			return a
		case <-time.After(patience):
			require.FailNow(t, "no attempt at "+name)
			return attempt{}
		}
	}
	list := func() Listing {
		l, err := board.List(t.Context())
		require.NoError(t, err)
		return l
	}
	drained := func() { require.Eventually(t, func() bool { return len(list().Waiting) == 0 }, patience, tick) }

	end := start()
	submit("long")
	long, joins := next("long"), logs.FilterMessage("joined the cluster").Len()
	time.Sleep(sessionTimeout + 2*time.Second)
	assert.Equal(t, joins, logs.FilterMessage("joined the cluster").Len(), "a long file causes no rebalance")

	_, err = board.client.CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{
		Topics: []kafkago.TopicPartitionsConfig{{Name: c.Kafka.Topics.Jobs, Count: partitions + 1}},
	})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return logs.FilterField(zap.Int("partitions", 2*partitions+1)).Len() > 0 }, patience, tick)

	long.answer <- errors.New("a passing fault")
	reader.unsent.Lock()
	next("long").answer <- nil
	time.Sleep(time.Second)
	assert.Len(t, list().Waiting, 1, "its records have yet to reach the broker")
	reader.unsent.Unlock()
	drained()

	// Stops do not count, and nor do the deaths before it last got further.
	submit("poison")
	for i, dies := range []bool{true, false, true, true, true, true} {
		if a := next("poison"); i == 2 {
			a.progress(2)
			time.Sleep(pollEvery)
		}
		end(dies)
		end = start()
	}
	drained()
	end(false)
	assert.Empty(t, reader.attempts)
	failed := list().Failed
	require.Len(t, failed, 1)
	assert.Equal(t, []any{"poison", maxAttempts, "its worker died each time that it read this file"}, []any{failed[0].Name, failed[0].Attempts, failed[0].Error})
	submit("poison")
	assert.Empty(t, list().Failed)
}
