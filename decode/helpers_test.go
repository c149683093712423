package decode

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

const (
	testStep = 250 * time.Millisecond
	pattern  = "-f lavfi -i testsrc2=s=320x240:r=30 "
	x264     = " -c:v libx264 -preset veryfast "
)

var sampled = Options{Step: testStep, Threads: 1}

// clip runs ffmpeg with args, split at spaces, and returns the path of its output.
func clip(t testing.TB, name, args string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testenv.FFmpeg(t, append(strings.Fields(args), path)...)
	return path
}

func write(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	require.NoError(t, err)
	return b
}

// summary is a window without its pixels.
type summary struct {
	Start, End time.Duration
	Gap        bool
	Times      []time.Duration
	Sizes      [][2]int
	Sums       []uint32
}

// reading is all that a source gave.
type reading struct {
	Info
	windows []summary
	// after holds each window's bookmark.
	after   []Bookmark
	decoded int
	err     error // Nil after a proper end.
}

func (r reading) end() time.Duration { return r.windows[len(r.windows)-1].End }

func (r reading) counts() (n []int) {
	for _, w := range r.windows {
		n = append(n, len(w.Times))
	}
	return n
}

// read takes a source to its end. Each tweak may change it first.
func read(t testing.TB, uri string, o Options, tweaks ...func(*Source)) (r reading) {
	t.Helper()
	s, err := Open(t.Context(), uri, o)
	if err != nil {
		return reading{err: err}
	}
	defer s.Close()
	for _, tweak := range tweaks {
		tweak(s)
	}
	r.Info = s.Info()
	for progress := 0.0; ; progress = s.Progress() {
		w, err := s.Next()
		require.True(t, progress <= s.Progress() && s.Progress() <= 1, "progress %v after %v", s.Progress(), progress)
		if err != nil {
			if r.decoded = s.decoder.frames; !errors.Is(err, io.EOF) {
				r.err = err
			}
			return r
		}
		r.windows, r.after = append(r.windows, summarise(t, w)), append(r.after, w.After)
		w.Release()
	}
}

func summarise(t testing.TB, w *Window) summary {
	s := summary{Start: w.Start, End: w.End, Gap: w.Gap}
	for _, f := range w.Frames {
		planes, err := f.av.Data().Bytes(1)
		require.NoError(t, err)
		s.Times, s.Sizes = append(s.Times, f.Time), append(s.Sizes, [2]int{f.Width, f.Height})
		s.Sums = append(s.Sums, crc32.ChecksumIEEE(planes))
	}
	return s
}

func decodeAll(s *Source) { s.decoder.skippable = false }

// firstFrame outlives its source, as frames do in the pipeline.
func firstFrame(t testing.TB, uri string) *Frame {
	t.Helper()
	s, err := Open(t.Context(), uri, sampled)
	require.NoError(t, err)
	defer s.Close()
	w, err := s.Next()
	require.NoError(t, err)
	t.Cleanup(w.Release)
	return w.Frames[0]
}

// rgb returns the frame's pixels with no padding.
func rgb(t testing.TB, f *Frame, width, height int) (pix []byte) {
	t.Helper()
	im, err := f.RGB(width, height)
	require.NoError(t, err)
	require.Equal(t, [2]int{width, height}, [2]int{im.Width, im.Height})
	for y := range height {
		pix = append(pix, im.Pix[y*im.Stride:][:3*width]...)
	}
	return pix
}

// distance is the mean absolute difference of two pictures.
func distance(t testing.TB, a, b []byte) float64 {
	t.Helper()
	require.Equal(t, len(a), len(b))
	sum := 0
	for i := range a {
		sum += int(max(a[i], b[i]) - min(a[i], b[i]))
	}
	return float64(sum) / float64(len(a))
}
