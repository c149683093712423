// Package bench times situ's parts, some of them for the table of make bench. Run: toolchain/run go test -bench . ./bench
package bench

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/features/detr"
	"situ/features/hub"
	"situ/features/picture"
	"situ/features/pose"
	"situ/features/xclip"
	"situ/internal/nn/cpu"
	"situ/internal/testenv"
)

// BenchmarkNetworks times one item of each network, from a decoded frame, with every core busy.
func BenchmarkNetworks(b *testing.B) {
	source, err := decode.Open(b.Context(), testenv.Data(b, "cameras", "gmdcsa24_s2_fall_12.mp4"), decode.Options{Step: time.Second})
	require.NoError(b, err)
	defer source.Close()
	window, err := source.Next()
	require.NoError(b, err)
	defer window.Release()
	frame := window.Frames[0]

	executor, err := cpu.New(cpu.Options{Precision: cpu.Int8})
	require.NoError(b, err)
	weights, _, err := hub.Cache{}.Open(b.Context(), hub.XCLIP)
	require.NoError(b, err)
	video, err := xclip.NewVideo(executor, weights)
	require.NoError(b, err)
	defer video.Close()
	weights, _, err = hub.Cache{}.Open(b.Context(), hub.DETR)
	require.NoError(b, err)
	detector := detr.New(executor, weights)
	defer detector.Close()
	estimator, err := pose.New(executor)
	require.NoError(b, err)
	defer estimator.Close()

	view := picture.Centre(frame, xclip.Side)
	body := picture.Square{Centre: picture.Point{X: 600, Y: 360}, Side: 700, Angle: 0.1}
	for name, run := range map[string]func() error{
		"xclip": func() error { _, err := video.Embed([xclip.Frames]picture.View{view, view, view, view}); return err },
		"detr":  func() error { _, err := detector.Detect(detr.View(frame)); return err },
		"pose":  func() error { _, err := estimator.Estimate(frame, body); return err },
	} {
		require.NoError(b, run())
		b.Run(name, func(b *testing.B) {
			b.SetParallelism(4)
			defer func(before time.Duration) {
				b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "core-ms/op")
			}(cpuTime(b))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					require.NoError(b, run())
				}
			})
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
