package motion

import (
	"math"
	"slices"

	"situ/features/picture"
)

// cell is the side, in pixels, of the squares into which change is gathered.
const cell = 4

// Change marks the pixels that differ between two pictures.
type Change struct {
	scale   float64
	mask    plane
	changed sums
}

// Diff compares two frames, between which the scenery moved by shift.
func Diff(before, after *Thumbnail, shift picture.Point) Change {
	dx, dy := int(math.Round(shift.X*after.scale)), int(math.Round(shift.Y*after.scale))
	return newChange(diff(before.texture, after.texture, dx, dy), after.scale)
}

func newChange(mask plane, scale float64) Change { return Change{scale, mask, mask.sums()} }

// diff is 1 where b differs from a, shifted.
func diff(a, b plane, dx, dy int) plane {
	mask := newPlane(b.width, b.height)
	left, right := max(dx, 0), min(b.width, a.width+dx)
	if left >= right || dx == 0 && dy == 0 && &a.pix[0] == &b.pix[0] { // A repeated frame shares its thumbnail.
		return mask
	}
	var histogram [64]int
	for y := max(dy, 0); y < min(b.height, a.height+dy); y++ {
		after := b.pix[y*b.width:][left:right]
		before, out := a.pix[(y-dy)*a.width+left-dx:][:len(after)], mask.pix[y*b.width+left:][:len(after)]
		for x, v := range after {
			// Strong edges flicker with shake, light and compression, so they must change in proportion.
			difference := max(abs(before[x]-v)-min(abs(before[x]), abs(v))/2, 0)
			out[x] = int16(difference)
			histogram[min(difference, 63)]++
		}
	}
	// Most of a picture does not move, so what most of it shows is noise.
	noise := 0
	for below := histogram[0]; below < len(mask.pix)*6/10 && noise < 63; below += histogram[noise] {
		noise++
	}
	threshold := int16(7 + 3*noise)
	for i, difference := range mask.pix {
		mask.pix[i] = min(max(difference-threshold, 0), 1)
	}
	return mask
}

// pixels rounds a box, and cuts it to the plane.
func (p plane) pixels(box picture.Box) (left, top, right, bottom int) {
	at := func(v float64, limit int) int { return min(max(int(math.Round(v)), 0), limit) }
	return at(box.Left, p.width), at(box.Top, p.height), at(box.Right, p.width), at(box.Bottom, p.height)
}

// In is the share of a box that changed, not counting the parts of it that other boxes cover.
func (c Change) In(box picture.Box, except ...picture.Box) float64 {
	count := func(b picture.Box) (changed, area float64) {
		left, top, right, bottom := c.mask.pixels(b.Scaled(c.scale, c.scale))
		if right <= left || bottom <= top {
			return 0, 0
		}
		return float64(c.changed.over(left, top, right, bottom)), float64((right - left) * (bottom - top))
	}
	changed, area := count(box)
	for _, other := range except {
		hidden, _ := count(box.Intersect(other))
		changed -= hidden
	}
	return max(changed, 0) / max(area, 1)
}

// Densest is the greatest share that changed of any small square in a box. A moving hand fills one;
// the flicker of compression is spread thinly.
func (c Change) Densest(box picture.Box) float64 {
	const side = 6
	left, top, right, bottom := c.mask.pixels(box.Scaled(c.scale, c.scale))
	var most int32
	for y := top; y < bottom; y += side / 3 {
		for x := left; x < right; x += side / 3 {
			most = max(most, c.changed.over(x, y, min(x+side, right), min(y+side, bottom)))
		}
	}
	return float64(most) / (side * side)
}

// Faint reports whether too little changed to be anything that could be recognised: a few pixels, or more that are spread as noise is.
func (c Change) Faint() bool {
	const few, noisy, thin = 15, 75, 0.25
	count := c.changed.over(0, 0, c.mask.width, c.mask.height)
	return count <= few || count <= noisy && c.Densest(picture.Box{Right: float64(c.mask.width) / c.scale, Bottom: float64(c.mask.height) / c.scale}) <= thin
}

// Without leaves out what changed in some boxes.
func (c Change) Without(boxes ...picture.Box) Change {
	if len(boxes) == 0 {
		return c
	}
	mask := plane{slices.Clone(c.mask.pix), c.mask.width, c.mask.height}
	for _, box := range boxes {
		left, top, right, bottom := mask.pixels(box.Scaled(c.scale, c.scale))
		for y := top; y < bottom; y++ {
			clear(mask.pix[y*mask.width:][left:right])
		}
	}
	return newChange(mask, c.scale)
}

// Both marks what changed in another comparison of the same frame too.
func (c Change) Both(other Change) Change {
	mask := newPlane(c.mask.width, c.mask.height)
	for i, v := range c.mask.pix {
		mask.pix[i] = v & other.mask.pix[i]
	}
	return newChange(mask, c.scale)
}

// corner returns the first pixel of a cell. Cells are numbered row by row.
func (c Change) corner(i int) (x, y int) {
	columns := c.mask.width / cell
	return i % columns * cell, i / columns * cell
}

// Blobs returns the boxes of the connected patches of change.
func (c Change) Blobs() (blobs []picture.Box) {
	// A cell counts if a third of it changed. Cells join across one that does not, as plain cloth shows no change.
	const join, fewest = 2, 4
	columns, rows := c.mask.width/cell, c.mask.height/cell
	open := make([]bool, columns*rows)
	for i := range open {
		x, y := c.corner(i)
		open[i] = 3*c.changed.over(x, y, x+cell, y+cell) >= cell*cell
	}
	for seed := range open {
		if !open[seed] {
			continue
		}
		open[seed] = false
		var corners []picture.Point
		for stack := []int{seed}; len(stack) > 0; {
			x, y := stack[len(stack)-1]%columns, stack[len(stack)-1]/columns
			stack, corners = stack[:len(stack)-1], append(corners, picture.Point{X: float64(x), Y: float64(y)})
			for j := max(y-join, 0); j <= min(y+join, rows-1); j++ {
				for i := max(x-join, 0); i <= min(x+join, columns-1); i++ {
					if open[j*columns+i] {
						open[j*columns+i], stack = false, append(stack, j*columns+i)
					}
				}
			}
		}
		if len(corners) >= fewest {
			box := picture.Around(corners...)
			box.Right, box.Bottom = box.Right+1, box.Bottom+1
			blobs = append(blobs, box.Scaled(cell/c.scale, cell/c.scale))
		}
	}
	return blobs
}
