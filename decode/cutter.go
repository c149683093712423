package decode

import "time"

const (
	// minPiece is the shortest last piece that stands as a window of its own.
	minPiece = 500 * time.Millisecond
	// maxHold is the longest that a frame stays on display. A longer wait for the next is a gap.
	maxHold = 10 * time.Second
)

// grid divides each window into cells of this length. The first frame in each cell is sampled.
type grid time.Duration

// cell returns the start of the cell that holds t.
func (g grid) cell(t time.Duration) time.Duration {
	if g <= 0 {
		return t
	}
	return t - t%WindowLength%time.Duration(g)
}

// cutter samples frames and gathers them into windows.
type cutter struct {
	grid grid
	live bool // Windows do not wait to be joined by a last piece.

	last    *Frame    // The frame on display.
	open    *Window   // The window that holds the present.
	waiting *Window   // The one before, while the open one may still join it.
	ready   []*Window // Complete.
}

// add takes the next frame. Times never decrease.
func (c *cutter) add(f *Frame) {
	switch {
	case c.last == nil:
		c.begin(f.Time.Truncate(WindowLength))
	case f.Time-c.last.Time > maxHold:
		c.leap(f.Time.Truncate(WindowLength))
	default:
		for f.Time >= c.open.End {
			c.roll()
		}
		if c.grid > 0 && len(c.open.Frames) == 0 && c.grid.cell(f.Time) > c.open.Start {
			c.open.add(c.last)
		}
	}
	if c.last == nil || c.grid.cell(f.Time) > c.grid.cell(c.last.Time) {
		c.open.add(f)
	}
	c.last.release()
	c.last = f.retain()
	if c.live || f.Time >= c.open.Start+minPiece {
		c.deliver()
	}
}

// finish completes the windows up to end, where the last frame ends.
func (c *cutter) finish(end time.Duration) {
	if c.last == nil {
		return
	}
	for end > c.open.End {
		c.roll()
	}
	c.open.End = end
	if c.waiting != nil && end-c.open.Start < minPiece {
		for _, f := range c.open.Frames {
			if f.Time >= c.open.Start {
				c.waiting.add(f)
			}
		}
		c.waiting.End = end
		c.open.Release()
	} else {
		c.seal()
	}
	c.deliver()
	c.last.release()
	c.last, c.open = nil, nil
}

// pop returns the next complete window, or nil.
func (c *cutter) pop() *Window {
	if len(c.ready) == 0 {
		return nil
	}
	w := c.ready[0]
	c.ready = c.ready[1:]
	return w
}

// discard releases all that has not been popped.
func (c *cutter) discard() {
	c.finish(0)
	for w := c.pop(); w != nil; w = c.pop() {
		w.Release()
	}
}

func (c *cutter) begin(start time.Duration) {
	c.open = &Window{Start: start, End: start + WindowLength}
}

func (c *cutter) roll() {
	c.seal()
	c.begin(c.open.End)
}

// leap puts one gap between the open window and the one at start.
func (c *cutter) leap(start time.Duration) {
	c.seal()
	c.deliver()
	c.ready = append(c.ready, &Window{Start: c.open.End, End: start, Gap: true})
	c.begin(start)
}

// seal makes the open window the waiting one.
func (c *cutter) seal() {
	if len(c.open.Frames) == 0 {
		c.open.add(c.last)
	}
	c.deliver()
	c.waiting = c.open
}

func (c *cutter) deliver() {
	if c.waiting != nil {
		c.ready = append(c.ready, c.waiting)
		c.waiting = nil
	}
}
