package features

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/features/colour"
	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
)

const (
	// fidget is the share of a person's box that may change without moving it.
	fidget = 0.03
	// unseenActor is the share of the picture whose change may be someone whom the detector has missed.
	unseenActor = 0.003
)

// survey gives one window's key frames their objects. With shortcuts, it runs the detector on as few as it can.
type survey struct {
	detect  func(picture.View) ([]detr.Detection, error)
	window  *Window
	frames  []*decode.Frame
	flicker motion.Flicker
}

// run goes on from the last sighting, which may be nil, and leaves its own in the window's Memory.
func (s survey) run(last *Sighting) (err error) {
	w := s.window
	var keys []int
	for i, f := range w.Frames {
		if f.Key {
			keys = append(keys, i)
		}
	}
	if !w.Shortcuts {
		var group errgroup.Group
		for _, i := range keys {
			group.Go(func() error { _, err := s.look(i); return err })
		}
		return group.Wait()
	}
	w.Memory.Flicker = s.flicker
	if last.stale(w.Frames[keys[0]].Time) {
		if last, err = s.follow(last, keys[0]); err != nil {
			return err
		}
	}
	keys = s.reuse(last, keys)
	w.Memory.Sighting, w.Reused = last, len(keys) == 0
	if w.Reused {
		return nil
	}
	end := len(keys) - 1
	if w.Memory.Sighting, err = s.follow(last, keys[end]); err != nil {
		return err
	}
	return s.bridge(last, keys[:end], w.Memory.Sighting)
}

// look runs the detector on a frame.
func (s survey) look(i int) (_ *Sighting, err error) {
	f := &s.window.Frames[i]
	if f.Objects, err = s.detect(detr.View(s.frames[i])); err != nil {
		return nil, err
	}
	image, err := colourImage(s.frames[i])
	if err != nil {
		return nil, err
	}
	f.Light = colour.Measure(image)
	return &Sighting{f.still(), f.Objects, f.Light, f.Time}, nil
}

// follow looks at a frame, and learns from what has changed since the last sighting if that was no object.
func (s survey) follow(last *Sighting, i int) (*Sighting, error) {
	seen, err := s.look(i)
	if err != nil || last == nil {
		return seen, err
	}
	change, ok := last.compare(seen.Still)
	if ok && !slices.ContainsFunc(slices.Concat(last.Objects, seen.Objects), func(d detr.Detection) bool { return stirs(d, change) }) {
		s.window.Memory.Flicker = s.flicker.Learn(change)
		if change.In(seen.Bounds) < unseenActor {
			seen.Calm = last.Calm
		}
	}
	return seen, nil
}

// reuse gives a sighting's objects to the leading frames that show just the same, and returns the rest.
func (s survey) reuse(seen *Sighting, keys []int) []int {
	for n, i := range keys {
		f := &s.window.Frames[i]
		if repeat := n > 0 && f.Thumbnail == s.window.Frames[keys[n-1]].Thumbnail; !repeat && !s.same(seen, f.still()) {
			return keys[n:]
		}
		f.Objects, f.Light = seen.Objects, seen.Light
	}
	return nil
}

// same reports whether a frame differs from a sighting only by noise, flicker and fidgets.
func (s survey) same(seen *Sighting, f Still) bool {
	change, ok := seen.compare(f)
	if !ok || change.Faint() {
		return ok
	}
	var resting []picture.Box
	for _, d := range seen.Objects {
		if d.Class == "person" && d.Score > 0.9 && change.In(d.Box) < fidget {
			resting = append(resting, d.Box)
		}
	}
	return s.flicker.Hide(change).Without(resting...).Faint()
}

// bridge gives objects to the frames between two sightings. Where those do not explain them, it looks at the middle one.
func (s survey) bridge(from *Sighting, keys []int, to *Sighting) error {
	keys = s.reuse(from, keys)
	backwards := slices.Clone(keys)
	slices.Reverse(backwards)
	if keys = keys[:len(s.reuse(to, backwards))]; len(keys) == 0 || s.glide(from, keys, to) {
		return nil
	}
	half := len(keys) / 2
	middle, err := s.look(keys[half])
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return s.bridge(from, keys[:half], middle) })
	group.Go(func() error { return s.bridge(middle, keys[half+1:], to) })
	return group.Wait()
}
