package decode

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// room is a still picture with much detail, and visitor a small square that crosses it from one time to another.
const room = "-f lavfi -i testsrc2=s=320x240:r=25,trim=end_frame=1,noise=alls=12,loop=-1:1,setpts=N/25/TB "

func visitor(from, to float64) string {
	return fmt.Sprintf("-f lavfi -i color=white:s=12x24:r=25 -filter_complex overlay=x=(t-%g)*%g:y=100:enable=between(t\\,%[1]g\\,%[3]g) ", from, 300/(to-from), to)
}

// lulling reads as the main job does. Frames are alike unless some pixel of a small copy has plainly changed.
func lulling(t *testing.T) Options {
	o := sampled
	o.Alike = func(a, b *Frame) bool {
		return slices.EqualFunc(rgb(t, a, 40, 30), rgb(t, b, 40, 30), func(u, v byte) bool { return max(u, v)-min(u, v) < 12 })
	}
	return o
}

// requireShown checks that a reading has a plain one's windows, and its very pictures between two times.
func requireShown(t *testing.T, plain, got reading, from, to float64) {
	t.Helper()
	require.NoError(t, got.err)
	require.Len(t, got.windows, len(plain.windows))
	for i, want := range plain.windows {
		w := got.windows[i]
		require.Equal(t, []any{want.Start, want.End, len(want.Times)}, []any{w.Start, w.End, len(w.Times)})
		for k, at := range want.Times {
			require.InDelta(t, at.Seconds(), w.Times[k].Seconds(), 0.2) // Where a group is open, its first frames go with the lull.
			if at.Seconds() >= from && at.Seconds() <= to {
				require.Equal(t, []any{at, want.Sums[k]}, []any{w.Times[k], w.Sums[k]})
			}
		}
	}
}

func TestALullIsNotDecodedAndAVisitorIsSeenFromTheFirstFrame(t *testing.T) {
	for name, args := range map[string]string{
		"camera.ts": x264 + "-g 50 -bf 0",
		"b.mp4":     x264 + "-g 37",
		"open.mkv":  x264 + "-g 50 -x264-params open-gop=1",
		"hevc.mp4":  "-c:v libx265 -preset ultrafast -x265-params keyint=50:log-level=error",
		"long.mp4":  x264 + "-g 125",
	} {
		t.Run(name, func(t *testing.T) {
			path := clip(t, name, room+visitor(10.5, 11.3)+"-t 24"+" "+args) // It is in no key frame.
			plain, got := read(t, path, sampled), read(t, path, lulling(t))
			requireShown(t, plain, got, 10.5, 11.3)
			assert.Less(t, got.decoded, plain.decoded*2/3)

			threaded := lulling(t)
			threaded.Threads = 4
			assert.Equal(t, got.windows, read(t, path, threaded).windows)
			for i, b := range got.after {
				rest := read(t, path, lulling(t), func(s *Source) { s.Resume(b) })
				require.Equal(t, got.windows[i+1:], append([]summary{}, rest.windows...), "after window %d", i)
			}
		})
	}
}

func TestThreadsChangeNoLullInShortGroups(t *testing.T) {
	path := clip(t, "a.mp4", room+"-t 14 -r 5"+x264+"-g 99 -force_key_frames 0,5,6,7,8,9,10,11,12,13")
	threaded := lulling(t)
	threaded.Threads = 8
	got := read(t, path, threaded)
	assert.Equal(t, read(t, path, lulling(t)).windows, got.windows)
	for i, b := range got.after {
		require.Equal(t, got.windows[i+1:], append([]summary{}, read(t, path, threaded, func(s *Source) { s.Resume(b) }).windows...), i)
	}
}

func TestAHugeKeyFrameHidesNoVisitor(t *testing.T) {
	grainy := strings.Replace(room, "alls=12", "alls=90", 1)
	path := clip(t, "a.mp4", grainy+visitor(4.3, 5.7)+"-t 8 -r 10"+x264+"-g 20 -bf 0 -crf 18")
	requireShown(t, read(t, path, sampled), read(t, path, lulling(t)), 4.3, 5.7)
}

func TestNoVisitorIsLostInALull(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 1))
	for range 8 {
		from := 3 + 6*random.Float64()
		to := from + []float64{0.7, 2, 6, 300}[random.IntN(4)] // The last moves by a pixel a second.
		args := fmt.Sprintf("%s-t 16%s-g %d -bf %d -crf %d", visitor(from, to), x264, 20+random.IntN(200), random.IntN(3), 18+random.IntN(12))
		t.Log(args)
		path := clip(t, "a.mp4", room+args)
		plain, got := read(t, path, sampled), read(t, path, lulling(t))
		requireShown(t, plain, got, from, min(to, from+0.7))
	}
}

func TestAConstantBitRateHidesNoVisitor(t *testing.T) {
	path := clip(t, "a.ts", room+visitor(4.5, 5.5)+"-t 8"+x264+"-g 50 -bf 0 -b:v 1M -minrate 1M -maxrate 1M -bufsize 500k -nal-hrd cbr")
	requireShown(t, read(t, path, sampled), read(t, path, lulling(t)), 4.5, 5.5)
}

func TestBusyVideoIsDecodedAsEver(t *testing.T) {
	path := clip(t, "a.mp4", pattern+"-t 6"+x264+"-g 30")
	assert.Equal(t, read(t, path, sampled), read(t, path, lulling(t)))
}

// A window must come once the frames after it have, whether or not a key frame is among them.
func TestALullDelaysNoLiveWindow(t *testing.T) {
	for _, keyEvery := range []int{50, 35, 250} {
		video := contents(t, clip(t, "a.flv", room+fmt.Sprintf("-t 13%s-bf 0 -g %d", x264, keyEvery)))
		pipe := filepath.Join(t.TempDir(), "pipe")
		require.NoError(t, syscall.Mkfifo(pipe, 0o600))
		feed, err := os.OpenFile(pipe, os.O_RDWR, 0)
		require.NoError(t, err)
		go func() { _, _ = feed.Write(video) }() // It stays open, and sends no more.
		giveUp := time.AfterFunc(20*time.Second, func() { _ = feed.Close() })
		s, err := Open(t.Context(), pipe, lulling(t))
		require.NoError(t, err)
		for range 6 {
			w, err := s.Next()
			require.NoError(t, err)
			w.Release()
		}
		assert.True(t, giveUp.Stop(), "with a key frame in %d, the reader waited for more", keyEvery)
		assert.Less(t, s.decoder.frames, 275, keyEvery)
		_ = feed.Close()
		s.Close()
	}
}
