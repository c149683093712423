package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// manager stands where systemd would, and collects a service's notifications, a line each.
func manager(t *testing.T) (env []string, heard *transcript) {
	name := fmt.Sprint("@situ-test-", testenv.FreePorts(t, 1)[0])
	socket, err := net.ListenPacket("unixgram", name)
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	heard = &transcript{}
	go func() {
		buffer := make([]byte, 4096)
		for n, _, err := socket.ReadFrom(buffer); err == nil; n, _, err = socket.ReadFrom(buffer) {
			fmt.Fprintf(heard, "%s\n", buffer[:n])
		}
	}()
	return []string{"NOTIFY_SOCKET=" + name, "WATCHDOG_USEC=500000"}, heard
}

func TestReloadingUnderSystemd(t *testing.T) {
	t.Parallel()
	camera := testenv.NewCameras(t).Publish(t, "hall", still(t))
	sources := func(names ...string) (text string) {
		for _, name := range names {
			text += fmt.Sprintf("- {uri: %s, name: %s}\n", camera, name)
		}
		return "sources:\n" + text
	}
	s := newService(t, sources("kept", "changed", "removed"))
	env, heard := manager(t)
	s.env = env
	s.launch().ready().sees("kept", "changed", "removed")

	s.reload(sources("kept", "changed", "removed") + "dta: x")
	s.await("the refusal", func() bool { return s.metric("situ_reload_failed") == 1 })
	assert.Contains(t, s.log.String(), `did you mean \"data\"`)
	assert.Equal(t, []string{"changed", "kept", "removed"}, s.cameras())

	s.reload(sources("added", "kept", "changed, transport: udp") + "device: cpu\nprecision: f32")
	s.await("the new cameras", func() bool { return slices.Equal(s.cameras(), []string{"added", "changed", "kept"}) })
	s.sees("added", "changed", "kept")
	assert.Zero(t, s.metric("situ_reload_failed")+s.metric("situ_events_total", "removed"))
	assert.Contains(t, s.log.String(), "the other changes need a restart")

	s.reload("") // As an editor leaves it for a moment.
	s.await("the refusal", func() bool { return s.metric("situ_reload_failed") == 1 })
	assert.Len(t, s.cameras(), 3)
	s.reload("sources: []")
	s.await("no cameras", func() bool { return len(s.cameras()) == 0 })
	s.ready().stop()

	printed := s.printed()
	for name, runs := range map[string]int{"kept": 1, "added": 1, "removed": 1, "changed": 2} {
		requireCovered(t, printed[name])
		connections := map[string]bool{}
		for _, r := range printed[name] {
			if r.State != events.Gap {
				connections[r.Run] = true
			}
		}
		assert.Len(t, connections, runs, name)
	}
	assert.Len(t, gaps(printed["changed"], events.Restart), 1)
	assert.ElementsMatch(t, slices.Concat(printed["kept"], printed["added"], printed["removed"], printed["changed"]), s.stored())

	s.await("the last notification", func() bool { return strings.Contains(heard.String(), "STOPPING=1") })
	phases := regexp.MustCompile(`(?m)^(EXTEND_TIMEOUT_USEC|READY|RELOADING|STOPPING)=`).FindAllString(heard.String(), -1)
	assert.Equal(t, "EXTEND_TIMEOUT_USEC=READY="+strings.Repeat("RELOADING=READY=", 4)+"STOPPING=", strings.Join(slices.Compact(phases), ""))
	assert.Contains(t, heard.String(), "STATUS=running; cameras: 3")
}

// The reader of standard output takes nothing, so the pipeline stops.
func TestAStuckPipelineStopsTheWatchdogAndStillEnds(t *testing.T) {
	t.Parallel()
	env, heard := manager(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	defer writer.Close()
	size, err := unix.FcntlInt(writer.Fd(), unix.F_SETPIPE_SZ, 4096)
	require.NoError(t, err)
	_, err = writer.Write(make([]byte, size))
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(t.TempDir(), "journal"))
	require.NoError(t, err)
	info, err := log.Stat()
	require.NoError(t, err)
	stat := info.Sys().(*syscall.Stat_t)

	s := newService(t, "")
	s.process = command(t, "--http", s.http, long(t))
	s.Env, s.Stdout, s.Stderr = append(append(s.Env, env...), fmt.Sprintf("JOURNAL_STREAM=%d:%d", stat.Dev, stat.Ino)), writer, log
	require.NoError(t, s.Start())
	// The third event lets the first be printed. Until then, only a slow machine can stall.
	s.await("two events", func() bool { return s.metric("situ_events_total") == 2 })
	s.await("the stall", func() bool { status, _ := s.health("/healthz"); return status == http.StatusServiceUnavailable })
	s.await("the status line", func() bool { return strings.Contains(heard.String(), "the pipeline is stuck") })
	pings := strings.Count(heard.String(), "WATCHDOG=1")
	assert.Greater(t, pings, 20, "four a second until then")
	require.Error(t, s.signal(syscall.SIGTERM).Wait())
	assert.Equal(t, pings, strings.Count(heard.String(), "WATCHDOG=1"))
	assert.Regexp(t, "(?m)^<3>situ: could not stop in order", string(contents(t, log.Name())))
}

func TestTheUnitIsValidAndHardened(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	unit := testenv.Root(t, "systemd", "situ.service")
	complaints, err := exec.Command("systemd-analyze", "verify", unit).CombinedOutput()
	require.NoError(t, err, "%s", complaints)
	assert.NotContains(t, string(complaints), "situ.service")
	report, err := exec.Command("systemd-analyze", "security", "--offline=true", unit).Output()
	require.NoError(t, err)
	exposure, err := strconv.ParseFloat(regexp.MustCompile(`situ.service: ([\d.]+)`).FindStringSubmatch(string(report))[1], 64)
	require.NoError(t, err)
	assert.LessOrEqual(t, exposure, 3.0)
}

func TestAWatchedFoldersFilesAreReadWholeAndOnce(t *testing.T) {
	t.Parallel()
	folder, video := t.TempDir(), contents(t, slides(t, "a.ts", "-t 6"))
	place := func(name string, content []byte) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	s := newService(t, fmt.Sprintf("sources: [{name: in, uri: %s, watch: true, settle: 200ms}]", folder))
	has := func(name string) { s.await(name, func() bool { return len(s.printed()[name]) == 3 }) }
	s.launch().ready()

	// Its writer pauses for longer than it takes another file to settle and be read.
	slow, err := os.Create(filepath.Join(folder, "slow.ts"))
	require.NoError(t, err)
	_, err = slow.Write(video[:len(video)/2])
	require.NoError(t, err)
	place("day/one.ts", video)
	place("notes.mp4", []byte("no video"))
	place("upload.ts.part", video)
	has("in/day/one.ts")
	_, err = slow.Write(video[len(video)/2:])
	require.NoError(t, err)
	require.NoError(t, slow.Close())
	has("in/slow.ts")
	assert.EqualValues(t, 1, s.metric("situ_files_failed_total", "in"))
	s.stop()

	require.NoError(t, os.Rename(filepath.Join(folder, "slow.ts"), filepath.Join(folder, "renamed.ts")))
	require.NoError(t, os.Chtimes(filepath.Join(folder, "day/one.ts"), time.Time{}, time.Now()))
	require.NoError(t, os.Rename(filepath.Join(folder, "day/one.ts"), filepath.Join(folder, "day/1.ts")))
	place("two.ts", video)
	s.launch()
	has("in/two.ts")
	s.stop()
	printed := s.printed()
	assert.Len(t, slices.Concat(printed["in/day/one.ts"], printed["in/slow.ts"], printed["in/two.ts"]), 9)
	assert.Len(t, printed, 3)
	assert.Equal(t, 1, strings.Count(s.log.String(), "notes.mp4: is not a video"))
}

func TestANamedFileResumesAndIsPrintedWhole(t *testing.T) {
	t.Parallel()
	path := filepath.Join(archive(t, busy, 1, 3), "0.mp4")
	whole, data := run(t, path).exits(0).records, t.TempDir()
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		p := command(t, "--data", data, path).start()
		for range 1 + 5*i {
			require.True(t, p.next())
		}
		require.NotZero(t, p.signal(signal).finish().status)
	}
	p := run(t, "--data", data, "--log-level", "info", path)
	assert.Equal(t, whole, p.records)
	assert.Contains(t, p.stderr.String(), "resuming")
}

func TestReplayRetentionAndTheDoctor(t *testing.T) {
	t.Parallel()
	broker, path := testenv.Kafka(t), slides(t, "a.mp4", "-t 8")
	first := run(t, "--start-time", "2020-01-02T09:00:00Z", path).exits(0)
	status, output := situ(t, "replay", "--data", first.data, "--kafka", broker.Addr, "--from", "2020-01-02T09:00:02Z", "--to", "2020-01-02T10:00:06+01:00")
	require.Equal(t, []any{0, "Sent 4 messages.\n"}, []any{status, output})
	assert.Equal(t, first.records[1:3], firstCopies(t, broker, sinks.EventsTopic)["a.mp4"])
	assert.Equal(t, "replay", broker.Read(t, sinks.FeaturesTopic)[1].Headers[0].Key)
	status, output = situ(t, "replay", "--data", first.data, "--kafka", broker.Addr, "--source", "hall")
	assert.Equal(t, []any{failed, true}, []any{status, strings.Contains(output, "has no such events")})

	next := command(t, "--data", first.data, "--config", write(t, "situ.yaml", []byte("retention: {max_age: 1ms}")), slides(t, "b.mp4", "-t 1"))
	next.data = first.data
	assert.NotContains(t, (&process{records: next.start().finish().exits(0).stored()}).bySource(), "a.mp4")

	server := testenv.NewCameras(t)
	status, output = situ(t, "doctor", "--kafka", broker.Addr, path, "missing.mp4", "rtsp://admin:QZ7@"+server.RTSP+"/locked")
	assert.Equal(t, failed, status)
	for _, line := range []string{
		"ok    models", "ok    kafka: situ.alerts has 3 partitions, situ.events has 3 partitions", "a.mp4: gives pictures of 360x270", "FAIL  missing.mp4: no such file",
		"to mend: correct the source's username and password", "2 of 7 checks failed",
	} {
		assert.Contains(t, output, line)
	}
	assert.NotContains(t, output, "QZ7")
}
