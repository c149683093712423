// Package moments finds the stretches of a video that a sentence describes.
package moments

import (
	"cmp"
	"slices"
)

// Moment is a stretch of a video, in seconds.
type Moment struct{ Start, End, Score float64 }

// Stream is one model's vectors for a video, in order, each with its start and end in seconds.
type Stream struct {
	Vectors [][]float32
	Spans   [][2]float64
}

// Locator finds a sentence's moments in one video, the best first.
type Locator interface {
	Locate(sentence string, streams ...Stream) ([]Moment, error)
}

// IoU is the time that two moments share, over the time that either covers.
func (m Moment) IoU(other Moment) float64 {
	// m becomes what they cover, and other what they share. The built-in min and max cost several times as much.
	if other.Start < m.Start {
		m.Start, other.Start = other.Start, m.Start
	}
	if m.End < other.End {
		m.End, other.End = other.End, m.End
	}
	if other.End <= other.Start {
		return 0
	}
	return (other.End - other.Start) / (m.End - m.Start)
}

// Suppress sorts the moments, and returns up to limit of the best that have an IoU of at most overlap with any better one.
func Suppress(all []Moment, overlap float64, limit int) (kept []Moment) {
	slices.SortStableFunc(all, func(a, b Moment) int { return cmp.Compare(b.Score, a.Score) })
	for _, m := range all {
		if len(kept) == limit {
			break
		}
		if !slices.ContainsFunc(kept, func(better Moment) bool { return better.IoU(m) > overlap }) {
			kept = append(kept, m)
		}
	}
	return kept
}
