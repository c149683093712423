package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/blas32"

	"situ/events"
	"situ/internal/nn"
	"situ/internal/testenv"
)

// Two processes share a store, and one of them has the file twice.
func TestTheSampleGivesTheSameRecordsEachTime(t *testing.T) {
	sample := testenv.Sample(t)
	once := command(t, sample).start()
	twice := command(t, "--data", once.data, sample, sample).start()
	twice.finish().exits(0)
	records := once.finish().exits(0).records

	require.Len(t, records, 5)
	for i, r := range records {
		assert.Equal(t, []any{"bikes.mp4", sample, i, 2 * float64(i), 2*float64(i) + 2}, []any{r.Source, r.URI, r.Index, r.Start, r.End})
		assert.Len(t, r.Relations, min(i, 2)+min(4-i, 2))
	}
	assert.True(t, slices.ContainsFunc(records, func(r events.Record) bool { return r.State == events.Active }))
	assert.ElementsMatch(t, slices.Repeat(records, 2), twice.records)
	assert.Equal(t, records, once.stored())
}

func TestAFallEndsInLyingDown(t *testing.T) {
	var verbs []string
	for _, r := range run(t, testenv.Data(t, "cameras", "gmdcsa24_s2_fall_12.mp4")).exits(0).records {
		require.NotEmpty(t, r.SSRs, r.Text)
		verbs = append(verbs, r.SSRs[0].Verb)
	}
	assert.Regexp(t, ` fall( lie)+$`, strings.Join(verbs, " "))
}

func TestEveryFormat(t *testing.T) {
	formats, args := testenv.Formats(t), []string{testenv.Data(t, "formats")}
	var complaints []string
	for _, f := range formats {
		if filepath.Ext(f.Name) == ".mp3" { // A folder's sound files are passed over.
			args = append(args, f.Path)
		}
		if f.NoVideo {
			complaints = append(complaints, regexp.QuoteMeta(f.Name)+": has audio but no video")
		} else if f.Truncated {
			complaints = append(complaints, regexp.QuoteMeta(f.Name)+": is cut off")
		}
	}
	p := runAside(t, args...).exits(failed, complaints...)
	for _, f := range formats {
		if records := p.bySource()[f.Name]; assert.Len(t, records, f.Events(), f.Name) && !f.NoVideo {
			assert.InDelta(t, f.Seconds, records[len(records)-1].End, 0.05, f.Name)
		}
	}
	assert.Len(t, p.stored(), len(p.records))
}

func TestTurnedAndSqueezedCopiesLookUpright(t *testing.T) {
	const common = "-t 2 -qp 0 -pix_fmt yuv444p -vf "
	turned := filepath.Join(t.TempDir(), "turned.mp4")
	testenv.FFmpeg(t, "-display_rotation", "90", "-i", clip(t, "sideways.mp4", common+"transpose=clock"), "-c", "copy", turned)
	p := run(t, clip(t, "upright.mp4", common+"null"), turned, clip(t, "squeezed.mp4", common+"scale=iw*2:ih,setsar=1/2"),
		clip(t, "wrong.mp4", common+"vflip")).exits(0)

	db := p.store()
	vectors := func(name string) blas32.Vector {
		var values []float32
		for f, err := range db.Features(t.Context(), p.bySource()[name][0].ID) {
			require.NoError(t, err)
			values = nn.FromHalves(f.Vectors)
		}
		require.NotEmpty(t, values)
		return blas32.Vector{N: len(values), Inc: 1, Data: values}
	}
	cosine := func(name string) float32 {
		a, b := vectors("upright.mp4"), vectors(name)
		return blas32.Dot(a, b) / blas32.Nrm2(a) / blas32.Nrm2(b)
	}
	assert.Greater(t, cosine("turned.mp4"), float32(0.97))
	assert.Greater(t, cosine("squeezed.mp4"), float32(0.97))
	assert.Less(t, cosine("wrong.mp4"), float32(0.95))
}

func TestAHoleInTheTimestampsIsOneGap(t *testing.T) {
	path := clip(t, "hole.mkv", "-frames:v 100 -vf "+narrow+",setpts=PTS+gte(T\\,2)*40/TB -fps_mode passthrough")
	records := run(t, "--start-time", "2027-01-02T10:00:00+01:00", path).exits(0).records
	require.Len(t, records, 3)
	assert.Equal(t, []any{events.Gap, events.Clock, 2.0, 42.0}, []any{records[1].State, records[1].Reason, records[1].Start, records[1].End})
	assert.Equal(t, time.Date(2027, 1, 2, 9, 0, 42, 0, time.UTC), records[2].Time.Time)
	for _, r := range records {
		assert.Empty(t, r.Relations, "none cross a gap")
	}
}

func TestBadSourcesGetALineEachAndTheRestFinish(t *testing.T) {
	good := contents(t, slides(t, "good.mp4", "-t 6 -movflags faststart"))
	p := command(t, "missing.mp4", write(t, "empty.mp4", nil), write(t, "notes.mp4", []byte("no video here")),
		write(t, "header.mp4", good[:200]), write(t, "half.mp4", good[:len(good)/2]), t.TempDir(), "-")
	p.Stdin = bytes.NewReader(contents(t, slides(t, "piped.ts", "-t 4")))
	groups := p.start().finish().exits(failed, "missing.mp4: no such file", "empty.mp4: is empty", "notes.mp4: is not a video",
		"header.mp4: is cut off", "half.mp4: is cut off", "is a folder with no video").bySource()
	assert.Len(t, groups, 2)
	assert.NotEmpty(t, groups["half.mp4"], "the events before the cut are kept")
	require.Len(t, groups["stdin"], 2)
	assert.Equal(t, events.FromArrival, groups["stdin"][0].TimeSource)
}

func TestZonesReachTheRecords(t *testing.T) {
	settings := "sources:\n- name: street\n  uri: " + clip(t, "a.mp4", "-ss 4 -t 2") + "\n  zones:\n  - {name: all, corners: [[0, 0], [1, 0], [1, 1], [0, 1]]}"
	var zones []string
	for _, r := range run(t, "--config", write(t, "situ.yaml", []byte(settings))).exits(0).bySource()["street"] {
		for _, e := range r.Entities {
			zones = append(zones, e.Zones...)
		}
	}
	assert.Equal(t, []string{"all"}, slices.Compact(zones))
}

func TestBadUsage(t *testing.T) {
	sample := testenv.Sample(t)
	for complaint, args := range map[string][]string{
		"name a file":                      nil,
		"unknown flag: --colour":           {"--colour", sample},
		"precision: expected int8":         {"--precision", "int4", sample},
		"--start-time: expected":           {"--start-time", "noon", sample},
		"standard input can be read only":  {"-", "-"},
		`situ.yaml:1: .*did you mean "dat`: {"--config", write(t, "situ.yaml", []byte("dta: x"))},
		`"rtsp://camera/hall"`:             {`--flush-timeout=rtsp://admin:se"cret@camera/hall`},
		"--render takes one source":        {"--render", "out.mp4", sample, sample},
		"--render takes one file":          {"--render", "out.mp4", "-"},
		"it is the video to be read":       {"--render", sample, sample},
	} {
		assert.NotContains(t, run(t, args...).exits(badUsage, complaint).lines[0], "cret")
	}
}

func TestAMistypedNameWaitsForNoModel(t *testing.T) {
	run(t, "--models", t.TempDir(), "a.mp4", "b.mp4").exits(failed, "a.mp4: no such file", "b.mp4: no such file")
}

func long(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "long.mp4")
	testenv.FFmpeg(t, "-stream_loop", "200", "-i", slides(t, "short.mp4", "-t 4"), "-c", "copy", path)
	return path
}

func TestAReaderThatLeavesEndsTheJobQuietly(t *testing.T) {
	p := command(t, long(t)).start()
	require.True(t, p.next())
	require.NoError(t, p.pipe.Close())
	p.stdout.Reset(strings.NewReader(""))
	assert.Less(t, len(p.finish().exits(failed).stored()), 100)
}

func TestStoppingLosesNothing(t *testing.T) {
	video := contents(t, slides(t, "camera.ts", "-t 9"))
	camera, feed, err := os.Pipe()
	require.NoError(t, err)
	defer camera.Close()
	defer feed.Close()
	go func() { _, _ = feed.Write(video) }()
	p := command(t, "-")
	p.Stdin = camera
	require.True(t, p.start().next())
	// timeout, for one, signals twice.
	p.signal(syscall.SIGTERM)
	time.Sleep(5 * time.Millisecond)
	p.signal(syscall.SIGTERM).finish().exits(0)
	assert.GreaterOrEqual(t, len(p.records), 3, "those that waited for their neighbours")
	assert.Equal(t, p.records, p.stored())
}

func TestRenderingChangesNoRecord(t *testing.T) {
	input, out := busy(t, "a.mp4", "-ss 3 -t 3"), filepath.Join(t.TempDir(), "out.mp4")
	assert.Equal(t, run(t, input).exits(0).records, run(t, "--render", out, input).exits(0).records)
	assert.Equal(t, frames(t, input), frames(t, out))
}

func TestAnInterruptedRenderShowsEveryEventThatWasPrinted(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.mp4")
	p := command(t, "--render", out, long(t)).start()
	require.True(t, p.next())
	p.signal(syscall.SIGINT).finish().exits(failed, "long.mp4: stopped before its end")
	assert.Equal(t, 50*len(p.records), frames(t, out))
	assert.Equal(t, p.records, p.stored())
}
