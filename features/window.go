package features

import (
	"situ/decode"
	"situ/features/colour"
	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
	"situ/features/pose"
	"situ/features/xclip"
)

// Step is how often the models need a frame. The detector and X-CLIP take every other one; those
// between serve motion and pose.
const Step = decode.WindowLength / (2 * xclip.Frames)

// Frame is what is known of a sampled frame without asking.
type Frame struct {
	// Time is in seconds from the run's first frame.
	Time float64
	// Bounds is the whole displayed picture.
	Bounds    picture.Box
	Thumbnail *motion.Thumbnail
	// Key marks the frames that have Objects and Light.
	Key     bool
	Objects []detr.Detection
	Light   colour.Light
}

// Window is an analysed window. Its methods work until the decoded window is released.
type Window struct {
	// Start and End are in seconds from the run's first frame.
	Start, End float64
	Frames     []Frame
	// Keys indexes the frames that Vectors describes. A short window repeats some.
	Keys    [xclip.Frames]int
	Vectors [][]float32
	// Reused marks a window whose picture did not change, so that one detection, perhaps an earlier window's, served all its Keys.
	Reused bool
	// Reduced marks a window from Skim.
	Reduced bool
	// Shortcuts allows its reader to reuse results too.
	Shortcuts bool
	// Memory is the Analyser's after this window.
	Memory Memory
	Senses
}

// Gap reports whether the window is a span without video.
func (w *Window) Gap() bool { return len(w.Frames) == 0 }

// Senses answers questions about a window's pixels. Frames are named by their index.
type Senses interface {
	// Pose returns the body in each region.
	Pose(frame int, regions ...picture.Square) ([]pose.Pose, error)
	// Search runs the detector on a part of a frame, enlarged.
	Search(frame int, region picture.Square) ([]detr.Detection, error)
	// Colours returns the palette of a box in a key frame.
	Colours(frame int, box picture.Box) (colour.Palette, error)
	// Embed returns a vector for a region of each of the window's Keys.
	Embed(regions [xclip.Frames]picture.Square) ([][]float32, error)
}
