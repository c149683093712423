package decode

import "time"

// WindowLength is the span of one event.
const WindowLength = 2 * time.Second

// Window is a span of a source, with the frames sampled from it.
type Window struct {
	// Start and End count from the run's first frame. Each window starts where the one before it ended.
	Start, End time.Duration
	// Frames are in order, and empty only in a gap. The first may be held over from before Start.
	Frames []*Frame
	// Gap marks a hole in the timestamps.
	Gap bool
	// After is where a file can be resumed.
	After Bookmark
	// Epoch is the sender's own clock at time 0, or zero if it tells none.
	Epoch time.Time
	// Arrived is when Next returned it. That call Took so long, of which it Waited a part for input.
	Arrived      time.Time
	Took, Waited time.Duration

	bytes    int64
	released bool
}

// Bytes is the memory of the decoded frames. It never changes, so it leaves out the images made from them.
func (w *Window) Bytes() int64 { return w.bytes }

// Release frees the frames and their images. Further calls do nothing.
func (w *Window) Release() {
	if w.released {
		return
	}
	w.released = true
	for _, f := range w.Frames {
		f.release()
	}
}

// add appends f, unless it is the last frame already.
func (w *Window) add(f *Frame) {
	if n := len(w.Frames); n > 0 && w.Frames[n-1] == f {
		return
	}
	w.Frames = append(w.Frames, f.retain())
	w.bytes += f.bytes
}
