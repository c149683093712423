package extract

import (
	"time"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/internal/nn"
)

// Event is one model's vectors for one window, in the form of events.Features.
type Event struct {
	Description
	Dim int
	// Spans are in seconds, to the millisecond.
	Spans [][2]float64
	// Vectors holds a row of little-endian float16 for each span.
	Vectors []byte
}

// Decoding changes options whose Step is features.Step, so that the source's windows also serve Events. Window.Thin,
// with that Step, gives the windows that the old options would have. Only those frames stay whole.
func (s Set) Decoding(o decode.Options) decode.Options {
	if len(s) > 0 {
		o.Step, o.Sketch = s.step(), decode.Sketch{Whole: wholeStep, Draw: s.sketch}
	}
	return o
}

// step is a grid that has every frame that a model needs.
func (s Set) step() time.Duration {
	step := wholeStep
	for _, m := range s {
		if !m.spec.byEvent() {
			return decode.EveryFrame
		}
		step = min(step, m.spec.eventStep)
	}
	return step
}

// sparse reports whether the model's frames stay whole, so that it draws only those that it uses.
func (m *Model) sparse() bool { return m.spec.byEvent() && m.spec.eventStep == wholeStep }

// sketch draws a frame for each model that may come to see it.
func (s Set) sketch(f decode.Shown) (err error) {
	kept := squares{}
	f.Sketched = kept
	for _, m := range s {
		if !m.spec.byEvent() || !m.sparse() && f.Opens(m.spec.eventStep) {
			if kept[m.spec.Network], err = m.spec.draw(f.Frame); err != nil {
				return err
			}
		}
	}
	return nil
}

// Events returns each model's vectors for a window, from that window alone, or none for a gap. It is safe for concurrent use.
func (s Set) Events(w *decode.Window) ([]Event, error) {
	if w.Gap {
		return nil, nil
	}
	events := make([]Event, len(s))
	var group errgroup.Group
	for i, m := range s {
		group.Go(func() (err error) { events[i], err = m.event(w); return err })
	}
	return events, group.Wait()
}

func (m *Model) event(w *decode.Window) (Event, error) {
	e := Event{Description: m.Description}
	clips, err := m.spec.windowClips(w)
	if err != nil {
		return e, err
	}
	vectors, err := m.run(clips...)
	seconds := func(d time.Duration) float64 { return float64(d.Round(time.Millisecond).Milliseconds()) / 1000 }
	for _, v := range vectors {
		e.Dim, e.Spans = len(v.Values), append(e.Spans, [2]float64{seconds(v.Start), seconds(v.End)})
		e.Vectors = append(e.Vectors, nn.Halves(v.Values)...)
	}
	return e, err
}
