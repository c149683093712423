package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/search"
	"situ/internal/testenv"
)

func TestSearchingRealClips(t *testing.T) {
	fall := write(t, "fall.mp4", contents(t, testenv.Data(t, "cameras", "gmdcsa24_s2_fall_12.mp4")))
	data := run(t, fall, testenv.Data(t, "cameras", "tfcount_vehicles.mp4"), testenv.Data(t, "cameras", "gmdcsa24_s3_adl_18.mp4")).exits(0).data
	ask := func(status int, args ...string) (stdout []byte, stderr string) {
		t.Helper()
		p := command(t)
		p.Args = append([]string{p.Args[0], "search", "--log-level", "error", "--data", data}, args...)
		p.Stderr = &p.stderr
		stdout, _ = p.Output()
		require.Equal(t, status, p.ProcessState.ExitCode(), p.stderr.String())
		return stdout, p.stderr.String()
	}
	best := func(args ...string) search.Hit {
		t.Helper()
		out, _ := ask(0, append(args, "--json")...)
		first, _, _ := bytes.Cut(out, []byte("\n"))
		return parse[search.Hit](t, first)
	}

	exported := filepath.Join(t.TempDir(), "hit.mp4")
	h := best("--export", exported, "someone", "falls")
	assert.Equal(t, fall, h.URI)
	assert.True(t, h.Start >= 5 && h.Start <= 8.5 && h.End >= 8.7, h) // He falls from 7 to 8.7 s.
	assert.InDelta(t, (h.End-h.Start)/12.2*float64(frames(t, fall)), frames(t, exported), 4)
	car := best("a red car")
	assert.Equal(t, "tfcount_vehicles.mp4", car.Source)
	another := best("--like", car.Event)
	assert.True(t, another.Source == car.Source && another.Start >= car.End, another) // The red one passes first.
	assert.Equal(t, "fall.mp4", best("someone walks then falls").Source)

	out, _ := ask(0, "--limit", "1", "someone sits")
	assert.Regexp(t, `^ 1  0\.\d\d  gmdcsa24_s3_adl_18.mp4 .* 0:\d\d-0:\d\d  person .*sits.*\n$`, string(out))
	for _, absent := range []string{"an elephant", "someone falls then walks"} {
		out, said := ask(0, absent)
		assert.Empty(t, string(out), absent)
		assert.Contains(t, said, "Nothing that is stored fits")
	}

	assert.Equal(t, h.Event, best("--verb", "fall", "--from", h.Time.Local().Format(time.DateTime)).Event)
	run(t, "--render", exported, fall).exits(2, "not an earlier render")
	_, said := ask(2, "--export", exported, "someone falls")
	assert.Contains(t, said, "exists")
	_, said = ask(2, "--source", "hall", "someone falls")
	assert.Contains(t, said, `no video from a source named "hall"`)
	_, said = ask(1, "--data", t.TempDir(), "someone falls")
	assert.Contains(t, said, "there is no store")
	require.NoError(t, os.WriteFile(fall, contents(t, testenv.Sample(t)), 0o600))
	_, said = ask(1, "--export", exported+"2.mp4", "someone falls")
	assert.Contains(t, said, "has changed")
	assert.NoFileExists(t, exported+"2.mp4")
}
