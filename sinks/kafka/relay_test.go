package kafka_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/internal/testenv"
	"situ/sinks"
)

func TestRelay(t *testing.T) {
	t.Parallel()
	broker := testenv.Kafka(t)
	for _, c := range []struct {
		name string
		test func(*testing.T, *testenv.Broker)
	}{
		{"messages are valid, and partitioned as Java does", testMessages},
		{"a batch is whole, compressed and acknowledged by all replicas", testRequests},
		{"order holds through lost requests and replies", testLosses},
		{"two relays on one store send each message once", testTwoRelays},
		{"an oversized message is set aside", testOversized},
		{"a broker that comes late gets topics and the backlog", testLateBroker},
		{"a broker that stalls loses nothing", testStall},
		{"a backlog may take longer than the flush timeout", testSlowBacklog},
		{"deleted topics are created again", testDeletedTopics},
	} {
		t.Run(c.name, func(t *testing.T) {
			deleteTopics(t, broker)
			c.test(t, broker)
		})
	}
}

func testMessages(t *testing.T, b *testenv.Broker) {
	began := time.Now().Truncate(time.Millisecond)
	s := open(t, t.TempDir())
	relay, _ := start(t, s, patient, b.Addr)
	sources := []string{"a", "ab", "abc", "hall", "yard/é.mp4", "玄関"}
	for i := range 20 {
		sources = append(sources, fmt.Sprint("camera ", i))
	}
	for i := range 3 {
		for _, source := range sources {
			commit(t, s, source, i, 512)
			relay.Wake()
		}
	}
	require.NoError(t, relay.Flush(t.Context()))
	b.Produce(t, sinks.LiveTopic, strings.Join(sources, "\tjava\n")+"\tjava\n")

	java := map[string]int{}
	for _, topic := range []string{sinks.LiveTopic, sinks.EventsTopic, sinks.FeaturesTopic} {
		var ours []testenv.KafkaMessage
		for _, m := range b.Consume(t, topic) {
			if string(m.Value) == "java" {
				java[m.Key] = m.Partition
			} else {
				ours = append(ours, m)
			}
		}
		require.Len(t, java, len(sources))
		used := map[int]bool{}
		for _, m := range ours {
			testenv.Validate(t, topic, m.Value)
			assert.Equal(t, java[m.Key], m.Partition, m.Key)
			assert.WithinRange(t, m.Time, began, time.Now())
			used[m.Partition] = true
		}
		assert.Len(t, used, 3)
		for _, source := range sources {
			assert.Equal(t, ids(source, 0, 1, 2), received(t, ours, source))
		}
	}
}

func testRequests(t *testing.T, b *testenv.Broker) {
	s := open(t, t.TempDir())
	first, _ := start(t, s, patient, b.Addr)
	commit(t, s, "hall", 0, 1)
	require.NoError(t, first.Flush(t.Context()))
	first.Close()

	const count = 200
	for i := range count {
		commit(t, s, "hall", i, 1)
	}
	var requests, size atomic.Int64
	p := testenv.NewProxy(t, b.Addr, testenv.OnProduce(func(r testenv.Request) testenv.Fault {
		assert.EqualValues(t, kafkago.RequireAll, r.Acks())
		requests.Add(1)
		size.Add(int64(len(r)))
		return testenv.Pass
	}))
	relay, _ := start(t, s, patient, p.Addr)
	require.NoError(t, relay.Flush(t.Context()))
	assert.EqualValues(t, len(topics), requests.Load())
	assert.Less(t, size.Load(), int64(count*250), "an event's three messages are about 2,500 bytes")
}

func testLosses(t *testing.T, b *testenv.Broker) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	p := testenv.NewProxy(t, b.Addr, testenv.OnProduce(func(r testenv.Request) testenv.Fault {
		if !bytes.Contains(r, []byte(sinks.FeaturesTopic)) {
			return testenv.Pass
		}
		mu.Lock()
		defer mu.Unlock()
		return []testenv.Fault{testenv.LoseRequest, testenv.LoseReply, testenv.Pass, testenv.Pass, testenv.Pass, testenv.Pass}[random.IntN(6)]
	}))
	s := open(t, t.TempDir())
	sources := []string{"hall", "yard", "gate", "a"}
	const count = 50
	for i := range count {
		for _, source := range sources {
			commit(t, s, source, i, 15_000)
		}
	}
	relay, _ := start(t, s, patient, p.Addr)
	require.NoError(t, relay.Flush(t.Context()))

	messages := b.Consume(t, sinks.FeaturesTopic)
	assert.Greater(t, len(messages), count*len(sources), "a lost reply duplicates")
	for _, source := range sources {
		assert.Equal(t, ids(source, upTo(count)...), firstCopies(received(t, messages, source)))
	}
}

func testTwoRelays(t *testing.T, b *testenv.Broker) {
	dir, sources := t.TempDir(), []string{"hall", "yard"}
	const count = 150
	var group sync.WaitGroup
	for _, source := range sources {
		s := open(t, dir)
		relay, _ := start(t, s, patient, b.Addr)
		group.Go(func() {
			for i := range count {
				commit(t, s, source, i, 1)
				relay.Wake()
				if i%30 == 29 {
					assert.NoError(t, relay.Flush(t.Context()))
				}
			}
		})
	}
	group.Wait()
	messages := b.Consume(t, sinks.EventsTopic)
	for _, source := range sources {
		assert.Equal(t, ids(source, upTo(count)...), received(t, messages, source))
	}
}

func testOversized(t *testing.T, b *testenv.Broker) {
	_, err := admin(t, b).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: sinks.FeaturesTopic, NumPartitions: 1, ReplicationFactor: 1,
		ConfigEntries: []kafkago.ConfigEntry{{ConfigName: "max.message.bytes", ConfigValue: "50000"}},
	}}})
	require.NoError(t, err)
	s := open(t, t.TempDir())
	// The second is over situ's own limit, and the fifth over the topic's. The last three fit only one by one.
	for i, dim := range []int{8, 7 << 20, 8, 8, 100_000, 8, 15_000, 15_000, 15_000} {
		commit(t, s, "hall", i, dim)
	}
	relay, logs := start(t, s, patient, b.Addr)
	err = relay.Flush(t.Context())
	require.ErrorContains(t, err, "2 messages set aside in the store")
	require.ErrorContains(t, err, `from "hall" for situ.features exceed the topic's max.message.bytes`)
	assert.Equal(t, 2, logs.FilterLevelExact(zap.ErrorLevel).Len())
	assert.Equal(t, ids("hall", 0, 2, 3, 5, 6, 7, 8), received(t, b.Consume(t, sinks.FeaturesTopic), "hall"))
	relay.Close()

	next, logs := start(t, s, patient, b.Addr)
	require.NoError(t, next.Flush(t.Context()), "a later run is not at fault")
	assert.Equal(t, 1, logs.FilterMessageSnippet("earlier runs set aside").Len())
}

func testLateBroker(t *testing.T, b *testenv.Broker) {
	var attempts atomic.Int64
	p := testenv.NewProxy(t, b.Addr, func(testenv.Request) testenv.Fault {
		attempts.Add(1)
		return testenv.LoseRequest
	})
	s := open(t, t.TempDir())
	commit(t, s, "hall", 0, 8)
	relay, logs := start(t, s, patient, p.Addr)
	require.Eventually(t, func() bool { return logs.Len() > 0 }, patient, 10*time.Millisecond)
	warned := attempts.Load()
	require.Eventually(t, func() bool { return attempts.Load() >= warned+2 }, patient, 10*time.Millisecond)
	commit(t, s, "hall", 1, 8)

	p.Set(testenv.Always(testenv.Pass))
	require.NoError(t, relay.Flush(t.Context()))
	assert.Equal(t, ids("hall", 0, 1), received(t, b.Consume(t, sinks.EventsTopic), "hall"))
	assert.Equal(t, 1, logs.FilterLevelExact(zap.WarnLevel).Len())
	assert.Equal(t, 1, logs.FilterMessage("sending to Kafka again").Len())
}

func testStall(t *testing.T, b *testenv.Broker) {
	var stalled atomic.Bool
	p := testenv.NewProxy(t, b.Addr, testenv.OnProduce(func(testenv.Request) testenv.Fault {
		stalled.Store(true)
		return testenv.Stall
	}))
	s := open(t, t.TempDir())
	commit(t, s, "hall", 0, 8)
	relay, _ := start(t, s, 100*time.Millisecond, p.Addr)
	require.Eventually(t, stalled.Load, patient, 10*time.Millisecond)
	require.ErrorContains(t, relay.Flush(t.Context()), "3 messages kept in the store for the next run")
	relay.Close()

	next, _ := start(t, s, patient, b.Addr)
	require.NoError(t, next.Flush(t.Context()))
	assert.Equal(t, ids("hall", 0), received(t, b.Consume(t, sinks.LiveTopic), "hall"))
}

func testSlowBacklog(t *testing.T, b *testenv.Broker) {
	const timeout, rounds = 3 * time.Second, 20
	_, err := admin(t, b).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
		Topic: sinks.FeaturesTopic, NumPartitions: 1, ReplicationFactor: 1,
		ConfigEntries: []kafkago.ConfigEntry{{ConfigName: "max.message.bytes", ConfigValue: "4000000"}},
	}}})
	require.NoError(t, err)
	p := testenv.NewProxy(t, b.Addr, testenv.OnProduce(func(testenv.Request) testenv.Fault {
		time.Sleep(timeout / (rounds - 5))
		return testenv.Pass
	}))
	s := open(t, t.TempDir())
	for i := range rounds {
		commit(t, s, "hall", i, 900_000) // Two of these do not fit in a round.
	}
	relay, _ := start(t, s, timeout, p.Addr)
	require.NoError(t, relay.Flush(t.Context()))
	waiting, err := s.Waiting(t.Context())
	require.NoError(t, err)
	assert.Zero(t, waiting)
}

func testDeletedTopics(t *testing.T, b *testenv.Broker) {
	s := open(t, t.TempDir())
	p := testenv.NewProxy(t, b.Addr, testenv.Always(testenv.Pass))
	relay, _ := start(t, s, patient, closedPort(), p.Addr)
	commit(t, s, "hall", 0, 8)
	require.NoError(t, relay.Flush(t.Context()))
	p.Set(testenv.Always(testenv.LoseRequest))
	deleteTopics(t, b)
	p.Set(testenv.Always(testenv.Pass))
	commit(t, s, "hall", 1, 8)
	require.NoError(t, relay.Flush(t.Context()))
	assert.Equal(t, ids("hall", 1), received(t, b.Consume(t, sinks.LiveTopic), "hall"))
}

func closedPort() string {
	server := httptest.NewServer(nil)
	defer server.Close()
	return server.Listener.Addr().String()
}

func TestNoBroker(t *testing.T) {
	t.Parallel()
	web, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler())
	defer web.Close()
	defer secure.Close()
	for addr, cause := range map[string]string{
		closedPort():                    "connection refused",
		web.Listener.Addr().String():    "plain-text Kafka",
		secure.Listener.Addr().String(): "plain-text Kafka",
	} {
		s := open(t, t.TempDir())
		relay, _ := start(t, s, 50*time.Millisecond, addr)
		require.NoError(t, relay.Flush(t.Context()), "nothing waits")
		commit(t, s, "hall", 0, 8)
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			err := relay.Flush(t.Context())
			assert.ErrorContains(c, err, "kafka "+addr+": 3 messages kept in the store")
			assert.ErrorContains(c, err, cause)
		}, patient, time.Millisecond)
		relay.Close()
	}
}

func TestFlushEndsWithItsContext(t *testing.T) {
	s := open(t, t.TempDir())
	commit(t, s, "hall", 0, 8)
	relay, _ := start(t, s, time.Hour, closedPort())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, relay.Flush(ctx), "3 messages kept in the store for the next run: stopped waiting")
}
