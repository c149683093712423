package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/daemon/monitor"
	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// patience is how long a test waits for what should come much sooner, on a machine that has other work.
const patience = 3 * time.Minute

// setting lets a longer run of a test be asked for in the environment.
func setting(name string, usual int) int {
	if value, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return value
	}
	return usual
}

// transcript is output that may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// service is situ run as a daemon, which may be started many times.
type service struct {
	*process
	args, env    []string
	data, config string
	http         string
	out, log     transcript
}

func newService(t *testing.T, settings string, args ...string) *service {
	s := &service{args: args, data: t.TempDir(), config: write(t, "situ.yaml", []byte(settings)), http: "127.0.0.1:" + testenv.FreePorts(t, 1)[0]}
	s.process = &process{t: t}
	t.Cleanup(func() {
		if s.Cmd != nil && s.ProcessState == nil {
			s.kill()
		}
		if t.Failed() {
			t.Log(s.log.String())
		}
	})
	return s
}

func (s *service) launch() *service {
	s.process = command(s.t, append([]string{"--log-level", "info", "--data", s.data, "--config", s.config, "--http", s.http}, s.args...)...)
	s.process.data = s.data
	s.Env, s.Stdout, s.Stderr = append(s.Env, s.env...), &s.out, &s.log
	require.NoError(s.t, s.Start())
	return s
}

func (s *service) kill() {
	_ = s.Process.Kill()
	_ = s.Wait()
}

// stop needs a clean end. situ gives itself 9 s for that, and then fails.
func (s *service) stop() {
	s.signal(syscall.SIGTERM)
	require.NoError(s.t, s.Wait())
}

func (s *service) reload(settings string) {
	require.NoError(s.t, os.WriteFile(s.config, []byte(settings), 0o600))
	s.signal(syscall.SIGHUP)
}

func (s *service) await(what string, condition func() bool) {
	s.t.Helper()
	const pause = 100 * time.Millisecond
	for waited := time.Duration(0); !condition(); waited += pause {
		require.Less(s.t, waited, patience, "waited in vain for: %s", what)
		time.Sleep(pause)
	}
}

// printed returns each source's records, from every start.
func (s *service) printed() map[string][]events.Record {
	p := process{}
	for line := range bytes.Lines([]byte(s.out.String())) {
		if bytes.HasSuffix(line, []byte("\n")) {
			p.records = append(p.records, parse[events.Record](s.t, line))
		}
	}
	return p.bySource()
}

// sees waits until each camera has printed an event from after this call.
func (s *service) sees(cameras ...string) {
	s.t.Helper()
	now := time.Now()
	for _, name := range cameras {
		s.await("an event of "+name, func() bool {
			return slices.ContainsFunc(s.printed()[name], func(r events.Record) bool { return r.State != events.Gap && r.Time.After(now) })
		})
	}
}

func get(url string) (status int, body []byte) {
	response, err := http.Get(url)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	body, _ = io.ReadAll(response.Body)
	return response.StatusCode, body
}

func (s *service) health(path string) (status int, h monitor.Health) {
	status, body := get("http://" + s.http + path)
	_ = json.Unmarshal(body, &h)
	return status, h
}

func (s *service) ready() *service {
	s.await("readiness", func() bool { status, _ := s.health("/readyz"); return status == http.StatusOK })
	return s
}

// metric sums the counters or gauges of a name that have each of some label values.
func (s *service) metric(name string, labels ...string) (sum float64) {
	_, body := get("http://" + s.http + "/metrics")
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	require.NoError(s.t, err)
	for _, m := range families[name].GetMetric() {
		matches := 0
		for _, label := range m.GetLabel() {
			if slices.Contains(labels, label.GetValue()) {
				matches++
			}
		}
		if matches == len(labels) {
			sum += m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetSummary().GetSampleCount()+m.GetHistogram().GetSampleCount())
		}
	}
	return sum
}

// frozen is a filter that holds the first picture.
const frozen = narrow + ",loop=-1:1"

// still is a camera's footage in which nothing moves, so that many cameras are little work.
func still(t *testing.T) string {
	return clip(t, "still.mp4", "-t 10 -vf "+frozen+" -bf 0 -g 25")
}

// firstCopies returns each source's records in a topic, less the duplicates, which must not differ.
func firstCopies(t *testing.T, broker *testenv.Broker, topic string) map[string][]events.Record {
	p, seen := process{}, map[string]string{}
	for _, m := range broker.Read(t, topic) {
		r := parse[events.Record](t, m.Value)
		if first, duplicate := seen[r.ID]; duplicate {
			require.Equal(t, first, string(m.Value))
		} else {
			testenv.Validate(t, topic, m.Value)
			p.records, seen[r.ID] = append(p.records, r), string(m.Value)
		}
	}
	return p.bySource()
}

func until(r events.Record) time.Time {
	return r.Time.Add(time.Duration((r.End - r.Start) * float64(time.Second)))
}

// requireCovered checks that records leave no second uncovered, and that each run's are whole and in order.
func requireCovered(t *testing.T, records []events.Record) {
	t.Helper()
	require.NotEmpty(t, records)
	last := map[string]events.Record{}
	for _, r := range records {
		before, continues := last[r.Run]
		if !continues {
			before.Index = -1
		}
		require.Equal(t, []any{before.Index + 1, before.End}, []any{r.Index, r.Start}, r.ID)
		require.Greater(t, r.End, r.Start, r.ID)
		last[r.Run] = r
	}
	sorted := slices.SortedFunc(slices.Values(records), func(a, b events.Record) int { return a.Time.Compare(b.Time.Time) })
	reached, slack := sorted[0].Time.Time, time.Second
	for _, r := range sorted {
		require.Less(t, r.Time.Sub(reached), slack, "nothing covers the time before %s", r.ID)
		reached, slack = slices.MaxFunc([]time.Time{reached, until(r)}, time.Time.Compare), time.Second
		if r.Reason == events.Shed { // Its length is the stream's, which an overloaded machine receives unevenly.
			slack = 3 * time.Second
		}
	}
}

func gaps(records []events.Record, reason events.Reason) []events.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r events.Record) bool { return r.Reason != reason })
}

// requireNoSecret searches a daemon's every output.
func (s *service) requireNoSecret(secret string, more ...[]byte) {
	files, err := filepath.Glob(filepath.Join(s.data, "*"))
	require.NoError(s.t, err)
	for _, file := range files {
		more = append(more, contents(s.t, file))
	}
	for _, output := range append(more, []byte(s.out.String()), []byte(s.log.String())) {
		assert.False(s.t, bytes.Contains(output, []byte(secret)), "%.300s", output[max(0, bytes.Index(output, []byte(secret))-150):])
	}
}

var recordTopics = []string{sinks.EventsTopic, sinks.LiveTopic, sinks.FeaturesTopic}
