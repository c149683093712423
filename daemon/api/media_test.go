package api

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/decode"
	"situ/events"
	"situ/internal/testenv"
)

// film makes a video of 4 s, and stores its second event.
func (s *site) film(t *testing.T, name, args string) (path, route string) {
	path = filepath.Join(t.TempDir(), name)
	testenv.FFmpeg(t, append(strings.Fields("-f lavfi -i testsrc=d=4:s=96x64:r=5 -pix_fmt yuv420p "+args), path)...)
	r := record(name, 1, events.Idle)
	var err error
	r.URI = path
	r.Run, err = decode.RunOf(path)
	require.NoError(t, err)
	return path, "GET " + s.put(t, r)
}

func TestOnlyWhatBrowsersPlayIsServedAsItIs(t *testing.T) {
	s := newSite(t, config.API{})
	for name, args := range map[string]string{"a.avi": "-c:v libx264", "b.mp4": "-c:v mpeg4", "c.mp4": "-pix_fmt yuv444p", "d.mp4": "-output_ts_offset 9"} {
		_, route := s.film(t, name, args)
		p := answer[Playback](t, s.call(route+"/playback?start=1&end=99", ""))
		assert.Equal(t, Playback{p.Clip, 1, "api/v1/events/" + name + ":run:1/clip?start=1.000&end=31.000#t=0", 1}, p)
		clip := filepath.Join(t.TempDir(), "clip.mp4")
		require.NoError(t, os.WriteFile(clip, s.call("GET /"+strings.TrimSuffix(p.URL, "#t=0"), "").Body.Bytes(), 0o600))
		assert.Equal(t, 15, bytes.Count(testenv.FFmpeg(t, "-i", clip, "-fps_mode", "passthrough", "-f", "framecrc", "-"), []byte("\n0,")), name)
		assert.Equal(t, "ftyp", s.call(route+"/clip", "", "Range", "bytes=4-7").Body.String())
	}

	path, route := s.film(t, "plain.mp4", "")
	assert.Equal(t, "api/v1/events/plain.mp4:run:1/file#t=2.000", answer[Playback](t, s.call(route+"/playback", "")).URL)
	assert.Equal(t, "api/v1/events/plain.mp4:run:1/file#t=0.000", answer[Playback](t, s.call(route+"/playback?start=0", "")).URL)
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	part := s.call(route+"/file", "", "Range", "bytes=100-199")
	assert.Equal(t, []any{http.StatusPartialContent, "video/mp4", whole[100:200]}, []any{part.Code, part.Header().Get("Content-Type"), part.Body.Bytes()})
	for query, detail := range map[string]string{"start=3&end=1": "after the start", "start=0&end=31": "at most 30 s", "start=9&end=11": "ends before"} {
		refused(t, s.call(route+"/clip?"+query, ""), http.StatusUnprocessableEntity, detail)
	}

	require.NoError(t, os.WriteFile(path, []byte("QZ7"), 0o600))
	for _, part := range []string{"/file", "/clip", "/playback"} {
		refused(t, s.call(route+part, ""), http.StatusNotFound, "changed")
	}
}

func TestTurningPicturesOffHidesTheEarlierOnes(t *testing.T) {
	s := newSite(t, config.API{}, config.Source{Name: "a.mp4", URI: "a.mp4"})
	_, route := s.film(t, "a.mp4", "")
	picture := s.call(route+"/picture", "")
	assert.Equal(t, "a.mp4:run:1", picture.Body.String())
	assert.Equal(t, http.StatusNotModified, s.call(route+"/picture", "", "If-None-Match", picture.Header().Get("ETag")).Code)
	assert.True(t, answer[Source](t, s.call("GET sources/a.mp4", "")).Playable)

	source := answer[Source](t, s.call("PATCH sources/a.mp4", `{"pictures": false}`))
	assert.False(t, source.Pictures || source.Playable || source.Latest.Picture || source.LatestPicture != "")
	for _, part := range []string{"/picture", "/file", "/clip", "/playback"} {
		refused(t, s.call(route+part, "", "If-None-Match", picture.Header().Get("ETag")), http.StatusNotFound, "picture")
	}
}

func TestOnlyHiddenPicturesAreDeleted(t *testing.T) {
	s := newSite(t, config.API{}, config.Source{Name: "hall", URI: "rtsp://camera.example/a"}, config.Source{Name: "hallway", URI: "rtsp://camera.example/b"},
		config.Source{Name: "in", URI: "/uploads"})
	file := record("in/a.mp4", 0, events.Idle)
	file.URI = "/uploads/a.mp4"
	first, last, filed := s.put(t, record("hall", 0, events.Idle)), s.put(t, record("hall", 1000, events.Idle)), s.put(t, file)
	kept := s.put(t, record("hallway", 0, events.Idle))
	turn := func(on string) {
		for _, name := range []string{"hall", "in"} {
			answer[Source](t, s.call("PATCH sources/"+name, `{"pictures": `+on+`}`))
		}
	}
	turn("false")
	turn("true")
	assert.Zero(t, answer[Deletion](t, s.call("DELETE hidden-pictures", "")).Events)
	assert.Equal(t, http.StatusOK, s.call("GET "+first+"/picture", "").Code, "turning them off alone can be undone")

	turn("false")
	assert.EqualValues(t, 3, answer[Deletion](t, s.call("DELETE hidden-pictures", "")).Events)
	turn("true")
	for _, route := range []string{first, last, filed} {
		assert.False(t, answer[Event](t, s.call("GET "+route, "")).Picture, route)
	}
	assert.Equal(t, http.StatusOK, s.call("GET "+kept+"/picture", "").Code)
}
