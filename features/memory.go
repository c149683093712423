package features

import (
	"situ/decode"
	"situ/features/colour"
	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
)

const (
	// longestReuse is how many seconds a result serves at most.
	longestReuse = 30
	// sameScene is the share of the picture that may change without changing its embedding much.
	sameScene = 0.012
)

// Memory holds the results that a run's next window may reuse. It can be encoded, and is never changed.
type Memory struct {
	Sighting *Sighting
	Scene    *Scene
	Flicker  motion.Flicker
}

// Still is a frame that others are compared with.
type Still struct {
	Time      float64
	Bounds    picture.Box
	Thumbnail motion.SavedThumbnail
}

func (f *Frame) still() Still { return Still{f.Time, f.Bounds, f.Thumbnail.Save()} }

// compare returns what has changed in another frame, unless that is of another size or in other light.
func (s Still) compare(other Still) (change motion.Change, ok bool) {
	before, after := s.Thumbnail.Restore(), other.Thumbnail.Restore()
	if s.Bounds != other.Bounds || !motion.LitAlike(before, after) {
		return change, false
	}
	return motion.Diff(before, after, picture.Point{}), true
}

// alike reports whether nothing has changed between two frames.
func alike(a, b *decode.Frame) bool {
	var stills [2]Still
	for i, f := range []*decode.Frame{a, b} {
		thumbnail, err := motion.NewThumbnail(f)
		if err != nil {
			return false // The failure comes again to the Analyser.
		}
		stills[i] = Still{Bounds: picture.Bounds(f), Thumbnail: thumbnail.Save()}
	}
	change, ok := stills[0].compare(stills[1])
	return ok && change.Faint()
}

// Sighting is what the detector found in a frame.
type Sighting struct {
	Still
	Objects []detr.Detection
	Light   colour.Light
	// Calm is the time since which nothing has moved.
	Calm float64
}

// stale reports whether the detector should look again though nothing has changed. It misses someone now and
// then, so it does that soon after they come to rest, and then ever less often.
func (s *Sighting) stale(now float64) bool {
	return s == nil || now-s.Time > min(max(s.Time-s.Calm, decode.WindowLength.Seconds()), longestReuse)
}

// Scene is the embedding of a window in which little changed.
type Scene struct {
	Still
	Vectors [][]float32
}

// sceneOf returns nil unless the window's vectors may stand for another's.
func sceneOf(w *Window) *Scene {
	if s := (&Scene{w.Frames[w.Keys[len(w.Keys)/2]].still(), w.Vectors}); s.shows(w) {
		return s
	}
	return nil
}

func (s *Scene) shows(w *Window) bool {
	if s == nil || w.Start-s.Time >= longestReuse {
		return false
	}
	for k, i := range w.Keys {
		if k > 0 && w.Frames[i].Thumbnail == w.Frames[w.Keys[k-1]].Thumbnail {
			continue
		}
		if change, ok := s.compare(w.Frames[i].still()); !ok || change.In(s.Bounds) > sameScene {
			return false
		}
	}
	return true
}
