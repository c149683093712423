package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/nn"
	"situ/internal/testenv"
	"situ/sinks"
)

// exampleConsumer is one of the manual's consumers, with the group that it reads as.
type exampleConsumer struct {
	topic, group string
	command      []string
}

// checkExampleConsumers runs the manual's consumers on a broker that situ has published to. It adds messages.
func checkExampleConsumers(t *testing.T, broker *testenv.Broker) {
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "situ/examples/consume").CombinedOutput()
	require.NoError(t, err, "%s", output)
	script := func(topic string) exampleConsumer {
		return exampleConsumer{topic, "example-python-" + topic,
			python(t, testenv.Root(t, "examples", "consume.py"), broker.Addr, filepath.Join(dir, topic), topic).Args}
	}
	consumers := []exampleConsumer{
		{sinks.EventsTopic, "example-go", []string{filepath.Join(dir, "consume"), broker.Addr, filepath.Join(dir, "go.db")}},
		script(sinks.EventsTopic), script(sinks.FeaturesTopic),
	}
	first := map[string][]testenv.KafkaMessage{}
	for _, c := range consumers {
		first[c.topic] = broker.Read(t, c.topic)
		c.expect(t, broker, first[c.topic])
	}

	// While they are stopped, everything comes again, and one event comes with another rev, twice.
	writer := &kafka.Writer{Addr: kafka.TCP(broker.Addr), Balancer: kafka.Murmur2Balancer{}, RequiredAcks: kafka.RequireAll, BatchTimeout: time.Millisecond}
	defer writer.Close()
	for topic, messages := range first {
		revised := messages[0]
		revised.Value = bytes.Replace(revised.Value, []byte(`"rev":"`), []byte(`"rev":"0`), 1)
		for _, m := range append(messages, revised, revised) {
			require.NoError(t, writer.WriteMessages(t.Context(), kafka.Message{Topic: topic, Key: []byte(m.Key), Value: m.Value}))
		}
	}
	for _, c := range consumers {
		c.expect(t, broker, first[c.topic][:1])
	}
}

// expect runs the consumer until it has committed its whole topic, and checks that it printed just those messages.
func (c exampleConsumer) expect(t *testing.T, broker *testenv.Broker, messages []testenv.KafkaMessage) {
	var printed bytes.Buffer
	cmd := exec.CommandContext(t.Context(), c.command[0], c.command[1:]...)
	cmd.Stdout, cmd.Stderr = &printed, t.Output()
	require.NoError(t, cmd.Start())
	total := len(broker.Read(t, c.topic))
	require.Eventually(t, func() bool { return c.committed(t.Context(), broker) == total }, 2*time.Minute, 50*time.Millisecond, c.group)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.NoError(t, cmd.Wait(), c.group)

	var want, got []string
	for _, m := range messages {
		if c.topic == sinks.EventsTopic {
			r := parse[events.Record](t, m.Value)
			want = append(want, fmt.Sprintf("%s %.1f %s: %s", r.Source, r.Start, r.State, r.Text))
			continue
		}
		f := parse[events.Features](t, m.Value)
		for i, span := range f.Spans {
			want = append(want, fmt.Sprint(f.Source, f.Model, span, nn.FromHalves(f.Vectors)[i*f.Dim:][:3]))
		}
	}
	for lines := bufio.NewScanner(&printed); lines.Scan(); {
		line := lines.Text()
		if c.topic == sinks.FeaturesTopic { // Python writes numbers its own way.
			var source, model string
			var span [2]float64
			var v [3]float32
			_, err := fmt.Sscanf(line, "%s %s %g %g [%g, %g, %g]", &source, &model, &span[0], &span[1], &v[0], &v[1], &v[2])
			require.NoError(t, err, line)
			line = fmt.Sprint(source, model, span, v)
		}
		got = append(got, line)
	}
	require.NotEmpty(t, want)
	assert.ElementsMatch(t, want, got, c.group)
}

func (c exampleConsumer) committed(ctx context.Context, broker *testenv.Broker) (count int) {
	transport := &kafka.Transport{}
	defer transport.CloseIdleConnections()
	client := kafka.Client{Addr: kafka.TCP(broker.Addr), Transport: transport}
	response, err := client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: c.group, Topics: map[string][]int{c.topic: {0, 1, 2}}})
	if err != nil {
		return 0 // The group has no coordinator yet.
	}
	for _, partition := range response.Topics[c.topic] {
		count += max(0, int(partition.CommittedOffset))
	}
	return count
}
