package grounding

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"situ/events/moments"
	"situ/internal/nn"
	"situ/internal/train/loop"
)

// reach returns a window that holds nearly every video whole, unless the median moment would then cover
// fewer than a few clips; and the length that nearly no moment passes.
func reach(s Set, clips int) (window, longest float64) {
	const fewClips = 2.5
	var durations, lengths []float64
	for _, v := range s.Videos {
		durations = append(durations, v.Duration)
		for _, q := range v.Queries {
			lengths = append(lengths, q.End-q.Start)
		}
	}
	quantile := func(p float64, all []float64) float64 {
		slices.Sort(all)
		return stat.Quantile(p, stat.Empirical, all, nil)
	}
	window = min(quantile(0.95, durations), quantile(0.5, lengths)*float64(clips)/fewClips)
	return max(moments.MinWindow, min(math.Ceil(window), moments.MaxWindow)), quantile(0.99, lengths)
}

// centre is the mean of the queries' embeddings.
func centre(s Set, sentences embedded) []float32 {
	queries := s.Queries()
	mean := make([]float32, len(sentences[queries[0].Sentence]))
	for _, q := range queries {
		nn.AddScaled(mean, 1/float32(len(queries)), sentences[q.Sentence])
	}
	return mean
}

// spread is the mean variance over time of a stream's values, in the examples' windows.
func (e *examples) spread(stream int) (mean float64) {
	for i, q := range e.all {
		_, variance := moments.Relative(e.streams[q.video][stream].Pool(e.window(q.Moment, e.streams[q.video], e.random(i)), e.Clips*e.Samples), e.Towers[stream].Dim)
		mean += variance / float64(len(e.all))
	}
	return max(mean, 1e-12)
}

// fusion returns the first of two towers' shares, in tenths, that gives the best mean IoU. Of equals it takes the most even.
func (e *examples) fusion(ctx context.Context, l *nn.Learner, batch int) (best float64, err error) {
	results, err := loop.Outputs(ctx, l, e, batch)
	if err != nil {
		return 0, err
	}
	d, most := e.Design, -1.0
	d.Towers = slices.Clone(d.Towers)
	for _, share := range []float64{0.5, 0.6, 0.4, 0.7, 0.3, 0.8, 0.2, 0.9, 0.1, 1, 0} {
		var sum float64
		d.Towers[0].Share, d.Towers[1].Share = share, 1-share
		for i, q := range e.all {
			sum += moments.Suppress(d.Fuse(e.window(q.Moment, e.streams[q.video], e.random(i)), results[i][1:]), 1, 1)[0].IoU(q.Moment)
		}
		if sum > most {
			best, most = share, sum
		}
	}
	return best, nil
}
