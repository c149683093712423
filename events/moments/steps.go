package moments

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"situ/internal/nn"
)

// These were set on a quarter of Charades-STA's test subjects. None favours any place in a video.
const (
	// Context is how many steps on either side of a peak are weighed.
	Context = 32
	// Scores count in units of their spread nearby, which is held between these.
	leastSpread, mostSpread = 0.005, 0.02
	// Things happen where the score swings, so that counts too.
	swingWeight, leastSwing = 0.7, 0.002
	// A span's log-odds are its evidence, less lengthCost times the square of its log-distance from the usual length, up to mostCost.
	lengthCost, mostCost = 4, 3
	// The usual length is a third of a short video, within these, in seconds.
	shortUsual, longUsual = 2, 9
	// A span may hang so many steps over the video's end, or its middle would be in more spans than its ends.
	overhang = 4
	// rivals is how many of the likeliest spans vote.
	rivals = 64
	// A plateau is at least plateauLength seconds that score within plateauDepth of a moment.
	plateauLength, plateauDepth = 24, 0.008
)

// Steps joins a stream's vectors into steps of about a second, and scores each along a direction.
func Steps(s Stream, direction []float32) (steps []Moment) {
	const shortest = 0.75
	for i := 0; i < len(s.Vectors); {
		end := i + 1
		for end < len(s.Vectors) && s.Spans[end][0]-s.Spans[i][0] < shortest {
			end++
		}
		picture := nn.Direction(s.Vectors[i:end]...)
		steps, i = append(steps, Moment{s.Spans[i][0], s.Spans[end-1][1], float64(nn.Dot(picture, direction))}), end
	}
	return steps
}

// MeanScore is the level of some steps.
func MeanScore(steps []Moment) (mean float64) {
	for _, s := range steps {
		mean += s.Score / float64(len(steps))
	}
	return mean
}

// Peak returns the better of the two free steps in a row that score most, or -1 if none is free.
func Peak(steps []Moment, free func(int) bool) int {
	peak, best := -1, math.Inf(-1)
	for i, s := range steps {
		if !free(i) {
			continue
		}
		beside := math.Inf(-1)
		for _, j := range []int{i - 1, i + 1} {
			if 0 <= j && j < len(steps) {
				beside = max(beside, min(steps[j].Score, s.Score))
			}
		}
		if score := s.Score + beside; score > best || peak < 0 {
			peak, best = i, score
		}
	}
	return peak
}

// Delimit returns the free steps about a seed, from first up to end, that make its moment. Each span is
// weighed by how its steps stand out from those nearby, and the one that most overlaps the likely ones wins.
func Delimit(steps []Moment, seed int, free func(int) bool) (first, end int) {
	from, to := max(0, seed-Context), min(len(steps), seed+1+Context)
	sums := evidence(steps[from:to])
	low, high := seed, seed+1
	for low > from && free(low-1) {
		low--
	}
	for high < to && free(high) {
		high++
	}
	length := steps[to-1].End - steps[from].Start
	pace, usual := length/float64(to-from), min(max(length/3, shortUsual), longUsual)
	beyond := func(atEnd bool) int {
		if atEnd {
			return overhang
		}
		return 0
	}
	type span struct {
		Moment
		first, end int
	}
	var spans []span
	for i := low; i <= seed; i++ {
		for j := seed + 1; j <= high; j++ {
			s := span{Moment{Start: steps[i].Start, End: steps[j-1].End}, i, j}
			for before := range 1 + beyond(i == 0) {
				for after := range 1 + beyond(j == len(steps)) {
					count := float64(j - i + before + after)
					unusual := math.Log(max(count*pace, 1e-3) / usual)
					s.Score += math.Exp(min((sums[j-from]-sums[i-from])/math.Sqrt(count)-min(lengthCost*unusual*unusual, mostCost), 600))
				}
			}
			spans = append(spans, s)
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(b.Score, a.Score) })
	spans = spans[:min(len(spans), rivals)]
	best := -1.0
	for _, s := range spans {
		var agreement float64
		for _, other := range spans {
			overlap := s.IoU(other.Moment)
			agreement += overlap * overlap * other.Score
		}
		if agreement > best {
			first, end, best = s.first, s.end, agreement
		}
	}
	if best < 0 { // The scores are not numbers.
		return seed, seed + 1
	}
	return first, end
}

// evidence returns the running sums of how far each step stands out.
func evidence(steps []Moment) []float64 {
	n := len(steps)
	scores, swings, sums := make([]float64, n), make([]float64, n), make([]float64, 1+n)
	for i, s := range steps {
		before, after := max(i-1, 0), min(i+1, n-1)
		scores[i], swings[i] = s.Score, math.Abs(steps[after].Score-steps[before].Score)/float64(max(after-before, 1))
	}
	score, spread := stat.PopMeanStdDev(scores, nil)
	swing, swingSpread := stat.PopMeanStdDev(swings, nil)
	for i := range steps {
		sums[i+1] = sums[i] + (scores[i]-score)/min(max(spread, leastSpread), mostSpread) + swingWeight*(swings[i]-swing)/max(swingSpread, leastSwing)
	}
	return sums
}

// Plateau says how many of the pieces that lead away from a moment belong to it, because they go on at about its level.
func Plateau(level float64, pieces iter.Seq2[float64, float64]) (count int) {
	const slack = 0.4 // In score times seconds: a dip of this size ends it.
	var seen int
	var length, sum, best float64
	for seconds, score := range pieces {
		seen, length, sum = seen+1, length+seconds, sum+seconds*(score-level+plateauDepth)
		if sum < best-slack {
			break
		}
		if sum > best {
			if best = sum; length >= plateauLength {
				count = seen
			}
		}
	}
	return count
}
