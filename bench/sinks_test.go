package bench

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/config"
	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
	"situ/sinks/kafka"
	"situ/sinks/lines"
	"situ/sinks/store"
	"situ/sinks/webhook"
)

var (
	realStore   = flag.String("real", "", "for BenchmarkSinks, a store whose events it copies")
	eventCounts = flag.String("events", "500,5000", "for BenchmarkSinks, how many events it sends in each round")
)

// BenchmarkSinks takes the same events through each sink, and then times the commands that need a broker or alerts.
func BenchmarkSinks(b *testing.B) {
	if *realStore == "" {
		b.Skip("it needs -real")
	}
	settings := config.Default().Kafka
	settings.Brokers = []string{testenv.Kafka(b).Addr}
	hook := config.Webhook{Name: "hook", URL: config.Secret(bareServer(b, func() []byte { return nil }).URL)}
	// The first round makes the topics, and warms the broker.
	for i, text := range strings.Split("1000,"+*eventCounts, ",") {
		count, err := strconv.Atoi(text)
		require.NoError(b, err)
		r := newRound(b, count, settings, hook)
		rows := slices.Concat([]row{r.store(), r.lines(), r.webhook()}, r.kafka(), r.alerts())
		for _, row := range rows {
			if i > 0 {
				report(b, row)
			}
		}
	}
}

// round is a new store, with what is to go through it.
type round struct {
	*testing.B
	dir, input string
	db         *store.Store
	settings   config.Kafka
	hook       config.Webhook
	changes    []store.Change
	// messages has each change's live record, vectors and final record.
	messages [][3]kafkago.Message
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRound(b *testing.B, count int, settings config.Kafka, hook config.Webhook) *round {
	r := &round{B: b, dir: b.TempDir(), input: fmt.Sprint(count, " events"), settings: settings, hook: hook}
	r.db = must(store.Open(r.dir))
	b.Cleanup(func() { r.db.Close() })
	source := must(store.Open(*realStore))
	defer source.Close()
	var originals []store.Change
	for record, err := range source.Records(b.Context()) {
		for vectors, err := range source.Features(b.Context(), must(record, err).ID) {
			originals = append(originals, store.Change{Live: &record, Features: []events.Features{must(vectors, err)}})
		}
	}
	for i := range count {
		final, vectors := *originals[i%len(originals)].Live, originals[i%len(originals)].Features[0]
		final.Source, final.Run, final.Index = fmt.Sprint("camera", i%10), "0", i/10
		final.ID = events.ID(final.Source, final.Run, final.Index)
		vectors.ID, vectors.Source = final.ID, final.Source
		live := final
		live.Relations = nil
		change := store.Change{Live: &live, Features: []events.Features{vectors}, Final: []events.Record{final}, Publish: true}
		if i%10 == 0 {
			alert := events.Alert{ID: final.ID, Rule: "rule", Source: final.Source, Time: events.Time{Time: time.Now()}, Text: final.Text, Events: []string{final.ID}}
			change.Alerts = []store.Alert{{Alert: alert, Webhooks: []string{hook.Name}}}
		}
		key := []byte(final.Source)
		r.changes, r.messages = append(r.changes, change), append(r.messages, [3]kafkago.Message{
			{Topic: sinks.LiveTopic, Key: key, Value: must(sinks.EncodeRecord(live))},
			{Topic: sinks.FeaturesTopic, Key: key, Value: must(sinks.EncodeFeatures(vectors))},
			{Topic: sinks.EventsTopic, Key: key, Value: must(sinks.EncodeRecord(final))},
		})
	}
	return r
}

func (r *round) file() *os.File {
	file := must(os.CreateTemp(r.dir, ""))
	r.Cleanup(func() { file.Close() })
	return file
}

// situ times a command on the round's store.
func (r *round) situ(args ...string) float64 {
	return timed(func() { require.NoError(r, command(r.B, append(args, "--data", r.dir)...).Run()) })
}

func (r *round) store() row {
	file := r.file()
	return row{"the store, with its outbox", r.input, timed(func() {
		for _, change := range r.changes {
			require.NoError(r, r.db.Commit(r.Context(), change))
		}
	}), "a write and fsync of each one's messages", timed(func() {
		for _, m := range r.messages {
			must(file.Write(slices.Concat(m[0].Value, m[1].Value, m[2].Value)))
			require.NoError(r, file.Sync())
		}
	})}
}

func (r *round) lines() row {
	writer, file := lines.JSON(r.file()), r.file()
	return row{"JSON lines", r.input, timed(func() {
		for _, change := range r.changes {
			require.NoError(r, writer.Write(change.Final[0]))
		}
	}), "a write of each line", timed(func() {
		for _, m := range r.messages {
			must(file.Write(m[2].Value))
		}
	})}
}

func (r *round) webhook() row {
	count, body := len(r.changes)/10, must(sinks.EncodeAlert(r.changes[0].Alerts[0].Alert))
	sender := webhook.NewSender(r.db, zap.NewNop())
	defer sender.Close()
	return row{"a webhook, from the store", fmt.Sprint(count, " alerts"), timed(func() {
		sender.Apply([]config.Webhook{r.hook})
		for must(sender.Backlogs(r.Context()))[r.hook.Name].Alerts > 0 {
			time.Sleep(time.Duration(count) * 10 * time.Microsecond) // Flush looks too seldom for a short round.
		}
	}), "a bare POST of each", timed(func() {
		for range count {
			response, err := http.Post(string(r.hook.URL), "application/json", bytes.NewReader(body))
			require.NoError(r, err)
			response.Body.Close()
		}
	})}
}

// produce times a new producer that has the messages of some topics in memory.
func (r *round) produce(topics ...string) float64 {
	var messages []kafkago.Message
	for _, three := range r.messages {
		messages = append(messages, slices.DeleteFunc(three[:], func(m kafkago.Message) bool { return !slices.Contains(topics, m.Topic) })...)
	}
	writer := kafkago.Writer{
		Addr: kafkago.TCP(r.settings.Brokers...), Transport: &kafkago.Transport{}, Balancer: kafkago.Murmur2Balancer{}, RequiredAcks: kafkago.RequireAll,
		Compression: kafkago.Zstd, BatchSize: len(messages), BatchBytes: 900_000, BatchTimeout: time.Millisecond,
	}
	defer writer.Close()
	return timed(func() { require.NoError(r, writer.WriteMessages(r.Context(), messages...)) })
}

func (r *round) kafka() []row {
	const producer = "kafka-go's Writer, from memory"
	var relay *kafka.Relay
	draining := timed(func() {
		relay = must(kafka.Start(r.db, r.settings, zap.NewNop()))
		require.NoError(r, relay.Flush(r.Context()))
	})
	relay.Close()
	broker, cameras := "--kafka="+r.settings.Brokers[0], len(r.changes)/100
	submit, nowhere := []string{"submit", broker}, "rtsp://127.0.0.1:"+testenv.FreePorts(r, 1)[0]
	for i := range cameras {
		submit = append(submit, fmt.Sprint(nowhere, "/", i))
	}
	return []row{
		{"Kafka, from the outbox", r.input, draining, producer, r.produce(sinks.LiveTopic, sinks.FeaturesTopic, sinks.EventsTopic)},
		{"`replay`", r.input, r.situ("replay", broker), producer, r.produce(sinks.FeaturesTopic, sinks.EventsTopic)},
		r.started("`submit`", fmt.Sprint("cameras: ", cameras), submit...),
	}
}

func (r *round) alerts() []row {
	path := filepath.Join(r.dir, "situ.yaml")
	require.NoError(r, os.WriteFile(path, fmt.Appendf(nil, "webhooks: [{url: '%s'}]", string(r.hook.URL)), 0o600))
	input := fmt.Sprint(len(r.changes)/10, " alerts")
	return []row{r.started("`alerts list`", input, "alerts", "list"), r.started("`alerts test`", "one webhook", "alerts", "test", "--config", path)}
}

// started times a command that has no peer.
func (r *round) started(what, input string, args ...string) row {
	return row{what, input, r.situ(args...), "starting `situ --version`", median(3, func(int) {
		require.NoError(r, exec.Command(testenv.Root(r, "bin", "situ"), "--version").Run())
	})}
}
