package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/daemon/monitor"
	"situ/events"
	"situ/internal/testenv"
)

// freezer forwards TCP. freeze makes its present connections stop, and stay open.
func freezer(t *testing.T, to string) (address string, freeze func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	var era atomic.Int64
	forward := func(to, from net.Conn, began int64) {
		defer to.Close()
		for n := int64(1); n > 0; {
			if era.Load() != began {
				<-t.Context().Done()
				return
			}
			buffer := make([]byte, 4096)
			read, _ := from.Read(buffer)
			written, _ := to.Write(buffer[:read])
			n = int64(written)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", to)
			if err != nil {
				client.Close()
				continue
			}
			go forward(client, server, era.Load())
			go forward(server, client, era.Load())
		}
	}()
	return listener.Addr().String(), func() { era.Add(1) }
}

func mjpegCamera(t *testing.T) string {
	picture := testenv.FFmpeg(t, "-i", testenv.Sample(t), "-frames:v", "1", "-vf", narrow, "-f", "mjpeg", "-")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace;boundary=frame")
		for ; r.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", len(picture), picture)
			w.(http.Flusher).Flush()
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/video"
}

// prometheus scrapes a daemon with the shipped rules, and returns the address of its API.
func prometheus(t *testing.T, target string) string {
	address := "127.0.0.1:" + testenv.FreePorts(t, 1)[0]
	settings := write(t, "prometheus.yml", fmt.Appendf(nil, `{global: {scrape_interval: 1s, evaluation_interval: 1s}, rule_files: [%q],
  scrape_configs: [{job_name: situ, static_configs: [{targets: [%q]}]}]}`, testenv.Root(t, "systemd", "prometheus-rules.yaml"), target))
	testenv.Serve(t, testenv.Listens(address), testenv.Root(t, ".toolchain", "servers", "bin", "prometheus"),
		"--config.file", settings, "--web.listen-address", address)
	return "http://" + address + "/api/v1/"
}

// SITU_TEST_AWAY is how many seconds the cameras' server is away.
func TestCamerasOfEveryKindOutliveTheirFaults(t *testing.T) {
	t.Parallel()
	server, clip, broker := testenv.NewCameras(t), still(t), testenv.Kafka(t)
	hall, locked := server.Publish(t, "hall", clip), server.Publish(t, "locked", clip)
	proxy, freeze := freezer(t, server.RTSP)
	ports := testenv.FreePorts(t, 3)
	testenv.Stream(t, clip, "-f", "mpegts", "udp://127.0.0.1:"+ports[0]+"?pkt_size=1316")
	login := fmt.Sprintf("username: admin, password: {file: %s}", write(t, "password", []byte(testenv.CameraPassword+"\r\n")))
	served := map[string]string{
		"tcp": locked + ", " + login, "udp": hall + ", transport: udp", "frozen": "rtsp://" + proxy + "/hall",
		"rtmp": "rtmp://" + server.RTMP + "/hall", "hls": "http://" + server.HLS + "/hall/index.m3u8",
	}
	others := map[string]string{"mjpeg": mjpegCamera(t), "ts": "udp://127.0.0.1:" + ports[0]}
	broken := map[string]string{
		"dead": "rtsp://127.0.0.1:" + ports[1] + "/hall, " + login, "silent": "udp://127.0.0.1:" + ports[2],
		"denied": strings.Replace(locked, "//", "//admin:"+testenv.PasswordMark+"wrong@", 1),
	}
	settings := "sources:\n"
	for _, group := range []map[string]string{served, others, broken} {
		for name, rest := range group {
			settings += fmt.Sprintf("- {name: %s, uri: %s}\n", name, rest)
		}
	}
	working := slices.AppendSeq(slices.Collect(maps.Keys(served)), maps.Keys(others))
	began := time.Now()
	s := newService(t, settings, "--log-level", "debug", "--kafka", broker.Addr).launch().ready()
	api := prometheus(t, s.http)
	s.sees(working...)

	status, health := s.health("/healthz")
	assert.Equal(t, []any{http.StatusOK, "degraded"}, []any{status, health.Status})
	assert.Contains(t, health.Cameras, monitor.CameraHealth{Name: "dead", State: monitor.Offline, Error: "connection refused"})
	assert.Equal(t, []float64{1, 0}, []float64{s.metric("situ_camera_up", "mjpeg"), s.metric("situ_camera_up", "dead")})
	assert.Positive(t, s.metric("situ_reconnects_total", "dead"))
	assert.Positive(t, s.metric("situ_lag_seconds", "mjpeg"))
	for _, stage := range []string{"decode", "wait", "features", "events", "store"} {
		assert.Positive(t, s.metric("situ_stage_seconds", "mjpeg", stage), stage)
	}
	s.await("an alert", func() bool {
		_, body := get(api + "alerts")
		return strings.Contains(string(body), "Camera dead sends no")
	})
	_, rules := get(api + "rules")
	assert.NotContains(t, string(rules), `"health":"err"`)

	freeze()
	s.await("the stall to be noticed", func() bool { return len(gaps(s.printed()["frozen"], events.Offline)) > 0 })
	s.sees("frozen")

	server.Kill()
	left := time.Now()
	time.Sleep(time.Duration(setting("SITU_TEST_AWAY", 3)) * time.Second)
	server.Start()
	back := time.Now()
	s.sees(working...)

	_, metrics := get("http://" + s.http + "/metrics")
	_, report := get("http://" + s.http + "/healthz")
	s.stop()
	outputs := [][]byte{metrics, report}
	for _, topic := range recordTopics {
		for _, m := range broker.Read(t, topic) {
			outputs = append(outputs, m.Value)
		}
	}
	s.requireNoSecret(testenv.PasswordMark, outputs...)
	assert.LessOrEqual(t, strings.Count(s.log.String(), `keeps trying	{"source": "dead"`), 1+int(time.Since(began)/time.Minute))

	printed := s.printed()
	require.Equal(t, printed, firstCopies(t, broker, recordTopics[0]))
	for name, records := range printed {
		requireCovered(t, records)
		offline := gaps(records, events.Offline)
		switch {
		case broken[name] != "":
			assert.Equal(t, records, offline, name)
			assert.LessOrEqual(t, len(records), 3+int(records[len(records)-1].End/60), name)
		case others[name] != "":
			assert.False(t, slices.ContainsFunc(offline, func(r events.Record) bool { return r.Index > 1 }), name)
		case name != "hls": // Its segments outlast a short absence.
			during := slices.DeleteFunc(offline, func(r events.Record) bool { return until(r).Before(left) || r.Time.After(back) })
			assert.Contains(t, []int{1, 2}, len(during), "%s: one gap, and the rest of it if it lasts", name)
		}
	}
	assert.True(t, slices.ContainsFunc(printed["tcp"], func(r events.Record) bool { return r.TimeSource == events.FromCamera }))
	assert.Equal(t, events.FromArrival, printed["mjpeg"][0].TimeSource)
}

// The pipe waits, and the camera sheds.
func TestUnpacedSourcesAndAPausedBrokerLevelOff(t *testing.T) {
	t.Parallel()
	video := contents(t, clip(t, "a.ts", "-t 10 -r 4 -vf "+frozen))
	loop := func(w io.Writer) {
		for _, err := w.Write(video); err == nil; _, err = w.Write(video) {
			time.Sleep(200 * time.Millisecond)
		}
	}
	camera := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { loop(w) }))
	t.Cleanup(camera.Close)
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	go func() {
		if w, err := os.OpenFile(pipe, os.O_WRONLY, 0); err == nil {
			loop(w)
			w.Close()
		}
	}()
	paused, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer paused.Close()

	s := newService(t, fmt.Sprintf("sources: [%s, {name: fast, uri: %s}]", pipe, camera.URL), "--kafka", paused.Addr().String()).launch().ready()
	// The least that is resident, until so many events have been made. Each may take as long as the machine needs.
	least := func(count float64) (bytes float64) {
		for made := 0.0; made <= count; {
			before := made
			s.await("an event", func() bool {
				now := s.metric("process_resident_memory_bytes")
				bytes, made = min(cmp.Or(bytes, now), now), s.metric("situ_events_total")
				return made > before
			})
		}
		return bytes
	}
	least(20)
	early := least(40)
	least(110)
	assert.Less(t, least(130)-early, 50e6, "each window has over 1 MB of frames")
	assert.Positive(t, s.metric("situ_outbox_messages", "fast"))
	s.stop()

	printed := s.printed()
	requireCovered(t, printed["fast"])
	assert.NotEmpty(t, gaps(printed["fast"], events.Shed))
	assert.False(t, slices.ContainsFunc(printed["pipe"], func(r events.Record) bool { return r.State == events.Gap || r.Quality == events.Reduced }))
}

func TestAURLLikeAFilesIsDialledAgainOnlyIfItCameLive(t *testing.T) {
	t.Parallel()
	video := clip(t, "a.mkv", "-t 6.5 -vf "+frozen+" -bf 0 -g 10")
	var visits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		args := []string{"-i", video, "-c", "copy", "-f", "matroska", "-cluster_time_limit", "100", "-"}
		if r.URL.Path == "/live.mkv" {
			args = append([]string{"-re"}, args...)
			visits.Add(1)
		}
		ffmpeg := exec.CommandContext(r.Context(), testenv.Root(t, ".toolchain", "test", "bin", "ffmpeg"), args...)
		ffmpeg.Stdout = flushed{w}
		_ = ffmpeg.Run()
	}))
	t.Cleanup(server.Close)
	assert.Len(t, run(t, server.URL+"/download.mkv").exits(0).records, 4)
	s := newService(t, "sources: [{name: hall, uri: "+server.URL+"/live.mkv}]").launch()
	s.await("a second connection", func() bool { return visits.Load() > 1 && s.metric("situ_camera_up", "hall") == 1 })
	s.stop()
}

type flushed struct{ http.ResponseWriter }

func (f flushed) Write(p []byte) (int, error) {
	defer f.ResponseWriter.(http.Flusher).Flush()
	return f.ResponseWriter.Write(p)
}
