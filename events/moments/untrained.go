package moments

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/blas/gonum"

	"situ/features"
	"situ/features/xclip"
)

const (
	prompt = "a photo of "
	// usualShare of the mean of usual is taken off each sentence. Otherwise some pictures match whatever is asked.
	usualShare = 0.8
	// located is how many moments Locate gives.
	located = 5
)

// usual holds sentences of all kinds, one a line.
//
//go:embed usual.txt
var usual string

var blas gonum.Implementation

// Untrained compares a sentence with frames in the space that X-CLIP shares with CLIP ViT-B/32. It is safe for concurrent use.
type Untrained struct {
	phrases *features.Phrasebook
	usual   func() ([]float32, error)
}

// NewUntrained loads nothing until it is used.
func NewUntrained(phrases *features.Phrasebook) *Untrained {
	return &Untrained{phrases, sync.OnceValues(func() ([]float32, error) {
		vectors, err := phrases.Embed(prompted(strings.Split(strings.TrimSpace(usual), "\n")))
		mean := make([]float32, xclip.Dim)
		for _, v := range vectors {
			blas.Saxpy(xclip.Dim, 1/float32(len(vectors)), v, 1, mean, 1)
		}
		return mean, err
	})}
}

func prompted(sentences []string) (all []string) {
	for _, s := range sentences {
		all = append(all, prompt+s)
	}
	return all
}

// Directions returns, for each sentence, the vector whose product with a picture's says how well that fits.
func (u *Untrained) Directions(sentences ...string) ([][]float32, error) {
	mean, err := u.usual()
	if err != nil {
		return nil, err
	}
	vectors, err := u.phrases.Sentences(prompted(sentences)...)
	for _, v := range vectors {
		blas.Saxpy(xclip.Dim, -usualShare, mean, 1, v, 1)
	}
	return vectors, err
}

// Locate implements Locator, over the first stream.
func (u *Untrained) Locate(sentence string, streams ...Stream) (found []Moment, err error) {
	if len(streams) == 0 || len(streams[0].Vectors) == 0 {
		return nil, nil
	}
	if dim := len(streams[0].Vectors[0]); dim != xclip.Dim {
		return nil, fmt.Errorf("without a trained model the features must be X-CLIP's or CLIP ViT-B/32's, which have %d values, not %d", xclip.Dim, dim)
	}
	directions, err := u.Directions(sentence)
	if err != nil {
		return nil, err
	}
	steps := Steps(streams[0], directions[0])
	free := func(i int) bool {
		return !slices.ContainsFunc(found, func(m Moment) bool { return m.IoU(steps[i]) > 0 })
	}
	for len(found) < located {
		seed := Peak(steps, free)
		if seed < 0 {
			break
		}
		first, end := Delimit(steps, seed, free)
		level := MeanScore(steps[first:end])
		onward := func(from, by int) int {
			return Plateau(level, func(yield func(seconds, score float64) bool) {
				for i := from; 0 <= i && i < len(steps) && free(i) && yield(steps[i].End-steps[i].Start, steps[i].Score); {
					i += by
				}
			})
		}
		first, end = first-onward(first-1, -1), end+onward(end, 1)
		found = append(found, Moment{steps[first].Start, steps[end-1].End, steps[seed].Score})
	}
	return found, nil
}
