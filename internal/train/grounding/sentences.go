package grounding

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"situ/events/moments"
	"situ/internal/train/loop"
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

// encode reads each different sentence of some sets once, with others of like length.
func encode(ctx context.Context, text moments.Encoder, o loop.Observer, sets ...Set) (embedded, error) {
	const together = 16
	var sentences []string
	for _, s := range sets {
		for _, q := range s.Queries() {
			sentences = append(sentences, q.Sentence)
		}
	}
	slices.SortFunc(sentences, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	sentences = slices.Compact(sentences)

	progress, all := o.Begin("sentences"), embedded{}
	defer progress(1)
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for part := range slices.Chunk(sentences, together) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			vectors, err := text.Embed(part...)
			mu.Lock()
			defer mu.Unlock()
			for i := 0; err == nil && i < len(part); i++ {
				all[part[i]] = vectors[i]
			}
			progress(float64(len(all)) / float64(len(sentences)))
			return err
		})
	}
	return all, group.Wait()
}
