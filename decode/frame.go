package decode

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asticode/go-astiav"
)

// maxPixelAspect is the most that a pixel may be stretched. A header that says more is ignored.
const maxPixelAspect = 8

// Frame is a decoded picture. It is safe for concurrent use until its window is released.
type Frame struct {
	// Time is the frame's presentation time, from the run's first frame.
	Time time.Duration
	// Width and Height are as displayed: after pixel aspect and rotation.
	Width, Height int
	// Sketched is for Sketch.Draw to set.
	Sketched any

	// picture is the same for a frame and its repeats.
	picture     uint64
	orientation orientation
	bytes       int64
	refs        atomic.Int32 // A frame that is held on display belongs to several windows.

	mu     sync.Mutex
	av     *astiav.Frame
	images []*Image
	// lease is set where av is a Surface, once a window has settled the frame.
	lease   Lease
	settled bool
}

// pictures counts all that have been decoded.
var pictures atomic.Uint64

// newFrame moves the picture out of decoded.
func newFrame(decoded *astiav.Frame, pixelAspect astiav.Rational) *Frame {
	f := &Frame{
		Width: decoded.Width(), Height: decoded.Height(),
		orientation: orientationOf(frameOf(decoded).displayMatrix()),
		bytes:       frameOf(decoded).bytes(),
		av:          astiav.AllocFrame(),
		picture:     pictures.Add(1),
	}
	f.av.MoveRef(decoded)
	if a := pixelAspect.Float64(); a >= 1.0/maxPixelAspect && a <= maxPixelAspect {
		f.Width = max(1, int(math.Round(float64(f.Width)*a)))
	}
	f.Width, f.Height = f.orientation.size(f.Width, f.Height)
	return f.retain()
}

// again returns a new frame with the same picture.
func (f *Frame) again() *Frame {
	f.mu.Lock()
	defer f.mu.Unlock()
	repeat := &Frame{Width: f.Width, Height: f.Height, picture: f.picture, orientation: f.orientation, bytes: f.bytes, av: f.av.Clone()}
	return repeat.retain()
}

// Repeats reports whether both frames are of one decoded picture, as in a lull.
func (f *Frame) Repeats(other *Frame) bool { return f.picture == other.picture }

// RGB returns the whole displayed picture, upright and in full-range SDR, scaled to exactly width by height.
// Each size is made once, and is shared by all who ask for it: do not write to it.
func (f *Frame) RGB(width, height int) (*Image, error) {
	if width <= 0 || height <= 0 || width > maxPixels*maxPixelAspect/height {
		return nil, fmt.Errorf("cannot scale a picture to %dx%d", width, height)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.av == nil {
		return nil, errReleased
	}
	for _, im := range f.images {
		if im.Width == width && im.Height == height {
			return im, nil
		}
	}
	width, height = f.orientation.size(width, height)
	im := newImage(width, height, 3)
	if err := f.convert(im); err != nil {
		im.recycle()
		return nil, fmt.Errorf("cannot convert a %s picture to RGB: %w", f.av.PixelFormat(), err)
	}
	im = f.orientation.apply(im)
	f.images = append(f.images, im)
	return im, nil
}

func (f *Frame) retain() *Frame {
	f.refs.Add(1)
	return f
}

// release drops one reference, and frees the picture with the last. A nil frame has none.
func (f *Frame) release() {
	if f != nil && f.refs.Add(-1) <= 0 {
		f.dropPicture()
	}
}

func (f *Frame) dropPicture() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, im := range f.images {
		im.recycle()
	}
	if f.av != nil {
		f.av.Free()
	}
	f.av, f.images = nil, nil
}
