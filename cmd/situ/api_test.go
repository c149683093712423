package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/daemon/api"
	"situ/events"
	"situ/events/verbs"
	"situ/internal/testenv"
)

// request calls the API, which must agree and keep the cameras' password to itself.
func (s *service) request(method, route string, body any) []byte {
	s.t.Helper()
	text, err := json.Marshal(body)
	require.NoError(s.t, err)
	r, err := http.NewRequest(method, "http://"+s.http+"/api/v1/"+route, bytes.NewReader(text))
	require.NoError(s.t, err)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Less(s.t, response.StatusCode, http.StatusMultipleChoices, "%s", text)
	require.NotContains(s.t, string(text), testenv.PasswordMark)
	return text
}

func (s *service) awaitSource(name, what string, condition func(api.Source) bool) (source api.Source) {
	s.t.Helper()
	s.await(name+" "+what, func() bool {
		all := parse[api.SourcePage](s.t, s.request("GET", "sources", nil)).Sources
		i := slices.IndexFunc(all, func(source api.Source) bool { return source.Name == name })
		if i >= 0 {
			source = all[i]
		}
		return i >= 0 && source.Latest != nil && condition(source)
	})
	return source
}

func TestACameraFromTheAPIOutlastsAReloadAndACrash(t *testing.T) {
	camera, _ := url.Parse(testenv.NewCameras(t).Publish(t, "locked", clip(t, "loop.mp4", "-ss 4 -t 2 -r 5 -g 5")))
	camera.User = url.UserPassword(testenv.CameraUser, testenv.CameraPassword)
	s := newService(t, "").launch().ready()
	stream, err := http.Get("http://" + s.http + "/api/v1/stream")
	require.NoError(t, err)
	defer stream.Body.Close()
	floor := config.Zone{Name: "floor", Corners: [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}
	s.request("POST", "sources", api.NewSource{Name: "hall", URI: camera.String(), Zones: []config.Zone{floor}})
	var live api.Event
	for lines := bufio.NewScanner(stream.Body); !live.Picture; {
		require.True(t, lines.Scan())
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			live = parse[api.Event](t, []byte(data))
		}
	}
	assert.Equal(t, []string{"floor"}, live.Entities[0].Zones)
	picture, err := jpeg.DecodeConfig(bytes.NewReader(s.request("GET", "events/"+live.ID+"/picture", nil)))
	require.NoError(t, err)
	assert.Equal(t, []int{480, 204}, []int{picture.Width, picture.Height})

	s.request("PATCH", "sources/hall", api.SourceChange{Paused: new(true), Pictures: new(false)})
	s.reload("log_level: info")
	s.await("the reload", func() bool { return strings.Contains(s.log.String(), "reloaded") })
	s.kill()
	s.launch().ready().awaitSource("hall", "paused", func(hall api.Source) bool { return hall.State == "paused" && hall.Latest.Reason == events.Paused })
	_, health := s.health("/healthz")
	_, metrics := get("http://" + s.http + "/metrics")
	assert.Equal(t, "ok", health.Status)
	assert.NotContains(t, string(metrics), "situ_camera_up")

	s.request("PATCH", "sources/hall", api.SourceChange{Paused: new(false)})
	s.sees("hall")
	hall := s.awaitSource("hall", "back", func(hall api.Source) bool { return hall.State == "online" })
	assert.Equal(t, []config.Zone{floor}, hall.Zones)
	_, findings := situ(t, "doctor", "--data", s.data)
	assert.Contains(t, findings, "ok    hall: gives pictures")
	s.request("DELETE", "sources/hall", nil)
	s.awaitSource("hall", "removed", func(hall api.Source) bool { return hall.Origin == "store" && hall.Kind == "camera" })
	s.stop()
	s.requireNoSecret(testenv.PasswordMark)
	requireCovered(t, s.stored())
	_, err = s.store().Picture(t.Context(), hall.Latest.ID)
	assert.Error(t, err, "pictures were off")
}

func TestFilesFromTheAPIAreFoundAndCorrected(t *testing.T) {
	folder := t.TempDir()
	var names []string
	for i := range 6 {
		name := fmt.Sprintf("%s/%d.mp4", []string{"stroll", "loiter"}[i%2], i)
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.Rename(clip(t, "a.mp4", fmt.Sprintf("-ss 4 -t 2 -r 8 -crf %d -vf %s,%s", 15+i, narrow, []string{"null", "hflip"}[i%2])), filepath.Join(folder, name)))
		names = append(names, name)
	}
	fromClips, fromCorrections := filepath.Join(t.TempDir(), "verbs.yaml"), filepath.Join(t.TempDir(), "verbs.yaml")
	require.NoError(t, os.Symlink(testenv.Sample(t), filepath.Join(folder, "outside.mp4")))
	s := newService(t, fmt.Sprintf("api: {folders: %q}", folder)).launch().ready()
	s.request("POST", "sources", api.NewSource{Name: "clips", URI: folder})
	for _, name := range names {
		source := s.awaitSource("clips/"+name, "read", func(file api.Source) bool { return file.Playable && file.Latest.Relations != nil })
		s.request("PUT", "events/"+url.PathEscape(source.Latest.ID)+"/verb", api.Correction{Verb: filepath.Dir(name)})
	}
	hits := parse[api.Hits](t, s.request("GET", "search?text=a+person+walks", nil)).Hits
	require.NotEmpty(t, hits)
	assert.Equal(t, contents(t, hits[0].URI), s.request("GET", "events/"+url.PathEscape(hits[0].Event)+"/file", nil))
	assert.Contains(t, s.log.String(), "outside.mp4: is passed over")
	assert.Len(t, parse[api.SourcePage](t, s.request("GET", "sources", nil)).Sources, 1+len(names))

	// A restart keeps what was added, though the configuration now has only a missing file, and reads no added file again.
	s.request("POST", "sources", api.NewSource{Name: "one", URI: filepath.Join(folder, names[0])})
	done := func(file api.Source) bool { return file.State == "done" }
	s.awaitSource("one", "read", done)
	s.stop()
	require.NoError(t, os.WriteFile(s.config, fmt.Appendf(nil, "api: {folders: %q}\nsources: [missing.mp4]", folder), 0o600))
	s.launch().ready().awaitSource("one", "known", done)
	assert.Len(t, s.printed()["one"], 1)

	// The corrections teach what the clips would, with the clips gone.
	require.NoError(t, os.Remove(filepath.Join(folder, "outside.mp4")))
	verbsJob(t, 0, "train", folder, "--out", fromClips)
	require.NoError(t, os.RemoveAll(folder))
	verbsJob(t, 0, "train", "--corrections", "--data", s.data, "--out", fromCorrections)
	want, err := verbs.Load(fromClips)
	require.NoError(t, err)
	got, err := verbs.Load(fromCorrections)
	require.NoError(t, err)
	require.NotEmpty(t, want.Taught.Traits)
	for _, trait := range want.Taught.Traits {
		// Rounding may hide a trait that hardly varies.
		if rounding := 0.002 * max(1, math.Abs(trait.Mean)); trait.Spread > rounding {
			assert.True(t, slices.ContainsFunc(got.Taught.Traits, func(other verbs.Trait) bool {
				return other.Name == trait.Name && math.Abs(other.Mean-trait.Mean) < rounding
			}), "%+v", trait)
		}
	}
	for _, verb := range want.Verbs {
		if i := slices.IndexFunc(got.Verbs, func(other *verbs.Verb) bool { return other.Key == verb.Key }); assert.GreaterOrEqual(t, i, 0) && verb.IsTaught() {
			assert.InDeltaSlice(t, verb.Learnt.Centre, got.Verbs[i].Learnt.Centre, 0.01)
		}
	}
}

func TestABusyPortEndsOnlyAJobThatChoseIt(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	run(t, "--http", taken.Addr().String()).exits(1, "--http: .*in use")

	// If this fails, something else has the port, which serves as well.
	if usual, err := net.Listen("tcp", config.DefaultHTTP); err == nil {
		defer usual.Close()
	}
	s := newService(t, "sources: []", "--http", "").launch()
	s.await("the warning", func() bool { return strings.Contains(s.log.String(), "there is no page or API") })
	s.stop()
}
