package grounding

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"situ/events/moments"
	"situ/internal/nn"
	"situ/internal/train/loop"
)

const (
	// trimming is the most that is cut from either side of a short video, as a share of what lies beside the moment.
	trimming = 0.5
	// astray is the share of TAN's windows that fall anywhere in a long video, as sliding ones do.
	astray = 0.5
	// spliced is the share of a reduced TAN's examples that are set between two other videos. From those it learns to
	// do without a moment's usual place in its video, and to tell when nothing fits.
	spliced = 0.4
	// rowsPerSample is the most vectors that are kept in memory for each that a network reads.
	rowsPerSample = 4
)

type example struct {
	Query
	video int
}

// examples is a set as a network reads it.
type examples struct {
	moments.Design
	objective Objective
	all       []example
	streams   [][]moments.Stream
	wordings  embedded
	// With varied, windows differ from epoch to epoch. They depend on nothing else but the seed, so a run resumes exactly.
	varied bool
	seed   uint64
	epoch  int
	// spare examples come again, to fill an epoch's last batch: a step on one or two would shake the weights.
	spare int
}

// load reads a set's features, and thins those that are far finer than a window's samples.
func load(ctx context.Context, d moments.Design, s Set, o loop.Observer) (*examples, error) {
	progress, e := o.Begin("features"), &examples{Design: d}
	defer progress(1)
	for i, v := range s.Videos {
		streams, err := s.Streams(v)
		if err != nil {
			return nil, err
		}
		whole := moments.Extent(streams)
		most := int(math.Ceil(max(1, (whole.End-whole.Start)/d.Window) * float64(d.Clips*d.Samples*rowsPerSample)))
		for k, stream := range streams {
			if len(stream.Spans) > most {
				streams[k] = thin(stream, whole, most)
			}
		}
		for _, q := range v.Queries {
			e.all = append(e.all, example{q, i})
		}
		e.streams = append(e.streams, streams)
		if progress(float64(i) / float64(len(s.Videos))); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return e, nil
}

func thin(s moments.Stream, whole moments.Moment, count int) (thinned moments.Stream) {
	thinned.Vectors = slices.Collect(slices.Chunk(s.Pool(whole, count), len(s.Vectors[0])))
	edges := floats.Span(make([]float64, count+1), whole.Start, whole.End)
	for i := range count {
		thinned.Spans = append(thinned.Spans, [2]float64{edges[i], edges[i+1]})
	}
	return thinned
}

func (e *examples) Len() int     { return len(e.all) + e.spare }
func (e *examples) Size(int) int { return 0 }

// Item implements loop.Examples, for the network of Objective.
func (e *examples) Item(i, _ int) nn.Item {
	q, random := e.all[(e.epoch*e.spare+i)%len(e.all)], e.random(i)
	streams, wording := e.streams[q.video], e.wordings[q.Sentence]
	// Where there is only one video, this is that.
	other := func() []moments.Stream {
		return e.streams[(q.video+1+random.IntN(max(1, len(e.streams)-1)))%len(e.streams)]
	}
	if e.Kind == moments.TAN && e.varied && len(e.streams) > 1 && random.Float64() < spliced {
		streams = splice(other(), streams, other())
	}
	window := e.window(q.Moment, streams, random)
	item := append(nn.Item{wording}, e.View(wording, streams, window)...)
	ious := make([]float64, 0, e.Clips*e.Clips)
	for _, c := range e.Candidates(window) {
		ious = append(ious, c.IoU(q.Moment))
	}
	if e.Kind == moments.TAN {
		return append(item, e.objective.scaled(ious))
	}
	streams = other()
	right, wrong := ranked(ious)
	return slices.Concat(item, e.View(wording, streams, anywhere(moments.Extent(streams), e.Window, random)), nn.Item{right, wrong})
}

// splice joins three videos. The middle one keeps its times.
func splice(before, middle, after []moments.Stream) []moments.Stream {
	whole, joined := moments.Extent(middle), make([]moments.Stream, len(middle))
	shifts := []float64{whole.Start - moments.Extent(before).End, 0, whole.End - moments.Extent(after).Start}
	for part, streams := range [][]moments.Stream{before, middle, after} {
		for i, s := range streams {
			joined[i].Vectors = append(joined[i].Vectors, s.Vectors...)
			for _, span := range s.Spans {
				joined[i].Spans = append(joined[i].Spans, [2]float64{span[0] + shifts[part], span[1] + shifts[part]})
			}
		}
	}
	return joined
}

func (e *examples) random(i int) *rand.Rand {
	return rand.New(rand.NewPCG(e.seed, uint64(e.epoch)<<32|uint64(i)))
}

// window returns one of those that Locate might come to: the narrowest that is sure to hold the moment, or at times any.
func (e *examples) window(q moments.Moment, streams []moments.Stream, random *rand.Rand) moments.Moment {
	whole := moments.Extent(streams)
	widths := e.Widths(whole.End - whole.Start)
	width := widths[len(widths)-1]
	if i := slices.IndexFunc(widths, func(w float64) bool { return w >= 2*(q.End-q.Start) }); i >= 0 {
		width = widths[i]
	}
	start := q.Start - random.Float64()*(width-(q.End-q.Start))
	start = max(whole.Start, min(start, whole.End-width))
	w := moments.Moment{Start: start, End: start + width}
	if e.Kind == moments.TAN && random.Float64() < astray {
		w = anywhere(whole, widths[random.IntN(len(widths))], random)
	}
	if e.varied && e.Whole(streams) {
		w.Start += random.Float64() * trimming * max(0, min(q.Start, w.End)-w.Start)
		w.End -= random.Float64() * trimming * max(0, w.End-max(q.End, w.Start))
	}
	return w
}

func anywhere(whole moments.Moment, width float64, random *rand.Rand) moments.Moment {
	start := whole.Start + random.Float64()*max(0, whole.End-whole.Start-width)
	return moments.Moment{Start: start, End: min(start+width, whole.End)}
}

// digest differs between any two sets of examples.
func (e *examples) digest() string {
	hash := sha256.New()
	for _, q := range e.all {
		fmt.Fprintln(hash, q.Moment, q.Sentence, q.video)
	}
	for _, s := range slices.Concat(e.streams...) {
		fmt.Fprintln(hash, len(s.Spans), s.Spans[0], s.Spans[len(s.Spans)-1])
		for _, v := range s.Vectors {
			hash.Write(nn.Bytes(v))
		}
	}
	return string(hash.Sum(nil))
}
