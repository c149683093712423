package grounding

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"situ/events/moments"
	"situ/features/hub"
	"situ/internal/numpy"
	"situ/internal/train/jsonfile"
)

var errNoTimes = errors.New("it has no times, and the video's length is not known; give --durations, or --feature-rate")

// notes is what situ features and other extractors write of a file.
type notes struct {
	Model, Weights, Preprocessing string
	Start, End                    []float64

	ModelName     string `json:"model_name"`
	FPS, Duration float64
}

func (n notes) source(dim int) moments.Source {
	name := jsonfile.Fold(n.ModelName)
	switch layer, _, _ := strings.Cut(n.Preprocessing, ";"); {
	case dim == moments.CLIP.Dim && (strings.HasPrefix(n.Weights, hub.XCLIP.Repo+"@") || name == "vitb32" || name == "openaiclipvitbasepatch32"):
		return moments.CLIP
	case n.Weights != "":
		return moments.Source{Model: n.Model, Weights: n.Weights, Layer: layer, Dim: dim}
	}
	return moments.Source{Dim: dim}
}

// content is one file of features.
type content struct {
	moments.Stream
	source moments.Source
	// duration is the video's, as far as it is known.
	duration float64
}

// read takes the video's duration, which may be 0 for one that is not known.
func (f *Folder) read(path string, duration float64) (content, error) {
	values, n, err := readArrays(path)
	if err != nil {
		return content{}, fmt.Errorf("%s: %w", path, err)
	}
	vectors := slices.Collect(slices.Chunk(values.Values, values.Shape[1:].Size()))
	duration = cmp.Or(duration, n.Duration)
	spans, err := n.spans(len(vectors), cmp.Or(f.Rate, n.FPS), duration)
	if err != nil {
		return content{}, fmt.Errorf("%s: %w", path, err)
	}
	return content{moments.Stream{Vectors: vectors, Spans: spans}, n.source(len(vectors[0])), cmp.Or(duration, spans[len(spans)-1][1])}, nil
}

func readArrays(path string) (values numpy.Array, n notes, err error) {
	file, err := numpy.Open(path)
	if err != nil {
		return values, n, err
	}
	defer file.Close()
	names := file.Names()
	first := func(choices ...string) (string, bool) {
		i := slices.IndexFunc(choices, func(name string) bool { return slices.Contains(names, name) })
		return choices[max(i, 0)], i >= 0
	}
	name, found := first("features", "image_embeddings")
	if len(names) == 1 {
		name = names[0]
	} else if !found {
		return values, n, fmt.Errorf(`it has the arrays %q, and none is called "features"`, names)
	}
	if values, err = file.Array(name); err != nil {
		return values, n, err
	}
	if shape := values.Shape; len(shape) < 2 || shape[1:].Size() != slices.Max(shape[1:]) {
		return values, n, fmt.Errorf("its features are %v, not [vectors, values]", shape)
	}
	// Notes in some other form say nothing.
	if name, found := first("meta", "metadata_json"); found {
		text, _ := file.Text(name)
		_ = json.Unmarshal([]byte(text), &n)
	} else if beside, err := os.ReadFile(stem(path) + ".json"); err == nil {
		_ = json.Unmarshal(beside, &n)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return values, n, err
	}
	times := func(to *[]float64, choices ...string) error {
		name, found := first(choices...)
		if !found {
			return nil
		}
		array, err := file.Array(name)
		*to = make([]float64, len(array.Values))
		for i, t := range array.Values {
			(*to)[i] = float64(t)
		}
		return err
	}
	err = cmp.Or(times(&n.Start, "start", "frame_timestamps", "timestamps"), times(&n.End, "end"))
	return values, n, err
}

// spans times count vectors. One that has only a start lasts until the next, as in situ features.
func (n notes) spans(count int, rate, duration float64) ([][2]float64, error) {
	if n.Start == nil {
		if rate = cmp.Or(rate, float64(count)/duration); !(rate > 0) || math.IsInf(rate, 0) {
			return nil, errNoTimes
		}
		for i := range count {
			n.Start = append(n.Start, float64(i)/rate)
		}
		n.End = append(slices.Clone(n.Start[1:]), float64(count)/rate)
	}
	if last := count - 1; n.End == nil && len(n.Start) == count {
		step := cmp.Or((n.Start[last]-n.Start[0])/float64(max(last, 1)), duration, 1)
		n.End = append(slices.Clone(n.Start[1:]), n.Start[last]+step)
	}
	if len(n.Start) != count || len(n.End) != count {
		return nil, fmt.Errorf("it needs a start and an end for each of its %d vectors", count)
	}
	spans := make([][2]float64, count)
	for i := range spans {
		if spans[i] = [2]float64{n.Start[i], n.End[i]}; n.Start[i] < duration {
			spans[i][1] = min(n.End[i], duration)
		}
	}
	if !slices.IsSorted(n.Start) || n.Start[0] < 0 || !(n.End[count-1] > 0 && n.End[count-1] <= maxSeconds) ||
		slices.ContainsFunc(spans, func(s [2]float64) bool { return s[1] < s[0] }) {
		return nil, errors.New("its times are not seconds in order, within a month")
	}
	return spans, nil
}

// covers reports whether the vectors end about where the video does. Those at a wrong rate, or of another video, do not.
func (f content) covers(duration float64) bool {
	const share, seconds = 0.1, 3
	end := f.Spans[len(f.Spans)-1][1]
	return math.Abs(end-duration) <= max(share*duration, seconds, 2*end/float64(len(f.Spans)))
}
