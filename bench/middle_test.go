package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/features/picture"
	"situ/internal/testenv"
)

// BenchmarkMiddle times what situ features does to each frame that SlowFast sees, and the conversion to RGB within that.
func BenchmarkMiddle(b *testing.B) {
	for _, name := range []string{"intel_car_detection.mp4", "dvrscan_traffic_720p.mp4", "nvidia_retail_1080p_hevc.mp4"} {
		source, err := decode.Open(b.Context(), testenv.Data(b, "cameras", name), decode.Options{Step: decode.WindowLength})
		require.NoError(b, err)
		defer source.Close()
		window, err := source.Next()
		require.NoError(b, err)
		defer window.Release()
		frame := window.Frames[0]
		b.Run(fmt.Sprint(frame.Height, "p"), func(b *testing.B) {
			for b.Loop() {
				_, err = picture.Middle(frame, 256, 256)
			}
			require.NoError(b, err)
		})
		b.Run(fmt.Sprint(frame.Height, "p conversion"), func(b *testing.B) {
			for b.Loop() {
				frame.Unscaled(func(*decode.Image) {})
			}
		})
	}
}
