package moments

import (
	"math"
	"slices"
)

// Up to denseClips long, every run of clips is a candidate.
const denseClips = 16

// diagonal is the candidates of one length. Each is made of kernel neighbours on the diagonal before, every stride of them.
type diagonal struct {
	kernel, stride int
	// Its candidates are length clips long, and start every step clips.
	length, step int
}

// diagonals is 2D-TAN's sparse map: each doubling of the length beyond denseClips halves the starts and ends.
func (l Layout) diagonals() []diagonal {
	all := []diagonal{{1, 1, 1, 1}}
	for d := all[0]; d.length < l.Clips; all = append(all, d) {
		if d.length == denseClips*d.step {
			d = diagonal{3, 2, d.length + 2*d.step, 2 * d.step}
		} else {
			d = diagonal{2, 1, d.length + d.step, d.step}
		}
	}
	return all
}

// cell is a candidate's first and last clip.
type cell struct{ first, last int }

// cells lists the candidates in the order of a network's scores.
func (l Layout) cells() []cell {
	all := make([]cell, 0, denseClips*l.Clips)
	for _, d := range l.diagonals() {
		for first := 0; first+d.length <= l.Clips; first += d.step {
			all = append(all, cell{first, first + d.length - 1})
		}
	}
	return all
}

// Candidates lists the moments of a window that a network scores, in that order.
func (l Layout) Candidates(window Moment) []Moment {
	cells, clip := l.cells(), (window.End-window.Start)/float64(l.Clips)
	all := make([]Moment, len(cells))
	for i, c := range cells {
		all[i] = Moment{Start: window.Start + float64(c.first)*clip, End: min(window.Start+float64(c.last+1)*clip, window.End)}
	}
	return all
}

// Widths lists the lengths of the windows that slide over a video. Windows overlap by half, so one holds any moment of half
// its length; they double until that is Longest.
func (d Design) Widths(seconds float64) []float64 {
	all := []float64{min(d.Window, seconds)}
	for width := d.Window; width < seconds && width/2 < d.Longest; width *= 2 {
		all = append(all, min(2*width, seconds))
	}
	return all
}

// Whole reports whether a window holds nearly all of a video, so that a place in the one is a place in the other.
func (d Design) Whole(streams []Stream) bool {
	const slack = 1.25
	whole := Extent(streams)
	return whole.End-whole.Start <= slack*d.Window
}

// windows covers the streams evenly, but for stretches in which the first has no vectors.
func (d Design) windows(streams []Stream) (all []Moment) {
	whole := Extent(streams)
	seconds := whole.End - whole.Start
	for _, width := range d.Widths(seconds) {
		steps := math.Ceil((seconds - width) / (width / 2))
		for i := 0.0; i <= steps; i++ {
			start := whole.Start + (seconds-width)*i/max(steps, 1)
			if w := (Moment{Start: start, End: min(start+width, whole.End)}); streams[0].reaches(w) {
				all = append(all, w)
			}
		}
	}
	return all
}

// Extent is the time from the streams' first vector to their last. Each must have one.
func Extent(streams []Stream) Moment {
	var edges []float64
	for _, s := range streams {
		edges = append(edges, s.Spans[0][0], s.Spans[len(s.Spans)-1][1])
	}
	return Moment{Start: slices.Min(edges), End: slices.Max(edges)}
}
