package decode

import (
	"slices"
	"time"
)

// Sketch lets a reader have many frames in little memory. It takes what it needs of each frame as soon as
// that is decoded, and most frames then lose their picture.
type Sketch struct {
	// Draw is lent each frame in turn. One for which it fails stays whole.
	Draw func(Shown) error
	// Whole, unless it is 0, is a Step whose frames stay whole: those of Window.Thin.
	Whole time.Duration
}

// Shown is a frame with its place among the others.
type Shown struct {
	*Frame
	// Before is the time of the frame before it, or negative for the first. Until is when it leaves the display.
	Before, Until time.Duration
}

// Opens reports whether the frame is the first of its cell, so that the given Step samples it.
func (s Shown) Opens(step time.Duration) bool { return grid(step).opens(s.Time, s.Before) }

// sketcher holds back a frame, since only the next tells how long it is shown.
type sketcher struct {
	Sketch
	waiting []Shown
}

// then returns a function that notes each frame, and passes it to add.
func (s *sketcher) then(add func(*Frame)) func(*Frame) {
	if s.Draw == nil {
		return add
	}
	return func(f *Frame) {
		shown := Shown{Frame: f.retain(), Before: -1}
		if n := len(s.waiting); n > 0 {
			shown.Before, s.waiting[n-1].Until = s.waiting[n-1].Time, f.Time
		}
		s.waiting = append(s.waiting, shown)
		add(f)
	}
}

// catchUp sketches all the frames but the latest, and that one too once the source has ended.
func (s *sketcher) catchUp(d *decoder, ended bool) {
	count := max(0, len(s.waiting)-1)
	if ended && len(s.waiting) > 0 {
		s.waiting[count].Until, count = d.clock.end(), count+1
	}
	for _, shown := range s.waiting[:count] {
		next, windowEnd := shown.Until, shown.Time.Truncate(WindowLength)+WindowLength
		if next-shown.Time > maxHold {
			shown.Until = windowEnd
		}
		// A failure comes again to whoever reads the window. A window's last frame may be held over into the next.
		if d.card.settle(shown.Frame) == nil && s.Draw(shown) == nil && next < windowEnd && (s.Whole == 0 || !shown.Opens(s.Whole)) {
			shown.dropPicture()
		}
		shown.release()
	}
	s.waiting = slices.Delete(s.waiting, 0, count)
}

func (s *sketcher) discard() {
	for _, shown := range s.waiting {
		shown.release()
	}
}
