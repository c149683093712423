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

const callCount = 40

var (
	filled      = flag.String("filled", "", "for BenchmarkAPIOverEvents, a store that bench/fill has made")
	cameraCount = flag.Int("cameras", 100, "for BenchmarkAPIOverSources, the cameras to run; for BenchmarkAPIOverEvents, those of the store")
)

// BenchmarkAPIOverEvents times the routes whose work could grow with the store, at random cameras and times. It adds no events.
func BenchmarkAPIOverEvents(b *testing.B) {
	if *filled == "" {
		b.Skip("it needs -filled")
	}
	s := serve(b, *filled, "sources: []")
	s.await("search?text=a+person", `"hits"`)
	var first, last api.EventPage
	require.NoError(b, json.Unmarshal(s.call("GET events?source=camera000&order=oldest&limit=1"), &first))
	require.NoError(b, json.Unmarshal(s.call("GET events?source=camera000&limit=1"), &last))
	s.time(*filled, func(count int) []string {
		camera, index := rand.IntN(*cameraCount), rand.IntN(last.Events[0].Index) // Unseeded, so that a second run finds other pages of the disk.
		name := fmt.Sprintf("camera%03d", camera)
		words := []string{"a person", "someone in red", "a dog", "a car"}[count%4] + " " + []string{"falls", "runs on a street", "at night", "in a shop", "turns"}[count%5]
		words += fmt.Sprint(" ", rand.IntN(1e6)) // No cache may have the sentence.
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
	for i := range *cameraCount {
		settings += fmt.Sprintf("- {name: camera%d, uri: '%s'}\n", i, nowhere)
	}
	s := serve(b, b.TempDir(), settings)
	s.await("sources/sample", `"done"`)
	s.await(fmt.Sprint("alerts?limit=", *cameraCount-1), `"more":true`)
	var film api.EventPage
	require.NoError(b, json.Unmarshal(s.call("GET events?source=sample&state=active"), &film))
	s.time(fmt.Sprint(*cameraCount, " cameras"), func(count int) []string {
		return []string{"EVENT", film.Events[0].ID, "COUNT", fmt.Sprint(count), "URL", nowhere}
	},
		"GET status", "GET sources", "GET verbs", "GET alerts", "GET events/EVENT/picture", "GET events/EVENT/playback", "GET events/EVENT/file",
		"GET events/EVENT/clip?start=1.0COUNT&end=5", `PUT events/EVENT/verb {"verb": "walk"}`, "DELETE events/EVENT/verb", "DELETE session",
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
	situ := command(b, "run", "--config", path, "--data", data, "--http", address)
	require.NoError(b, situ.Start())
	b.Cleanup(func() { _ = situ.Process.Signal(syscall.SIGTERM); _ = situ.Wait() })
	s := served{b, address + "/api/v1/"}
	s.await("status", `"running"`)
	return s
}

func (s served) await(route, sign string) {
	require.Eventually(s, func() bool { return strings.Contains(get(s.root+route), sign) }, 10*time.Minute, 200*time.Millisecond)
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

// time reports a row for each request, in which it replaces the first of each pair that values gives with the second.
func (s served) time(input string, values func(count int) []string, requests ...string) {
	var answers [callCount][]byte
	next := make(chan []byte, 1)
	bare := served{s.B, bareServer(s.B, func() []byte { return <-next }).Listener.Addr().String() + "/"}
	for _, request := range requests {
		var texts [callCount]string
		for count := range texts {
			texts[count] = strings.NewReplacer(values(count)...).Replace(request)
		}
		var worst float64
		ours := median(callCount, func(count int) { worst = max(worst, timed(func() { answers[count] = s.call(texts[count]) })) })
		limit := median(callCount, func(count int) { next <- answers[count]; bare.call(texts[count]) })
		name, _, _ := strings.Cut(request, " {")
		report(s.B, row{"`" + name + "`", input, ours, "a bare round trip", limit})
		fmt.Printf("The worst call took %.1f ms.\n", 1000*worst)
	}
}
