package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"situ/config"
	"situ/sinks/kafka"
)

// partitions is how many each of the shared topics is created with, and so how many workers can have work.
const partitions = 48

// Board reads and writes the cluster's topics. It is safe for concurrent use.
type Board struct {
	client *kafka.Client
	topics config.Topics
	group  string
}

// NewBoard returns a board, which connects when it is first used. Close it.
func NewBoard(c config.Config) (*Board, error) {
	client, err := kafka.NewClient(c.Kafka)
	return &Board{client, c.Kafka.Topics, c.Cluster.Group}, err
}

// Close ends the board's connections.
func (b *Board) Close() { b.client.Disconnect() }

// Topics describes the cluster's topics. None forgets by age, since a job may wait for weeks.
func Topics(names config.Topics) []kafka.Topic {
	compacted := map[string]string{"cleanup.policy": "compact"}
	return []kafka.Topic{
		{Name: names.Cameras, Partitions: partitions, Settings: compacted},
		{Name: names.Jobs, Partitions: partitions, Settings: map[string]string{"retention.ms": "-1"}},
		{Name: names.Failed, Partitions: 1, Settings: compacted},
	}
}

// place is a partition.
type place struct {
	Topic     string
	Partition int
}

func (b *Board) failed() place { return place{b.topics.Failed, 0} }

// places lists the partitions of each topic, which it creates if they are missing.
func (b *Board) places(ctx context.Context) (map[string][]place, error) {
	layout, err := b.client.Ensure(ctx, Topics(b.topics)...)
	if err != nil {
		return nil, err
	}
	all := map[string][]place{}
	for _, topic := range Topics(b.topics) {
		for _, partition := range layout[topic.Name] {
			all[topic.Name] = append(all[topic.Name], place{topic.Name, partition})
		}
		if all[topic.Name] == nil {
			return nil, fmt.Errorf("topic %s has no partitions yet", topic.Name)
		}
	}
	return all, nil
}

// message is one of a partition's. Its value is empty for a tombstone.
type message struct {
	offset int64
	key    string
	value  []byte
}

// read yields a partition's messages from an offset on, and does not wait for more. An offset
// that the partition does not have means its start.
func (b *Board) read(ctx context.Context, p place, offset int64) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for {
			messages, err := b.fetch(ctx, p, offset)
			if errors.Is(err, kafkago.OffsetOutOfRange) {
				messages, err = b.fetch(ctx, p, kafkago.FirstOffset)
			}
			if err != nil {
				yield(message{}, fmt.Errorf("topic %s: %w", p.Topic, err))
			}
			for _, m := range messages {
				if offset = m.offset + 1; !yield(m, nil) {
					return
				}
			}
			if len(messages) == 0 {
				return
			}
		}
	}
}

func (b *Board) fetch(ctx context.Context, p place, offset int64) (messages []message, err error) {
	response, err := b.client.Fetch(ctx, &kafkago.FetchRequest{Topic: p.Topic, Partition: p.Partition, Offset: offset, MaxBytes: 64 << 10})
	if err != nil {
		return nil, err
	}
	for response.Error == nil {
		record, err := response.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			return messages, nil
		} else if err != nil {
			return nil, err
		}
		key, keyErr := kafkago.ReadAll(record.Key)
		value, err := kafkago.ReadAll(record.Value)
		if err = cmp.Or(keyErr, err); err != nil {
			return nil, err
		}
		if record.Offset >= offset { // A batch comes whole.
			messages = append(messages, message{record.Offset, string(key), value})
		}
	}
	return nil, response.Error
}

// roster is what a partition of a compacted topic holds for each key, up to an offset.
type roster struct {
	next int64
	read time.Time
	jobs map[string]string
}

// update reads on to the partition's end.
func (r *roster) update(ctx context.Context, b *Board, p place) error {
	if r.jobs == nil {
		r.jobs = map[string]string{}
	}
	for m, err := range b.read(ctx, p, r.next) {
		if err != nil {
			return err
		}
		if r.next, r.jobs[m.key] = m.offset+1, string(m.value); len(m.value) == 0 {
			delete(r.jobs, m.key)
		}
	}
	r.read = time.Now()
	return nil
}

// progress is what the group has committed for a partition. Its exported fields travel as the commit's metadata.
type progress struct {
	offset int64
	// Covered is the time up to which Kafka has the records of each of the partition's cameras.
	Covered time.Time `json:"covered,omitzero"`
	// Attempts counts the starts of the file at offset, since one got beyond second Reached.
	Attempts int     `json:"attempts,omitempty"`
	Reached  float64 `json:"reached,omitempty"`
	// Error is how the last attempt ended, or empty if its worker never said.
	Error string `json:"error,omitempty"`
}

// committed returns the group's progress at each place. It is zero where there is none.
func (b *Board) committed(ctx context.Context, places ...place) (map[place]progress, error) {
	request := kafkago.OffsetFetchRequest{GroupID: b.group, Topics: map[string][]int{}}
	for _, p := range places {
		request.Topics[p.Topic] = append(request.Topics[p.Topic], p.Partition)
	}
	response, err := b.client.OffsetFetch(ctx, &request)
	if err != nil {
		return nil, err
	}
	all, err := map[place]progress{}, response.Error
	for topic, partitions := range response.Topics {
		for _, partition := range partitions {
			at := progress{offset: max(0, partition.CommittedOffset)}
			_ = json.Unmarshal([]byte(partition.Metadata), &at) // An offset that was set by hand has none.
			all[place{topic, partition.Partition}], err = at, cmp.Or(err, partition.Error)
		}
	}
	return all, err
}

// commit fails unless the generation is the group's present one.
func (b *Board) commit(ctx context.Context, generation *kafkago.Generation, all map[place]progress) error {
	request := kafkago.OffsetCommitRequest{
		GroupID: b.group, GenerationID: int(generation.ID), MemberID: generation.MemberID, Topics: map[string][]kafkago.OffsetCommit{},
	}
	for p, at := range all {
		metadata, _ := json.Marshal(at) // No field can fail.
		request.Topics[p.Topic] = append(request.Topics[p.Topic], kafkago.OffsetCommit{Partition: p.Partition, Offset: at.offset, Metadata: string(metadata)})
	}
	response, err := b.client.OffsetCommit(ctx, &request)
	if err != nil {
		return err
	}
	for _, partitions := range response.Topics {
		for _, partition := range partitions {
			err = cmp.Or(err, partition.Error)
		}
	}
	return err
}
