package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"situ/daemon/api"
	"situ/events"
	"situ/internal/testenv"
)

const cameraCount, callCount = 100, 40

var filled = flag.String("filled", "", "for BenchmarkAPIOverEvents, a store that bench/fill has made with its defaults")

// BenchmarkAPIOverEvents times the routes whose work could grow with the store, at random cameras and times. It adds no events.
func BenchmarkAPIOverEvents(b *testing.B) {
	if *filled == "" {
		b.Skip("it needs -filled")
	}
	s := serve(b, *filled, "sources: []")
	s.await("search?text=a+person", `"hits"`)
	var first api.EventPage
	require.NoError(b, json.Unmarshal(s.call("GET events?source=camera000&order=oldest&limit=1"), &first))
	s.time(func(count int) []string {
		camera, index := rand.IntN(cameraCount), rand.IntN(100_000) // Unseeded, so that a second run finds other pages of the disk.
		name := fmt.Sprintf("camera%03d", camera)
		words := []string{"a person", "someone in red", "a dog", "a car"}[count%4] + " " + []string{"falls", "runs on a street", "at night", "in a shop", "turns"}[count%5]
		return []string{
			"CAMERA", name, "EVENT", events.ID(name, fmt.Sprintf("%012x", camera), index), "WORDS", url.QueryEscape(words), "SECOND", fmt.Sprint(2 * index),
			"TIME", first.Events[0].Time.Add(2 * time.Second * time.Duration(index)).Format(time.RFC3339),
		}
	},
		"GET sources", "GET sources/CAMERA", "GET events/EVENT", "GET events?source=CAMERA", "GET events?source=CAMERA&state=active&state=gap&until=TIME",
		"GET events?source=CAMERA&state=gap", "GET events?source=CAMERA&around=EVENT", "GET events?source=CAMERA&second=SECOND",
		"GET events?source=CAMERA&since=TIME&order=oldest&limit=500", "GET events?until=TIME", "GET events?until=TIME&limit=500",
		"GET search?text=WORDS", "GET search?text=WORDS&source=CAMERA&since=TIME", "GET search?like=EVENT")
}

// BenchmarkAPIOverSources times the other routes on a new store, with cameras that are offline and so raise alerts, and one real file.
func BenchmarkAPIOverSources(b *testing.B) {
	nowhere := "rtsp://127.0.0.1:" + testenv.FreePorts(b, 1)[0]
	settings := fmt.Sprintf("alerts: [{name: down, when: down, for: 1s}]\nsources:\n- {name: sample, uri: %q}\n", testenv.Sample(b))
	for i := range cameraCount {
		settings += fmt.Sprintf("- {name: camera%d, uri: '%s'}\n", i, nowhere)
	}
	s := serve(b, b.TempDir(), settings)
	s.await("sources/sample", `"done"`)
	s.await("alerts", `"more":true`)
	var film api.EventPage
	require.NoError(b, json.Unmarshal(s.call("GET events?source=sample&state=active"), &film))
	s.time(func(count int) []string {
		return []string{"EVENT", film.Events[0].ID, "COUNT", fmt.Sprint(count), "URL", nowhere}
	},
		"GET status", "GET sources", "GET verbs", "GET alerts", "GET events/EVENT/picture", "GET events/EVENT/playback", "GET events/EVENT/file",
		"GET events/EVENT/clip?start=1.0COUNT&end=5", `PUT events/EVENT/verb {"verb": "walk"}`,
		`POST sources {"name": "newCOUNT", "uri": "URL"}`, `PATCH sources/newCOUNT {"paused": true}`, "DELETE sources/newCOUNT")
}

// served is bin/situ, with its API.
type served struct {
	*testing.B
	root string
}

func serve(b *testing.B, data, settings string) served {
	path, address := filepath.Join(b.TempDir(), "situ.yaml"), "127.0.0.1:"+testenv.FreePorts(b, 1)[0]
	require.NoError(b, os.WriteFile(path, []byte(settings), 0o600))
	situ := exec.Command(testenv.Root(b, "bin", "situ"), "run", "--device", "cpu", "--log-level", "error", "--config", path, "--data", data, "--http", address)
	situ.Stderr = os.Stderr
	require.NoError(b, situ.Start())
	b.Cleanup(func() { _ = situ.Process.Signal(syscall.SIGTERM); _ = situ.Wait() })
	s := served{b, address + "/api/v1/"}
	s.await("status", `"running"`)
	return s
}

func (s served) await(route, sign string) {
	require.Eventually(s, func() bool { return strings.Contains(get(s.root+route), sign) }, time.Hour, 200*time.Millisecond)
}

// call takes a method, a route and any body.
func (s served) call(request string) []byte {
	method, rest, _ := strings.Cut(request, " ")
	route, body, _ := strings.Cut(rest, " ")
	r, err := http.NewRequest(method, "http://"+s.root+route, strings.NewReader(body))
	require.NoError(s, err)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	require.NoError(s, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	require.Less(s, response.StatusCode, http.StatusMultipleChoices, "%s: %.200s", request, text)
	return text
}

// time prints a row for each request, in which it replaces the first of each pair that values gives with the second.
func (s served) time(values func(count int) []string, requests ...string) {
	fmt.Println("\n  p50 ms  worst ms")
	for _, request := range requests {
		var took []float64
		for count := range callCount {
			text, began := strings.NewReplacer(values(count)...).Replace(request), time.Now()
			s.call(text)
			took = append(took, time.Since(began).Seconds()*1000)
		}
		fmt.Printf("%8.1f  %8.1f  %s\n", quantile(took, 0.5), quantile(took, 1), request)
	}
}
