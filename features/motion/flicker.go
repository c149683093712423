package motion

import "situ/features/picture"

const (
	// A cell is hot, and so is passed over, from this heat on. Each comparison adds or takes one.
	hot, hottest = 3, 8
	// maxFlicker is the greatest share of a picture that is passed over: a clock, but not a bush that someone could hide in.
	maxFlicker = 0.015
)

// Flicker holds the heat of each cell of a thumbnail: how often it has changed with nobody there, as a camera's clock does.
// It is never changed.
type Flicker []uint8

// Learn returns the flicker after a change that was of no object.
func (f Flicker) Learn(c Change) Flicker {
	next := make(Flicker, c.mask.width/cell*(c.mask.height/cell))
	if len(f) == len(next) {
		copy(next, f)
	}
	for i, heat := range next {
		if x, y := c.corner(i); c.changed.over(x, y, x+cell, y+cell) > 0 {
			next[i] = min(heat+1, hottest)
		} else {
			next[i] = max(heat, 1) - 1
		}
	}
	return next
}

// Hide leaves the hot cells out of a change, unless they are too many.
func (f Flicker) Hide(c Change) Change {
	var boxes []picture.Box
	for i, heat := range f {
		if heat >= hot {
			x, y := c.corner(i)
			box := picture.Box{Left: float64(x), Top: float64(y), Right: float64(x + cell), Bottom: float64(y + cell)}
			boxes = append(boxes, box.Part(-0.5, -0.5, 1.5, 1.5).Scaled(1/c.scale, 1/c.scale))
		}
	}
	if float64(len(boxes)) > maxFlicker*float64(len(f)) {
		return c
	}
	return c.Without(boxes...)
}
