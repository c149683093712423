package kafka

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"situ/sinks"
)

// Replay sends messages past the outbox, in order for each source, and returns how many the broker took.
// Each has a replay header, whose value is when this call began.
func (c *Client) Replay(ctx context.Context, messages iter.Seq2[sinks.Message, error]) (sent int, err error) {
	p := producer{c, []kafkago.Header{{Key: "replay", Value: time.Now().UTC().AppendFormat(nil, time.RFC3339)}}}
	var round []sinks.Message
	var refusal error
	send := func(ctx context.Context) error {
		partitions, err := c.Ensure(ctx, c.RecordTopics()...)
		if err != nil {
			return err
		}
		receipt, err := p.send(ctx, partitions, round)
		for seq, reason := range receipt.Refused {
			refusal, receipt.Sent, sent = errors.New("a message was left out: "+reason), append(receipt.Sent, seq), sent-1
		}
		sent += len(receipt.Sent)
		slices.Sort(receipt.Sent)
		round = slices.DeleteFunc(round, func(m sinks.Message) bool {
			_, done := slices.BinarySearch(receipt.Sent, m.Seq)
			return done
		})
		return err
	}
	size := 0
	for m, err := range messages {
		if err != nil {
			return sent, err
		}
		m.Seq = int64(len(round))
		if round, size = append(round, m), size+len(m.Value); size >= roundBytes {
			if err := c.Insist(ctx, send); err != nil {
				return sent, err
			}
			size = 0
		}
	}
	if len(round) > 0 {
		err = c.Insist(ctx, send)
	}
	return sent, errors.Join(err, refusal)
}
