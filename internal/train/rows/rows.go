// Package rows reads a video's features from NumPy's files, and pools them over spans of time.
package rows

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"situ/internal/nn"
	"situ/internal/numpy"
)

// Frame is the features of a frame, or of a short stretch of video.
type Frame struct {
	// Place is the time of its middle, in seconds.
	Place float64
	// Regions has one vector, unless the file has several for each frame.
	Regions [][]float32
}

// Read reads the array "features", [frames, dim] or [frames, regions, dim], of an .npz file, with its "start" and
// "end" if it has them, or else a file's only array. Frames without times are spread evenly over seconds.
func Read(path string, seconds float64) ([]Frame, error) {
	features, starts, ends, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	start, end := starts.Values, ends.Values
	if len(features.Shape) != 2 && len(features.Shape) != 3 {
		return nil, fmt.Errorf("%s: its features are %v, not [frames, dim] or [frames, regions, dim]", path, features.Shape)
	}
	frames := make([]Frame, features.Shape[0])
	if len(start) != len(end) || start != nil && len(start) != len(frames) {
		return nil, fmt.Errorf("%s: it needs a start and an end for each of its %d frames", path, len(frames))
	}
	each := features.Shape[1:].Size()
	for i := range frames {
		frames[i] = Frame{seconds * (float64(i) + 0.5) / float64(len(frames)), slices.Collect(slices.Chunk(features.Values[i*each:][:each], features.Shape.Last()))}
		if start != nil {
			frames[i].Place = float64(start[i]+end[i]) / 2
		}
	}
	return frames, nil
}

// open takes a file's only array as its features, whatever its name.
func open(path string) (features, start, end numpy.Array, err error) {
	file, err := numpy.Open(path)
	if err != nil {
		return features, start, end, err
	}
	defer file.Close()
	names := file.Names()
	if len(names) == 1 {
		features, err = file.Array(names[0])
		return features, start, end, err
	}
	if features, err = file.Array("features"); err == nil && slices.Contains(names, "start") {
		start, err = file.Array("start")
	}
	if err == nil && slices.Contains(names, "end") {
		end, err = file.Array("end")
	}
	return features, start, end, err
}

// Between returns the frames in a span of time, or else the nearest one.
func Between(all []Frame, start, end float64) []Frame {
	within := slices.DeleteFunc(slices.Clone(all), func(f Frame) bool { return f.Place < start || f.Place >= end })
	if len(within) > 0 {
		return within
	}
	middle := (start + end) / 2
	return []Frame{slices.MinFunc(all, func(a, b Frame) int { return cmp.Compare(math.Abs(a.Place-middle), math.Abs(b.Place-middle)) })}
}

// Pool is the mean of the regions that best match a query, in the frames whose best region does. A count of 0 takes them all.
func Pool(all []Frame, query []float32, frames, regions int) []float32 {
	likeness := func(v []float32) float32 { return nn.Dot(nn.Unit(slices.Clone(v)), query) }
	var chosen [][]float32
	for _, f := range top(all, frames, func(f Frame) float32 { return likeness(top(f.Regions, 1, likeness)[0]) }) {
		chosen = append(chosen, top(f.Regions, regions, likeness)...)
	}
	mean := make([]float32, len(chosen[0]))
	for _, v := range chosen {
		nn.AddScaled(mean, 1/float32(len(chosen)), v)
	}
	return mean
}

func top[T any](all []T, count int, score func(T) float32) []T {
	if count == 0 || count >= len(all) {
		return all
	}
	order, scores := make([]int, len(all)), make([]float32, len(all))
	for i, each := range all {
		order[i], scores[i] = i, score(each)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	best := make([]T, count)
	for i := range best {
		best[i] = all[order[i]]
	}
	return best
}
