package grounding

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"situ/events/moments"
	"situ/features"
	"situ/internal/nn"
)

// embedded is an Encoder that knows only the sentences that were encoded beforehand.
type embedded map[string][]float32

func (e embedded) Close() {}

func (e embedded) Embed(sentences ...string) (vectors [][]float32, err error) {
	for _, s := range sentences {
		if e[s] == nil {
			return nil, fmt.Errorf("%q was not encoded", s)
		}
		vectors = append(vectors, e[s])
	}
	return vectors, nil
}

// encode reads each different sentence of some sets once. That takes about as long as training a reduced model, so the
// vectors are kept in Cache for the next run.
func (r Recipe) encode(ctx context.Context, sets ...Set) (embedded, error) {
	var sentences []string
	for _, s := range sets {
		for _, q := range s.Queries() {
			sentences = append(sentences, q.Sentence)
		}
	}
	slices.SortFunc(sentences, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	sentences = slices.Compact(sentences)

	vectors, err := features.KeptVectors(r.Cache, fmt.Sprintf("%s%s", moments.Format, r.Text), sentences, r.TextDim(), func(all []string) ([]byte, error) {
		return r.embed(ctx, all)
	})
	if err != nil {
		return nil, err
	}
	all := embedded{}
	for i, vector := range vectors {
		all[sentences[i]] = vector
	}
	return all, nil
}

// embed returns the vectors as float16.
func (r Recipe) embed(ctx context.Context, sentences []string) ([]byte, error) {
	const together = 16
	progress, parts := r.Observer.Begin("sentences"), slices.Collect(slices.Chunk(sentences, together))
	defer progress(1)
	halves := make([][]byte, len(parts))
	err := inParallel(ctx, len(parts), runtime.GOMAXPROCS(0), progress, func(i int) error {
		vectors, err := r.Encoder.Embed(parts[i]...)
		halves[i] = nn.Halves(slices.Concat(vectors...))
		return err
	})
	return slices.Concat(halves...), err
}

// inParallel does some jobs, at most limit at once, until one fails.
func inParallel(ctx context.Context, count, limit int, progress func(float64), job func(i int) error) error {
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range count {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			defer func() { progress(float64(done.Add(1)) / float64(count)) }()
			return job(i)
		})
	}
	return group.Wait()
}
