package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"situ/sinks"
)

const (
	// batchBytes fits a broker's default limit for one batch.
	batchBytes = 900_000
	// maxMessageBytes is far below the request size at which a broker hangs up without giving a reason.
	maxMessageBytes = 16 << 20
	// maxRequests bounds the connections, and the compressors, in use at once.
	maxRequests = 8
)

var codecs = map[string]kafkago.Compression{"zstd": kafkago.Zstd, "lz4": kafkago.Lz4, "snappy": kafkago.Snappy, "gzip": kafkago.Gzip}

// producer sends each partition's messages a batch at a time, and stops at the first that fails.
// kafka-go's Writer would go on to the partition's next batch, which reorders a source.
type producer struct {
	*Client
	headers []kafkago.Header
}

// names maps each topic of the records to its name on the broker.
func (c *Client) names() map[string]string {
	t := c.config.Topics
	return map[string]string{sinks.EventsTopic: t.Events, sinks.LiveTopic: t.Live, sinks.FeaturesTopic: t.Features, sinks.AlertsTopic: t.Alerts}
}

// RecordTopics describes the topics that records and alerts go to.
func (c *Client) RecordTopics() (topics []Topic) {
	for _, name := range slices.Sorted(maps.Values(c.names())) {
		topics = append(topics, Topic{Name: name, Partitions: c.config.Partitions})
	}
	return topics
}

type partition struct {
	topic string
	index int
}

// send returns what became of the messages, and the first failure.
func (p *producer) send(ctx context.Context, partitions Layout, messages []sinks.Message) (sinks.Receipt, error) {
	t := tally{Receipt: sinks.Receipt{Refused: map[int64]string{}}}
	batches := map[partition][]sinks.Message{}
	names := p.names()
	for _, m := range messages {
		switch m.Topic = names[m.Topic]; {
		case len(partitions[m.Topic]) == 0:
			return t.Receipt, fmt.Errorf("topic %s has no partitions", m.Topic)
		case len(m.Value) > maxMessageBytes:
			t.refuse(m, fmt.Sprintf("situ's limit of %d MiB", maxMessageBytes>>20))
		default:
			index := kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: []byte(m.Key)}, partitions[m.Topic]...)
			to := partition{m.Topic, index}
			batches[to] = append(batches[to], m)
		}
	}
	var group errgroup.Group
	group.SetLimit(maxRequests)
	for to, batch := range batches {
		group.Go(func() error { return p.sendBatch(ctx, to, batch, &t) })
	}
	err := group.Wait()
	return t.Receipt, err
}

// sendBatch halves a batch that is too large, until the message at fault stands alone.
func (p *producer) sendBatch(ctx context.Context, to partition, batch []sinks.Message, t *tally) error {
	size := 0
	for _, m := range batch {
		size += len(m.Key) + len(m.Value)
	}
	var err error = kafkago.MessageSizeTooLarge
	if size <= batchBytes || len(batch) == 1 {
		err = p.Append(ctx, to.topic, to.index, batch, p.headers...)
	}
	switch {
	case err == nil:
		t.sent(batch)
		return nil
	case !errors.Is(err, kafkago.MessageSizeTooLarge) && !errors.Is(err, kafkago.RecordListTooLarge):
		return fmt.Errorf("topic %s: %w", to.topic, err)
	case len(batch) == 1:
		t.refuse(batch[0], "the topic's max.message.bytes")
		return nil
	}
	if err := p.sendBatch(ctx, to, batch[:len(batch)/2], t); err != nil {
		return err
	}
	return p.sendBatch(ctx, to, batch[len(batch)/2:], t)
}

// tally fills a receipt from several goroutines.
type tally struct {
	mu sync.Mutex
	sinks.Receipt
}

func (t *tally) sent(batch []sinks.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range batch {
		t.Sent = append(t.Sent, m.Seq)
	}
}

func (t *tally) refuse(m sinks.Message, limit string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Refused[m.Seq] = fmt.Sprintf("%d bytes from %q for %s exceed %s", len(m.Value), m.Key, m.Topic, limit)
}
