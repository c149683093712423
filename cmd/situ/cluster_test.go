package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// situ runs any command to its end, and returns its status and all that it wrote.
func situ(t *testing.T, args ...string) (status int, output string) {
	p := command(t)
	p.Args = slices.Concat(p.Args[:1], args[:1], p.Args[2:], args[1:])
	text, _ := p.CombinedOutput()
	return p.ProcessState.ExitCode(), string(text)
}

func (s *service) cameras() (names []string) {
	_, h := s.health("/healthz")
	for _, camera := range h.Cameras {
		names = append(names, camera.Name)
	}
	return names
}

// SITU_TEST_OUTAGE is how many seconds the broker is away.
func TestAClusterOutlivesAWorkerAndItsBroker(t *testing.T) {
	t.Parallel()
	broker, server := testenv.Kafka(t), testenv.NewCameras(t)
	camera, folder := server.Publish(t, "locked", still(t)), archive(t, slides, 3, 1)
	want := run(t, folder).exits(0).bySource()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "notes.mp4"), []byte("no video"), 0o600))
	submit := func(args ...string) string {
		status, output := situ(t, append([]string{"submit", "--kafka", broker.Addr}, args...)...)
		require.Zero(t, status, output)
		return output
	}

	// The workers come before the topics.
	var workers []*service
	for range 3 {
		w := newService(t, "cluster: {worker: true, logins: [{hosts: '127.0.0.*', username: admin, password: {env: CAMERAS}}]}", "--kafka", broker.Addr)
		w.env = []string{"CAMERAS=" + testenv.CameraPassword}
		workers = append(workers, w.launch())
	}
	for _, w := range workers {
		w.await("all to join", func() bool { return strings.Contains(w.log.String(), `"partitions": 32}`) })
	}
	names := []string{"a", "b", "c"}
	for _, name := range names {
		submit("--name", name, camera)
	}
	homes := map[*service][]string{}
	for _, w := range workers {
		w.await("a camera each", func() bool { homes[w] = w.cameras(); return len(homes[w]) == 1 })
		w.sees(homes[w]...)
	}

	submit(folder)
	submit("--name", "a", camera) // It has not changed, so it is left alone.
	var dead *service
	workers[0].await("a file to begin", func() bool {
		i := slices.IndexFunc(workers, func(w *service) bool { return w.metric("situ_events_total", "files") > 0 })
		dead = workers[max(i, 0)]
		return i >= 0
	})
	dead.kill()
	killed, orphan := time.Now(), homes[dead][0]
	workers = slices.DeleteFunc(workers, func(w *service) bool { return w == dead })
	var heir *service
	workers[0].await("the camera to move", func() bool {
		i := slices.IndexFunc(workers, func(w *service) bool { return w.metric("situ_events_total", orphan) > 0 })
		heir = workers[max(i, 0)]
		return i >= 0
	})
	t.Logf("the camera's first event came %v after the kill", time.Since(killed).Round(100*time.Millisecond))
	homes[heir] = append(homes[heir], orphan)
	heir.await("the files", func() bool { time.Sleep(time.Second); return !strings.Contains(submit("--list"), "waiting") })
	assert.Regexp(t, `(?m)^failed +notes.mp4 .* is not a video`, submit("--list"))

	broker.Kill()
	away := time.Now()
	time.Sleep(time.Duration(setting("SITU_TEST_OUTAGE", 12)) * time.Second)
	assert.Positive(t, heir.metric("situ_outbox_messages", orphan))
	joins := strings.Count(heir.log.String(), "joined the cluster")
	broker.Start()
	heir.await("the group", func() bool { return strings.Count(heir.log.String(), "joined the cluster") > joins })
	time.Sleep(13 * time.Second) // Long enough for a worker to begin what it has wrongly been given.
	for _, w := range workers {
		assert.ElementsMatch(t, homes[w], w.cameras())
	}
	submit("--remove", orphan)
	heir.await("the removal", func() bool { return !slices.Contains(heir.cameras(), orphan) })
	stopped := time.Now()
	for _, w := range workers {
		w.signal(syscall.SIGTERM)
	}
	for _, w := range workers {
		require.NoError(t, w.Wait())
	}

	final := firstCopies(t, broker, sinks.EventsTopic)
	for name, records := range want {
		assert.Equal(t, records, final[name], name)
	}
	assert.Len(t, final, len(want)+len(names), slices.Collect(maps.Keys(final)))
	live := firstCopies(t, broker, sinks.LiveTopic)
	for _, name := range names {
		requireCovered(t, live[name])
		for _, r := range live[name] {
			// A machine that is busy with other tests may shed.
			if r.State == events.Gap && r.Reason != events.Shed && r.Index > 1 && r.Time.Before(stopped) {
				assert.True(t, name == orphan && r.Time.Before(away), fmt.Sprint(r))
			}
		}
		assert.Equal(t, name == orphan, len(gaps(live[name], events.Restart)) > 0, name)
	}
	var jobs [][]byte
	for _, m := range broker.Read(t, "situ.cameras") {
		jobs = append(jobs, m.Value)
	}
	heir.requireNoSecret(testenv.PasswordMark, jobs...)
}

func TestBadSubmissions(t *testing.T) {
	for complaint, args := range map[string][]string{
		"cannot carry a secret":   {"--kafka", "127.0.0.1:1", "rtsp://admin:QZ7@127.0.0.1/hall"},
		"a.mp4: no such file":     {"--kafka", "127.0.0.1:1", "a.mp4", testenv.Sample(t)},
		"name a broker":           {testenv.Sample(t)},
		"or an absolute path":     {"--kafka", "127.0.0.1:1", "-"},
		"connection refused":      {"--kafka", "127.0.0.1:1", "--flush-timeout", "300ms", testenv.Sample(t)},
		"--name takes one source": {"--name", "x", "a.mp4", "b.mp4"},
	} {
		status, output := situ(t, append([]string{"submit"}, args...)...)
		assert.NotZero(t, status)
		assert.Contains(t, output, complaint)
		assert.NotContains(t, output, "QZ7")
	}
}
