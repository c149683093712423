package decode

import "time"

// EveryFrame is a Step that samples all frames. Unlike 0, it also gives each window the frame that is on display at its start.
const EveryFrame = time.Nanosecond

// Thin returns the window that a source with the given Step would have given in w's place. The Step of w's own source
// must divide it. It only borrows w's frames: it is valid until w is released, and needs no Release.
func (w *Window) Thin(step time.Duration) *Window {
	thin, g := *w, grid(step)
	thin.Frames, thin.bytes, thin.released = nil, 0, true
	for i, f := range w.Frames {
		sampled := i == 0 || g.opens(f.Time, w.Frames[i-1].Time)
		if f.Time < w.Start { // It is held over, and needed only if the first cell has no frame of its own.
			sampled = i+1 == len(w.Frames) || g.cell(w.Frames[i+1].Time) > w.Start
		}
		if sampled {
			thin.Frames, thin.bytes = append(thin.Frames, f), thin.bytes+f.bytes
		}
	}
	return &thin
}

// opens reports whether a frame is the first of its cell, given the time of the one before it.
func (g grid) opens(t, before time.Duration) bool { return before < 0 || g.cell(t) > g.cell(before) }
