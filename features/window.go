package features

import (
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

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
	// Reused marks a window whose picture did not change, so that one detection served all its Keys.
	Reused bool
	// Reduced marks a window from Skim.
	Reduced bool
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

// Analyse does the work on a window that depends on no other window.
func (m *Models) Analyse(decoded *decode.Window) (*Window, error) { return m.analyse(decoded, false) }

// Skim is Analyse for a machine that cannot keep up. The detector sees half as many frames, and
// the window's Senses take no second look at any region, except for poses.
func (m *Models) Skim(decoded *decode.Window) (*Window, error) { return m.analyse(decoded, true) }

func (m *Models) analyse(decoded *decode.Window, reduced bool) (*Window, error) {
	w := &Window{Start: seconds(decoded.Start), End: seconds(decoded.End), Frames: make([]Frame, len(decoded.Frames)), Reduced: reduced}
	if w.Gap() {
		return w, nil
	}
	w.Senses = &senses{m, w, decoded.Frames}
	var clip [xclip.Frames]picture.View
	for k := range w.Keys {
		w.Keys[k] = (2*k + 1) * len(w.Frames) / (2 * len(w.Keys))
		w.Frames[w.Keys[k]].Key = !reduced || k%2 == 1
		clip[k] = picture.Centre(decoded.Frames[w.Keys[k]], xclip.Side)
	}
	var group errgroup.Group
	group.Go(func() (err error) { w.Vectors, err = m.video.Embed(clip); return err })
	for i, f := range decoded.Frames {
		out := &w.Frames[i]
		out.Time, out.Bounds = seconds(f.Time), picture.Bounds(f)
		var err error
		if out.Thumbnail, err = motion.NewThumbnail(f); err != nil {
			return w, errors.Join(err, group.Wait())
		}
	}
	like := w.likenesses()
	for i, first := range like {
		if i == first {
			group.Go(func() error { return m.detect(&w.Frames[i], decoded.Frames[i]) })
		}
	}
	err := group.Wait()
	for i, first := range like {
		w.Frames[i].Objects, w.Frames[i].Light = w.Frames[first].Objects, w.Frames[first].Light
	}
	w.Reused = !reduced && len(like) > 1 && like[w.Keys[len(w.Keys)-1]] == w.Keys[0]
	return w, err
}

// likenesses maps each key frame to the one whose detections it takes: itself, unless it shows
// just what an earlier one of the window does.
func (w *Window) likenesses() map[int]int {
	const unchanged = 0.0004 // About fifteen pixels of a thumbnail.
	like, first := map[int]int{}, 0
	for i, b := range w.Frames {
		if !b.Key {
			continue
		}
		a := w.Frames[first]
		if len(like) == 0 || a.Bounds != b.Bounds || motion.Diff(a.Thumbnail, b.Thumbnail, picture.Point{}).In(b.Bounds) > unchanged {
			first = i
		}
		like[i] = first
	}
	return like
}

func (m *Models) detect(out *Frame, f *decode.Frame) (err error) {
	if out.Objects, err = m.detector.Detect(detr.View(f)); err != nil {
		return err
	}
	image, err := colourImage(f)
	if err == nil {
		out.Light = colour.Measure(image)
	}
	return err
}

// seconds rounds to the millisecond, as records do.
func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

// colourImage is the picture that the detector has had made already.
func colourImage(f *decode.Frame) (*decode.Image, error) {
	v := detr.View(f)
	return f.RGB(v.Width, v.Height)
}

type senses struct {
	models *Models
	window *Window
	frames []*decode.Frame
}

func (s *senses) Pose(frame int, regions ...picture.Square) ([]pose.Pose, error) {
	return s.models.pose.Estimate(s.frames[frame], regions...)
}

func (s *senses) Search(frame int, region picture.Square) ([]detr.Detection, error) {
	if s.window.Reduced {
		return nil, nil
	}
	return s.models.detector.Detect(detr.CloseUp(s.frames[frame], region))
}

func (s *senses) Colours(frame int, box picture.Box) (colour.Palette, error) {
	f := s.frames[frame]
	image, err := colourImage(f)
	if err != nil {
		return colour.Palette{}, err
	}
	return s.window.Frames[frame].Light.Of(image, box.Scaled(float64(image.Width)/float64(f.Width), float64(image.Height)/float64(f.Height))), nil
}

func (s *senses) Embed(regions [xclip.Frames]picture.Square) ([][]float32, error) {
	if s.window.Reduced {
		return s.window.Vectors, nil
	}
	var clip [xclip.Frames]picture.View
	for k, region := range regions {
		clip[k] = picture.Region(s.frames[s.window.Keys[k]], region, xclip.Side, xclip.Side)
	}
	return s.models.video.Embed(clip)
}
