package daemon

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/events"
	"situ/features"
	"situ/features/motion"
	"situ/features/picture"
	"situ/internal/testenv"
)

// scene is a flat picture with a speckled square of some side.
func scene(side int) features.Frame {
	const width, height = 256, 144
	image, random := &decode.Image{Pix: make([]byte, 3*width*height), Stride: 3 * width, Width: width, Height: height}, rand.New(rand.NewPCG(1, 2))
	for i := range width * height {
		grey := byte(128)
		if i%width < side && i/width < side {
			grey = byte(random.IntN(2) * 255)
		}
		copy(image.Pix[3*i:], []byte{grey, grey, grey})
	}
	return features.Frame{Bounds: picture.Box{Right: width, Bottom: height}, Thumbnail: motion.FromImage(image, 1)}
}

func TestAPictureIsSharedWhileItIsTrue(t *testing.T) {
	const none, hand, crowd = 0, 10, 60
	for _, c := range []struct {
		was, is events.State
		change  int
		age     float64
		camera  bool
		shared  bool
	}{
		{events.Active, events.Active, none, 58, true, true},
		{events.Active, events.Active, none, 60, true, false},
		{events.Active, events.Active, hand, 2, true, false},
		{events.Active, events.Idle, none, 2, true, false},
		{events.Idle, events.Idle, hand, 30, true, true},
		{events.Idle, events.Idle, crowd, 8, true, true},
		{events.Idle, events.Idle, crowd, 10, true, false},
		{events.Idle, events.Idle, crowd, 2, false, false},
	} {
		a := album{last: scene(none).Thumbnail, taken: 100, state: c.was}
		assert.Equal(t, c.shared, a.shows(scene(c.change), events.Record{State: c.is, End: 100 + c.age}, c.camera), "%+v", c)
	}
}

// BenchmarkPhotograph scales and encodes frames of 1080p.
func BenchmarkPhotograph(b *testing.B) {
	path := filepath.Join(b.TempDir(), "a.mp4")
	testenv.FFmpeg(b, "-i", testenv.Data(b, "cameras", "nvidia_retail_1080p_hevc.mp4"), "-an", "-t", "2", "-preset", "ultrafast", path)
	for b.Loop() {
		b.StopTimer()
		source, err := decode.Open(b.Context(), path, decode.Options{Step: decode.WindowLength})
		require.NoError(b, err)
		w, err := source.Next()
		require.NoError(b, err)
		b.StartTimer()
		_, err = photograph(w.Frames[0])
		b.StopTimer()
		require.NoError(b, err)
		w.Release()
		source.Close()
		b.StartTimer()
	}
}
