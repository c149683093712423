package features

import (
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/features/detr"
	"situ/features/motion"
	"situ/features/picture"
	"situ/features/xclip"
)

// Analyser takes the windows of one run through the networks, in order. It is not safe for concurrent use.
type Analyser struct {
	models *Models
	detect func(picture.View) ([]detr.Detection, error)
	embed  func([xclip.Frames]picture.View) ([][]float32, error)
	memory Memory
}

// NewAnalyser returns an analyser for a new run.
func (m *Models) NewAnalyser() *Analyser {
	return &Analyser{models: m, detect: m.detector.Detect, embed: m.video.Embed}
}

// Restore makes it go on as it would have after the window that has this memory.
func (a *Analyser) Restore(m Memory) { a.memory = m }

// Analyse finds a window's objects, and embeds its frames.
func (a *Analyser) Analyse(decoded *decode.Window) (*Window, error) { return a.analyse(decoded, false) }

// Skim is Analyse for a machine that cannot keep up. The detector sees half as many frames, and
// the window's Senses take no second look at any region, except for poses.
func (a *Analyser) Skim(decoded *decode.Window) (*Window, error) { return a.analyse(decoded, true) }

func (a *Analyser) analyse(decoded *decode.Window, reduced bool) (*Window, error) {
	w := &Window{
		Start: seconds(decoded.Start), End: seconds(decoded.End), Frames: make([]Frame, len(decoded.Frames)),
		Reduced: reduced, Shortcuts: a.models.Shortcuts,
	}
	before := a.memory
	a.memory = Memory{} // Nothing outlasts a gap or a failure.
	if w.Gap() {
		return w, nil
	}
	// Repeats share the images that are made of the first.
	frames := slices.Clone(decoded.Frames)
	for i, f := range decoded.Frames {
		w.Frames[i].Time, w.Frames[i].Bounds = seconds(f.Time), picture.Bounds(f)
		frames[i] = frames[slices.IndexFunc(frames, f.Repeats)]
	}
	w.Senses = &senses{a.models, w, frames}
	for k := range w.Keys {
		w.Keys[k] = (2*k + 1) * len(w.Frames) / (2 * len(w.Keys))
		w.Frames[w.Keys[k]].Key = !reduced || k%2 == 1
	}
	if err := shrink(w, frames); err != nil {
		return w, err
	}
	var group errgroup.Group
	group.Go(func() error { return a.embedScene(w, frames, before.Scene) })
	group.Go(func() error { return survey{a.detect, w, frames, before.Flicker}.run(before.Sighting) })
	if err := group.Wait(); err != nil {
		return w, err
	}
	a.memory = w.Memory
	return w, nil
}

// shrink gives each frame its thumbnail.
func shrink(w *Window, frames []*decode.Frame) error {
	var group errgroup.Group
	for i, f := range frames {
		if slices.Index(frames, f) == i {
			group.Go(func() (err error) { w.Frames[i].Thumbnail, err = motion.NewThumbnail(f); return err })
		}
	}
	err := group.Wait()
	for i, f := range frames {
		w.Frames[i].Thumbnail = w.Frames[slices.Index(frames, f)].Thumbnail
	}
	return err
}

// embedScene sets the window's Vectors, to those of an earlier one if it shows the same scene.
func (a *Analyser) embedScene(w *Window, frames []*decode.Frame, last *Scene) (err error) {
	if w.Shortcuts && last.shows(w) {
		w.Vectors, w.Memory.Scene = last.Vectors, last
		return nil
	}
	var clip [xclip.Frames]picture.View
	for k, i := range w.Keys {
		clip[k] = picture.Centre(frames[i], xclip.Side)
	}
	if w.Vectors, err = a.embed(clip); err == nil && w.Shortcuts {
		w.Memory.Scene = sceneOf(w)
	}
	return err
}

// seconds rounds to the millisecond, as records do.
func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
