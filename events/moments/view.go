package moments

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"situ/internal/nn"
)

func scale(values []float32, factor float64) { blas.Sscal(len(values), float32(factor), values, 1) }

// inverseLength is finite also for a vector of zeros.
func inverseLength(v []float32) float64 { return 1 / max(math.Sqrt(float64(nn.Dot(v, v))), 1e-12) }

// after returns the index of the first vector that ends after a time.
func (s Stream) after(t float64) int {
	return sort.Search(len(s.Spans), func(i int) bool { return s.Spans[i][1] > t })
}

// from returns the index of the first vector that starts at or after a time.
func (s Stream) from(t float64) int {
	return sort.Search(len(s.Spans), func(i int) bool { return s.Spans[i][0] >= t })
}

// reaches reports whether any vector lies in a moment.
func (s Stream) reaches(m Moment) bool {
	next := s.after(m.Start)
	return next < len(s.Spans) && s.Spans[next][0] < m.End
}

// Pool cuts a window into count equal parts, and returns a row for each: the mean over its time of the vectors, each
// scaled to length 1. A part that has none takes the nearest.
func (s Stream) Pool(window Moment, count int) []float32 {
	dim, each := len(s.Vectors[0]), (window.End-window.Start)/float64(count)
	rows := make([]float32, count*dim)
	for part := range count {
		row, from := rows[part*dim:][:dim], window.Start+float64(part)*each
		add := func(i int, weight float64) {
			nn.AddScaled(row, float32(weight*inverseLength(s.Vectors[i])), s.Vectors[i])
		}
		next, total := s.after(from), 0.0
		for i := next; i < len(s.Spans) && s.Spans[i][0] < from+each; i++ {
			weight := max(0, min(s.Spans[i][1], from+each)-max(s.Spans[i][0], from)) / each
			add(i, weight)
			total += weight
		}
		switch {
		case math.Abs(total-1) < 1e-9:
		case total > 1e-9:
			scale(row, 1/total)
		case next == len(s.Spans) || next > 0 && from-s.Spans[next-1][1] < s.Spans[next][0]-from-each:
			add(next-1, 1)
		default:
			add(next, 1)
		}
	}
	return rows
}

// Relative takes the rows' mean off each, and returns that mean and their variance about it.
func Relative(rows []float32, dim int) (mean []float32, variance float64) {
	mean = make([]float32, dim)
	for row := range slices.Chunk(rows, dim) {
		nn.AddScaled(mean, float32(dim)/float32(len(rows)), row)
	}
	for row := range slices.Chunk(rows, dim) {
		nn.AddScaled(row, -1, mean)
	}
	return mean, float64(nn.Dot(rows, rows)) / float64(len(rows))
}

// Wording turns a sentence's embedding into the network's input: what sets it apart from other sentences, with values of about 1.
func (d Design) Wording(embedding []float32) []float32 {
	wording := slices.Clone(embedding)
	nn.AddScaled(wording, -1, d.Centre)
	scale(wording, inverseLength(wording)*math.Sqrt(float64(len(wording))))
	return wording
}

// view is a window of one stream, as a network reads it.
type view struct {
	// samples is [1, Clips*Samples, dim], and mean is [1, 1, dim].
	samples, mean *nn.Node
	// cues is [1, Clips*Samples, some], or nil in a published network.
	cues *nn.Node
	// compared says that the cues compare the samples with the sentence.
	compared bool
}

func (d Design) compares(t Tower) bool { return !d.Published && t.Source == CLIP }

func (d Design) viewInputs(g *nn.Graph, t Tower) view {
	v := view{samples: g.Input(nn.Float, 1, d.Clips*d.Samples, t.Dim), compared: d.compares(t)}
	if d.Kind == MCN {
		v.mean = g.Input(nn.Float, 1, 1, t.Dim)
	}
	if !d.Published {
		v.cues = g.Input(nn.Float, 1, d.Clips*d.Samples, map[bool]int{false: 2, true: 4}[v.compared])
	}
	return v
}

// View gives the values of the inputs that Scores adds, for one window.
func (d Design) View(wording []float32, streams []Stream, window Moment) (item nn.Item) {
	for i, t := range d.Towers {
		samples := streams[i].Pool(window, d.Clips*d.Samples)
		relative := samples
		if d.Published {
			relative = slices.Clone(samples)
		}
		// Most of a vector is the room. The usual spread is mixed in so that a still picture's noise is not magnified.
		mean, variance := Relative(relative, t.Dim)
		scale(relative, 1/math.Sqrt((variance+t.Spread)/2))
		if item = append(item, samples); d.Kind == MCN {
			item = append(item, mean)
		}
		if !d.Published {
			item = append(item, cues(slices.Collect(slices.Chunk(relative, t.Dim)), mean, wording, d.Whole(streams), d.compares(t)))
		}
	}
	return item
}

// cues gives each row whether the window is Whole, how much more than usual it differs from its neighbours, and perhaps
// its product with the wording and that of the window's mean. They come to about 1, for rows whose own values do.
func cues(rows [][]float32, mean, wording []float32, whole, compared bool) (all []float32) {
	const changeGain = 3
	dim := float64(len(mean))
	changes := make([]float64, len(rows))
	steps := make([]float64, len(rows)-1)
	square := nn.Dot(rows[0], rows[0])
	for i := range steps {
		next := nn.Dot(rows[i+1], rows[i+1])
		steps[i], square = math.Sqrt(max(0, float64(square+next-2*nn.Dot(rows[i], rows[i+1])))/dim), next
	}
	for i := range changes {
		changes[i] = (steps[max(i-1, 0)] + steps[min(i, len(steps)-1)]) / 2
	}
	usual, flag, likeness := stat.Mean(changes, nil), map[bool]float32{true: 1}[whole], float32(0)
	if compared {
		likeness = nn.Dot(wording, mean)
	}
	for i, row := range rows {
		if all = append(all, flag, float32(changeGain*(changes[i]-usual))); compared {
			all = append(all, nn.Dot(wording, row)/float32(math.Sqrt(dim)), likeness)
		}
	}
	return all
}
