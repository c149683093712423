package testenv

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
)

// Broker is a real Apache Kafka broker on loopback. New topics get three partitions.
type Broker struct {
	// Addr is its HOST:PORT.
	Addr string
	port string
	*Server
}

// KafkaMessage is what Apache's console consumer printed for one message.
type KafkaMessage struct {
	Time      time.Time
	Partition int
	Key       string
	Value     []byte
	Headers   []kafka.Header
}

// Kafka starts an empty broker and waits for it. A start takes seconds, so share one among subtests.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	return KafkaWith(t, func(string) string { return "" })
}

// KafkaWith is Kafka with more lines of server.properties, given the value of the usual listeners.
func KafkaWith(t testing.TB, properties func(listeners string) string) *Broker {
	t.Helper()
	ports, dir := FreePorts(t, 2), t.TempDir()
	b := &Broker{Addr: "127.0.0.1:" + ports[0], port: ports[0]}
	more := properties("PLAINTEXT://" + b.Addr + ",CONTROLLER://127.0.0.1:" + ports[1])
	require.NoError(t, os.WriteFile(filepath.Join(dir, "more.properties"), []byte(more), 0o600))
	b.Server = Serve(t, func() bool { return b.ready(t.Context()) }, Root(t, "toolchain", "kafka"), "broker", b.port, dir, ports[1])
	return b
}

// Read is Consume by kafka-go, which is quicker and gives headers. A topic that does not exist is empty.
func (b *Broker) Read(t require.TestingT, topic string) (messages []KafkaMessage) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	partitions, err := kafka.LookupPartitions(ctx, "tcp", b.Addr, topic)
	if errors.Is(err, kafka.UnknownTopicOrPartition) {
		return nil
	}
	require.NoError(t, err, topic)
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := kafka.Client{Addr: kafka.TCP(b.Addr), Transport: transport}
	for _, partition := range partitions {
		for offset, end := int64(0), int64(1); offset < end; {
			response, err := client.Fetch(ctx, &kafka.FetchRequest{Topic: topic, Partition: partition.ID, Offset: offset, MaxBytes: 8 << 20})
			if require.NoError(t, err); response.Error != nil { // It has no leader yet.
				time.Sleep(50 * time.Millisecond)
				continue
			}
			end = response.HighWatermark
			for r, err := response.Records.ReadRecord(); err == nil; r, err = response.Records.ReadRecord() {
				key, _ := kafka.ReadAll(r.Key)
				value, _ := kafka.ReadAll(r.Value)
				messages, offset = append(messages, KafkaMessage{r.Time, partition.ID, string(key), value, slices.Clone(r.Headers)}), r.Offset+1
			}
		}
	}
	return messages
}

func (b *Broker) ready(ctx context.Context) bool {
	conn, err := kafka.DialContext(ctx, "tcp", b.Addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	brokers, err := conn.Brokers()
	return err == nil && len(brokers) > 0
}

// Consume reads all that a topic holds now with Apache's console consumer. Each partition is in order.
func (b *Broker) Consume(t testing.TB, topic string) []KafkaMessage {
	t.Helper()
	count := b.count(t, topic)
	if count == 0 {
		return nil
	}
	args := []string{"consume", b.port, topic, "--max-messages", strconv.Itoa(count), "--timeout-ms", "60000"}
	for _, field := range []string{"timestamp", "partition", "key"} {
		args = append(args, "--formatter-property", "print."+field+"=true")
	}
	var messages []KafkaMessage
	for line := range strings.Lines(runKafka(t, "", args...)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4)
		require.Len(t, fields, 4, line)
		milliseconds, err := strconv.ParseInt(strings.TrimPrefix(fields[0], "CreateTime:"), 10, 64)
		require.NoError(t, err)
		partition, err := strconv.Atoi(strings.TrimPrefix(fields[1], "Partition:"))
		require.NoError(t, err)
		messages = append(messages, KafkaMessage{time.UnixMilli(milliseconds), partition, fields[2], []byte(fields[3]), nil})
	}
	require.Len(t, messages, count)
	return messages
}

// Produce sends lines of KEY, tab, VALUE with Apache's console producer.
func (b *Broker) Produce(t testing.TB, topic, lines string) {
	t.Helper()
	runKafka(t, lines, "tool", "ConsoleProducer", "--bootstrap-server", b.Addr, "--topic", topic,
		"--reader-property", "parse.key=true")
}

// count sums a topic's end offsets, so that the consumer need not wait to learn that there is no more.
func (b *Broker) count(t testing.TB, topic string) (count int) {
	t.Helper()
	partitions, err := kafka.LookupPartitions(t.Context(), "tcp", b.Addr, topic)
	require.NoError(t, err, topic)
	for _, partition := range partitions {
		conn, err := kafka.DialPartition(t.Context(), "tcp", b.Addr, partition)
		require.NoError(t, err)
		defer conn.Close()
		// A new partition is listed a moment before it has a leader.
		var end int64
		require.Eventually(t, func() bool {
			end, err = conn.ReadLastOffset()
			return err == nil
		}, time.Minute, 5*time.Millisecond)
		count += int(end)
	}
	return count
}

func runKafka(t testing.TB, input string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := tied(t.Context(), Root(t, "toolchain", "kafka"), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	require.NoError(t, runTied(cmd), "%s", &stderr)
	return stdout.String()
}
