package kafka_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"situ/config"
	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
	"situ/sinks/internal/fixture"
	"situ/sinks/kafka"
	"situ/sinks/store"
)

// patient is a flush timeout that no working broker reaches.
const patient = time.Minute

var topics = []string{sinks.EventsTopic, sinks.LiveTopic, sinks.FeaturesTopic}

func open(t testing.TB, dir string) *store.Store {
	s, err := store.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func settings(brokers ...string) config.Kafka {
	c := config.Default().Kafka
	c.Brokers = brokers
	return c
}

func start(t testing.TB, s *store.Store, timeout time.Duration, brokers ...string) (*kafka.Relay, *observer.ObservedLogs) {
	core, logs := observer.New(zap.InfoLevel)
	c := settings(brokers...)
	c.FlushTimeout = timeout
	relay, err := kafka.Start(s, c, zap.New(core))
	require.NoError(t, err)
	t.Cleanup(relay.Close)
	return relay, logs
}

// commit publishes one event to each topic, with a vector of dim values.
func commit(t testing.TB, s *store.Store, source string, index, dim int) {
	live := fixture.Live(source, index)
	require.NoError(t, s.Commit(t.Context(), store.Change{
		Live:     &live,
		Features: []events.Features{fixture.Features(live, "xclip", dim)},
		Final:    []events.Record{fixture.Final(source, index)},
		Publish:  true,
	}))
}

func ids(source string, indexes ...int) (all []string) {
	for _, i := range indexes {
		all = append(all, fixture.Live(source, i).ID)
	}
	return all
}

func upTo(count int) (all []int) {
	for i := range count {
		all = append(all, i)
	}
	return all
}

// received lists the ids under a key, in the order of arrival.
func received(t *testing.T, messages []testenv.KafkaMessage, key string) (all []string) {
	for _, m := range messages {
		if m.Key == key {
			var value struct{ ID string }
			require.NoError(t, json.Unmarshal(m.Value, &value))
			all = append(all, value.ID)
		}
	}
	return all
}

func firstCopies(all []string) (first []string) {
	for _, id := range all {
		if !slices.Contains(first, id) {
			first = append(first, id)
		}
	}
	return first
}

func admin(t testing.TB, b *testenv.Broker) *kafkago.Client {
	transport := &kafkago.Transport{MetadataTTL: time.Second}
	t.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(b.Addr), Transport: transport}
}

// deleteTopics returns once the broker no longer lists situ's topics.
func deleteTopics(t *testing.T, b *testenv.Broker) {
	_, err := admin(t, b).DeleteTopics(t.Context(), &kafkago.DeleteTopicsRequest{Topics: topics})
	require.NoError(t, err)
	for _, topic := range topics {
		require.Eventually(t, func() bool {
			_, err := kafkago.LookupPartitions(t.Context(), "tcp", b.Addr, topic)
			return errors.Is(err, kafkago.UnknownTopicOrPartition)
		}, patient, 10*time.Millisecond)
	}
}
