package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// hook is a webhook's server, whose URL is a secret.
type hook struct {
	url    string
	away   atomic.Bool
	bodies transcript
}

func newHook(t *testing.T) *hook {
	h := &hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); h.away.Load() {
			w.WriteHeader(http.StatusBadGateway)
		} else if r.Method == http.MethodPost {
			fmt.Fprintf(&h.bodies, "%s\n", body)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/" + password
	return h
}

func (h *hook) alerts(t *testing.T) []events.Alert { return parseAlerts(t, []byte(h.bodies.String())) }

func parseAlerts(t *testing.T, text []byte) (all []events.Alert) {
	for line := range bytes.Lines(text) {
		testenv.Validate(t, sinks.AlertsTopic, line)
		all = append(all, parse[events.Alert](t, line))
	}
	return all
}

// beside runs another of situ's commands on a store, and returns its output and its status.
func beside(t *testing.T, data string, args ...string) (stdout []byte, stderr string, status int) {
	p := command(t)
	p.Args, p.Stderr = append(append(p.Args[:1], args...), "--data", data), &p.stderr
	stdout, _ = p.Output()
	return stdout, p.stderr.String(), p.ProcessState.ExitCode()
}

// printedAlerts runs situ alerts try, or list.
func printedAlerts(t *testing.T, data string, args ...string) []events.Alert {
	stdout, stderr, status := beside(t, data, append([]string{"alerts"}, args...)...)
	require.Zero(t, status, stderr)
	return parseAlerts(t, stdout)
}

func TestAFilesAlertReachesEachDestinationOnce(t *testing.T) {
	t.Parallel()
	video, well, ill := slides(t, "a.mp4", "-t 4"), newHook(t), newHook(t)
	settings := write(t, "situ.yaml", fmt.Appendf(nil, `
alerts: {name: someone, source: a.mp4, when: people >= 0, then: people >= 0}
webhooks: [{name: well, url: %q}, {name: ill, url: %q, headers: {X-Key: %s}}]`, well.url, ill.url, password))
	args := []string{"--config", settings, "--start-time", "2027-01-02T09:00:00Z", video}
	run(t, "--config", settings, clip(t, "b.mp4", "-t 1")).exits(badUsage, `unknown source "a.mp4"; did you mean "b.mp4"`)

	ill.away.Store(true)
	first := run(t, append(args, "--flush-timeout", "2s")...).exits(failed, "webhook ill: it answered 502 Bad Gateway; alerts kept in the store for the next run: 1")
	want := well.alerts(t)
	require.Len(t, want, 1)
	assert.Equal(t, []string{first.records[0].ID, first.records[1].ID}, want[0].Events)
	assert.Equal(t, "2027-01-02T09:00:04Z", want[0].Time.Format(time.RFC3339))
	assert.Equal(t, want, printedAlerts(t, first.data, "try", "--config", settings))
	assert.Equal(t, want, printedAlerts(t, first.data, "list", "--rule", "someone"))
	assert.Empty(t, printedAlerts(t, first.data, "list", "--to", "2027-01-02T09:00:04Z"))

	ill.away.Store(false)
	broker := testenv.Kafka(t)
	for range 2 {
		run(t, append(args, "--data", first.data, "--kafka", broker.Addr)...).exits(0)
	}
	assert.Equal(t, want, well.alerts(t))
	assert.Equal(t, want, ill.alerts(t))
	messages := broker.Read(t, sinks.AlertsTopic)
	require.Len(t, messages, 1)
	assert.Equal(t, "a.mp4", messages[0].Key)
	assert.Equal(t, want, parseAlerts(t, messages[0].Value))

	ill.away.Store(true)
	_, stderr, status := beside(t, first.data, "alerts", "test", "--config", settings)
	assert.Equal(t, failed, status)
	assert.Equal(t, "well took the test alert.\nsitu: webhook ill: it answered 502 Bad Gateway\n", stderr)
	assert.Equal(t, "test", well.alerts(t)[1].Rule)
}

func TestADeadCameraGivesOneAlertThroughACrashAndAReload(t *testing.T) {
	t.Parallel()
	h := newHook(t)
	h.away.Store(true)
	settings := fmt.Sprintf(`sources: [{name: hall, uri: "rtsp://127.0.0.1:%s/hall"}]
webhooks: %s
alerts:
- {name: down, when: down, for: 8s}
`, testenv.FreePorts(t, 1)[0], h.url)
	s := newService(t, settings).launch().ready()
	s.await("the webhook's failure", func() bool { return s.metric("situ_webhook_failing", "default") == 1 })
	assert.EqualValues(t, 1, s.metric("situ_alerts_total", "down"))
	assert.Contains(t, s.log.String(), "ALERT down: no video for 8 s (hall, ")
	_, health := s.health("/healthz")
	assert.Contains(t, health.Problems, "webhook default: it answered 502 Bad Gateway")
	s.kill()

	h.away.Store(false)
	s.launch().ready().reload(settings + "- {name: unknown, when: verb == \"falls\"}")
	s.await("the refusal", func() bool { return s.metric("situ_reload_failed") == 1 })
	s.reload(settings + "- {name: added, when: down}\n- {name: early, source: yard, when: down}")
	s.await("both alerts", func() bool { return len(h.alerts(t)) >= 2 })
	_, health = s.health("/healthz")
	assert.Contains(t, strings.Join(health.Problems, "\n"), `alert "early": unknown source "yard"`)
	s.stop()

	got := h.alerts(t)
	require.Len(t, got, 2)
	assert.Equal(t, "down added", got[0].Rule+" "+got[1].Rule)
	assert.Less(t, got[0].Offset, 40.0, "gaps come each minute, unless a rule waits")
	assert.Equal(t, got[:1], printedAlerts(t, s.data, "try", "--config", s.config, "--rule", "down"))
	s.requireNoSecret(password)
	s.requireNoSecret(strings.Split(h.url, "/")[2])
}

// fallRule is "falls, then lies" for so long.
func fallRule(t *testing.T, length string) string {
	return write(t, "situ.yaml", []byte(`alerts: {name: fall, when: verb == "fall", then: {when: verb == "lie", for: `+length+`}}`))
}

// Each clip's last frame is held. In the last, someone lies down on purpose.
func TestTenSecondsOnTheFloorGiveOneAlertThroughACrash(t *testing.T) {
	dir, falls := t.TempDir(), map[string]float64{"gmdcsa24_s3_fall_16.mp4": 3.1, "le2i_home_075.mp4": 6, "urfd_fall_02.mp4": 2.9, "urfd_adl_10.mp4": 0}
	for name := range falls {
		testenv.FFmpeg(t, "-i", testenv.Data(t, "truth", name), "-an", "-preset", "ultrafast",
			"-vf", "scale=-2:'min(480,ih)',tpad=stop_mode=clone:stop_duration=14", filepath.Join(dir, name))
	}
	args := []string{"--config", fallRule(t, "10s"), dir}
	crashed := command(t, args...).start()
	for fallen := false; !fallen && crashed.next(); {
		fallen = strings.Contains(crashed.records[len(crashed.records)-1].Text, "falls")
	}
	crashed.signal(syscall.SIGKILL).finish()
	run(t, append(args, "--data", crashed.data)...).exits(0)

	got := printedAlerts(t, crashed.data, "list")
	assert.Len(t, got, 3)
	for _, a := range got {
		require.NotZero(t, falls[a.Source], a.Source)
		assert.InDelta(t, falls[a.Source]+11, a.Offset, 2.5, a.Source)
		delete(falls, a.Source)
	}
}
