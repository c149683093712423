package decode

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

func resumed(t *testing.T, path string, b Bookmark) reading {
	return read(t, path, sampled, func(s *Source) { s.Resume(b) })
}

// requireResumes goes on after some of a file's windows, and returns the frames that the last resumption decoded.
func requireResumes(t *testing.T, path string, every int) (whole, last int) {
	all := read(t, path, sampled)
	for i := 0; i < len(all.windows); i += every {
		rest := resumed(t, path, all.after[i])
		require.Equal(t, all.err, rest.err, "%s after window %d", path, i)
		require.Equal(t, all.windows[i+1:], append([]summary{}, rest.windows...), "%s after window %d", path, i)
		last = rest.decoded
	}
	return all.decoded, last
}

// requireSeeks reads a file from its middle and its end. It returns how many frames it has, and how many the last reading gave.
func requireSeeks(t *testing.T, path string) (whole, last int) {
	type seen struct {
		at     time.Duration
		pixels string
	}
	from := func(at time.Duration) (all []seen) {
		for f, err := range FramesFrom(t.Context(), path, at) {
			require.NoError(t, err, path)
			all = append(all, seen{f.Time, string(rgb(t, f, 8, 6))})
		}
		return all
	}
	all := from(0)
	for _, at := range []time.Duration{all[len(all)/2].at, all[len(all)-1].at} {
		rest := from(at)
		require.LessOrEqual(t, rest[0].at, at, path)
		require.Equal(t, all[len(all)-len(rest):], rest, "%s from %s", path, at)
		last = len(rest)
	}
	return len(all), last
}

func TestAResumedFileGivesTheSameWindows(t *testing.T) {
	const source = pattern + "-s 160x120 -t 12.3 "
	for name, args := range map[string]string{
		"b-frames.mp4":  x264 + "-g 37",
		"open.mkv":      x264 + "-g 40 -x264-params open-gop=1",
		"wrap.ts":       x264 + "-g 60 -output_ts_offset 95440",
		"hole.mkv":      x264 + "-g 25 -vf setpts=PTS+between(T\\,3\\,99)*40/TB -fps_mode passthrough -t 52",
		"sparse.mp4":    x264 + "-g 2 -bf 0 -r 0.8 -t 40",
		"slow-no-b.mp4": x264 + "-g 2 -r 0.8",
		"hevc.mp4":      "-c:v libx265 -preset ultrafast -x265-params keyint=45:log-level=error",
		"mpeg2.mpg":     "-c:v mpeg2video -bf 2",
		"pictures.avi":  "-c:v mjpeg",
		"vp9.webm":      "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 50",
		"slow-raw.h264": x264 + "-g 30",
		"slow-grad.mp4": x264 + "-bf 0 -g 30 -intra-refresh 1",
		"slow-b.avi":    x264 + "-g 30",
	} {
		path := clip(t, name, source+args)
		whole, last := requireResumes(t, path, 1)
		all, fewest := requireSeeks(t, path)
		if name[:5] != "slow-" && name != "hole.mkv" && name != "mpeg2.mpg" { // Scouting stops at a leap, or at a packet with no time.
			assert.Less(t, fewest, all/2, name)
		}
		if name[:5] != "slow-" { // These have no key frames that can be found again, so they are decoded from the start.
			assert.Less(t, last, whole/2, name)
		}
	}
}

func TestResumingAcrossALeapBack(t *testing.T) {
	part := contents(t, clip(t, "a.ts", pattern+"-s 160x120 -t 5"+x264+"-g 20"))
	path := write(t, "thrice.ts", slices.Repeat(part, 3))
	requireResumes(t, path, 1)
	requireSeeks(t, path)
}

func TestResumingEveryFormat(t *testing.T) {
	for _, f := range testenv.Formats(t) {
		requireResumes(t, f.Path, max(1, f.Events()/3))
	}
}

func TestABookmarkOfOtherVideoIsRefused(t *testing.T) {
	path := clip(t, "a.mp4", pattern+"-s 160x120 -t 8"+x264+"-g 30")
	b := read(t, path, sampled).after[0]
	for _, wrong := range []Entry{{Packet: b.Entry.Packet, Timestamp: 7}, {Packet: 9999}} {
		r := resumed(t, path, Bookmark{b.From, wrong})
		require.ErrorIs(t, r.err, ErrBookmark)
		assert.Empty(t, r.windows)
	}
}

func TestIsCamera(t *testing.T) {
	for _, uri := range []string{
		"rtsp://cam/a.mp4", "RTMP://host/live", "udp://239.0.0.1:5000", "/dev/video9", "http://cam/video.cgi?name=a.mp4",
		"https://host/live/index.m3u8", "http://cam/video.mjpg", "http://cam.mov",
	} {
		assert.True(t, IsCamera(uri), uri)
	}
	for _, uri := range []string{"a.mp4", "-", "file:///a.ts", "rtps://cam/hall", "https://u:p?x@host/a.MP4?token=1", "ftp://host/a"} {
		assert.False(t, IsCamera(uri), uri)
	}
}
