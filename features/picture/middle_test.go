package picture_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/features/picture"
	"situ/internal/testenv"
)

func encoded(t *testing.T, args string) string {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	testenv.FFmpeg(t, append(strings.Fields(args), path)...)
	return path
}

func middleOf(t *testing.T, path string, short, side int) []byte {
	source, err := decode.Open(t.Context(), path, decode.Options{})
	require.NoError(t, err)
	defer source.Close()
	w, err := source.Next()
	require.NoError(t, err)
	defer w.Release()
	square, err := picture.Middle(w.Frames[0], short, side)
	require.NoError(t, err)
	return square
}

func meanDifference(a, b []byte) (mean float64) {
	for i := range a {
		mean += math.Abs(float64(a[i])-float64(b[i])) / float64(len(a))
	}
	return mean
}

// The sizes and margins are torchvision's, which rounds the one down and the other to even.
func TestMiddleIsResizeAndCentreCrop(t *testing.T) {
	for size, filter := range map[string]string{
		"640x272": "301:128,crop=112:112:94:8", "1920x1080": "227:128,crop=112:112:58:8", "320x240": "170:128,crop=112:112:29:8",
		"64x96": "128:192,crop=112:112:8:40", "128x128": "128:128,crop=112:112:8:8",
	} {
		path := encoded(t, fmt.Sprintf("-i %s -ss 5 -frames:v 1 -vf scale=%s,setsar=1 -colorspace bt709", testenv.Sample(t), size))
		want := testenv.FFmpeg(t, "-i", path, "-sws_flags", "bilinear", "-vf", "format=rgb24,format=gbrp,scale="+filter, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
		assert.Less(t, meanDifference(want, middleOf(t, path, 128, 112)), 0.3, size)
	}
}

func TestMiddleIsTheSameHoweverThePictureIsStored(t *testing.T) {
	sample := "-i " + testenv.Sample(t) + " -ss 5 -frames:v 1 -qp 0 "
	want := middleOf(t, encoded(t, sample), 224, 224)
	for name, path := range map[string]string{
		"turned":      encoded(t, "-display_rotation 90 -i "+encoded(t, sample+"-vf transpose=clock -colorspace smpte170m")+" -c copy"),
		"wide pixels": encoded(t, sample+"-vf scale=480:272"),
		"deep":        encoded(t, sample+"-pix_fmt yuv444p10le"),
		"full range":  encoded(t, sample+"-vf scale=out_range=pc:out_color_matrix=bt709"),
	} {
		assert.Less(t, meanDifference(want, middleOf(t, path, 224, 224)), 1.6, name)
	}
	for _, size := range []string{"2x2", "2000x2", "2x2000"} {
		square := middleOf(t, encoded(t, "-f lavfi -i color=0xC03020:s="+size+" -frames:v 1 -vf format=rgb24,scale=out_color_matrix=bt709,format=yuv420p"), 224, 224)
		assert.InDeltaSlice(t, []byte{192, 48, 32}, square[len(square)-3:], 4, size)
	}
}
