package bench

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

var plan = flag.String("plan", "6x1m,6x6m,6x6m,6x6m,6x6m,6x6m,36x2m,6x15s,6x1m", "stages of BenchmarkCameras, each as CAMERASxDURATION")

// footage is six fixed cameras of the evaluation data.
var footage = []string{
	"nvidia_retail_1080p_hevc.mp4", "dvrscan_traffic_720p.mp4", "intel_car_detection.mp4",
	"gmdcsa24_s2_fall_12.mp4", "intel_one_by_one_person.mp4", "gmdcsa24_s3_adl_18.mp4",
}

// BenchmarkCameras runs bin/situ on live 720p cameras, which a reload adds and removes between stages. It prints a row for each stage.
func BenchmarkCameras(b *testing.B) {
	server, broker, dir := testenv.NewCameras(b), testenv.Kafka(b), b.TempDir()
	var urls []string
	for i, name := range footage {
		clip := filepath.Join(dir, name)
		testenv.FFmpeg(b, "-i", testenv.Data(b, "cameras", name), "-an", "-t", "60", "-vf", "scale=1280:720,setsar=1,fps=25",
			"-preset", "veryfast", "-bf", "0", "-g", "50", "-b:v", "2M", clip)
		urls = append(urls, server.Publish(b, fmt.Sprint("camera", i), clip))
	}
	settings, address := filepath.Join(dir, "situ.yaml"), "127.0.0.1:"+testenv.FreePorts(b, 1)[0]
	situ := exec.CommandContext(b.Context(), testenv.Root(b, "bin", "situ"), "run", "--device", "cpu", "--log-level", "error",
		"--config", settings, "--data", dir, "--kafka", broker.Addr, "--http", address)
	situ.Stderr = os.Stderr
	var seen sightings
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	defer table.Flush()
	fmt.Fprintln(table, "\nstage\tevents\tactive\treduced\tshed s\tother gaps s\tfewest/most\tp50 s\tp99 s\tworst s\tcores\tmean MB\tpeak MB\tgoroutines\tdescriptors\thealth\t")

	for stage := range strings.SplitSeq(*plan, ",") {
		number, length, _ := strings.Cut(stage, "x")
		cameras, err := strconv.Atoi(number)
		require.NoError(b, err)
		duration, err := time.ParseDuration(length)
		require.NoError(b, err)
		text := "sources:\n"
		for i := range cameras {
			text += fmt.Sprintf("- {name: camera %d, uri: %s}\n", i, urls[i%len(urls)])
		}
		require.NoError(b, os.WriteFile(settings, []byte(text), 0o600))
		if situ.Process == nil {
			require.NoError(b, situ.Start())
			require.Eventually(b, func() bool { return strings.Contains(get(address+"/readyz"), `"running"`) }, time.Minute, 100*time.Millisecond)
			seen.follow(b, broker)
		} else {
			require.NoError(b, situ.Process.Signal(syscall.SIGHUP))
		}
		spent, samples := gauge(get(address+"/metrics"), "process_cpu_seconds_total"), map[string][]float64{}
		var metrics string
		for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(time.Second) {
			metrics = get(address + "/metrics")
			for _, name := range []string{"process_resident_memory_bytes", "go_goroutines", "process_open_fds"} {
				samples[name] = append(samples[name], gauge(metrics, name))
			}
		}
		var health struct{ Status string }
		require.NoError(b, json.Unmarshal([]byte(get(address+"/healthz")), &health))
		memory := samples["process_resident_memory_bytes"]
		fmt.Fprintf(table, "%s\t%s\t%.2f\t%.0f\t%.0f\t%.0f\t%.0f\t%s\t\n", stage, seen.summary(), (gauge(metrics, "process_cpu_seconds_total")-spent)/duration.Seconds(),
			stat.Mean(memory, nil)/1e6, slices.Max(memory)/1e6, quantile(samples["go_goroutines"], 0.5), quantile(samples["process_open_fds"], 0.5), health.Status)
	}
	stopping := time.Now()
	require.NoError(b, situ.Process.Signal(syscall.SIGTERM))
	require.NoError(b, situ.Wait())
	b.ReportMetric(time.Since(stopping).Seconds(), "s-to-stop")
}

func get(address string) string {
	response, err := http.Get("http://" + address)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func gauge(metrics, name string) float64 {
	value, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(metrics)[1], 64)
	return value
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return stat.Quantile(q, stat.Empirical, values, nil)
}

// sightings holds what a consumer of situ.live has seen since the last summary.
type sightings struct {
	mu      sync.Mutex
	records []events.Record
	// lags are from each event's end, by the camera's clock, to its reaching the consumer.
	lags []float64
}

func (s *sightings) follow(b *testing.B, broker *testenv.Broker) {
	for partition := range 3 {
		reader := kafka.NewReader(kafka.ReaderConfig{Brokers: []string{broker.Addr}, Topic: sinks.LiveTopic, Partition: partition})
		context.AfterFunc(b.Context(), func() { reader.Close() })
		go func() {
			for b.Context().Err() == nil {
				var r events.Record
				if m, err := reader.ReadMessage(b.Context()); err != nil || json.Unmarshal(m.Value, &r) != nil {
					continue
				}
				s.mu.Lock()
				if s.records = append(s.records, r); r.State != events.Gap {
					s.lags = append(s.lags, time.Since(r.Time.Time).Seconds()-(r.End-r.Start))
				}
				s.mu.Unlock()
			}
		}()
	}
}

func (s *sightings) summary() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var active, reduced, shed, other float64
	bySource := map[string]int{}
	for _, r := range s.records {
		switch {
		case r.Reason == events.Shed:
			shed += r.End - r.Start
		case r.State == events.Gap:
			other += r.End - r.Start
		default:
			bySource[r.Source]++
		}
		if r.State == events.Active {
			active++
		}
		if r.Quality == events.Reduced {
			reduced++
		}
	}
	counts, count := slices.Collect(maps.Values(bySource)), float64(len(s.lags))
	row := fmt.Sprintf("%.0f\t%.0f%%\t%.1f%%\t%.0f\t%.0f\t%d/%d\t%.2f\t%.2f\t%.2f", count, 100*active/count, 100*reduced/count, shed, other,
		slices.Min(counts), slices.Max(counts), quantile(s.lags, 0.5), quantile(s.lags, 0.99), slices.Max(s.lags))
	s.records, s.lags = nil, nil
	return row
}
