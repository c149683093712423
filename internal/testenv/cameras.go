package testenv

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// CameraUser and CameraPassword are needed for the path "locked", and for no other. mediamtx takes no ":" in one.
const (
	CameraUser     = "admin"
	CameraPassword = PasswordMark + "p@#/% +x"
	// PasswordMark outlasts any escaping, and is too long to turn up in a stored picture by chance.
	PasswordMark = "QZ7vK3mW8"
)

// Cameras is mediamtx on loopback.
type Cameras struct {
	// RTSP, RTMP and HLS are each HOST:PORT.
	RTSP, RTMP, HLS string
	*Server
}

// NewCameras starts a server with no streams.
func NewCameras(t testing.TB) *Cameras {
	t.Helper()
	ports := FreePorts(t, 4)
	c := &Cameras{RTSP: "127.0.0.1:" + ports[0], RTMP: "127.0.0.1:" + ports[1], HLS: "127.0.0.1:" + ports[2]}
	rtp, _ := strconv.Atoi(ports[3])
	settings := filepath.Join(t.TempDir(), "mediamtx.yml")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, `{
  rtspAddress: %q, rtmpAddress: %q, hlsAddress: %q, rtpAddress: "127.0.0.1:%d", rtcpAddress: "127.0.0.1:%d",
  rtspTransports: [tcp, udp], webrtc: false, srt: false, hlsVariant: mpegts, hlsSegmentDuration: 2s, paths: {all_others: {}},
  authInternalUsers: [
    {user: any, permissions: [{action: publish}, {action: read, path: "~^[^l]"}]},
    {user: %q, pass: "sha256:%s", permissions: [{action: read}]}]
}`, c.RTSP, c.RTMP, c.HLS, rtp, rtp+1, CameraUser, digest(CameraPassword)), 0o600))
	c.Server = Serve(t, Listens(c.HLS), Root(t, ".toolchain", "servers", "bin", "mediamtx"), settings)
	return c
}

func digest(password string) string {
	sum := sha256.Sum256([]byte(password))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Publish loops a clip to a path, and returns the path's RTSP URL.
func (c *Cameras) Publish(t testing.TB, path, clip string) string {
	address := (&url.URL{Scheme: "rtsp", Host: c.RTSP, Path: path}).String()
	Stream(t, clip, "-f", "rtsp", "-rtsp_transport", "tcp", address)
	return address
}

// Stream loops a clip in real time, without encoding it, to the output that ffmpeg's arguments name.
// It starts again whenever that fails, until the test ends.
func Stream(t testing.TB, clip string, output ...string) {
	ctx, cancel := context.WithCancel(context.Background())
	var streaming sync.WaitGroup
	t.Cleanup(func() { cancel(); streaming.Wait() })
	program := Root(t, ".toolchain", "test", "bin", "ffmpeg")
	args := append([]string{"-nostdin", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", clip, "-an", "-c", "copy"}, output...)
	streaming.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			_ = runTied(tied(ctx, program, args...))
		}
	})
}
