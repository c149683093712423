package relations

import (
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"situ/features/minilm"
)

// Embedder gives the sentence embeddings that a head reads. *minilm.Model is one.
type Embedder interface {
	Embed(text string) ([]float32, error)
}

// rememberedVerbs is well above the 1,556 senses of VidSitu.
const rememberedVerbs = 4096

// Verbs embeds each verb when it first meets it. It is safe for concurrent use if its Embedder is.
type Verbs struct {
	embedder Embedder
	known    *lru.Cache[string, []float32]
}

// NewVerbs takes hub.MiniLM.
func NewVerbs(e Embedder) *Verbs {
	known, _ := lru.New[string, []float32](rememberedVerbs) // It fails only for a size below 1.
	return &Verbs{e, known}
}

func (v *Verbs) embed(verb string) ([]float32, error) {
	if embedding, ok := v.known.Get(verb); ok {
		return embedding, nil
	}
	embedding, err := v.embedder.Embed(verb)
	if err != nil {
		return nil, fmt.Errorf("embedding the verb %q: %w", verb, err)
	}
	if len(embedding) != minilm.Dim {
		return nil, fmt.Errorf("the relation head needs embeddings of %d values, not %d", minilm.Dim, len(embedding))
	}
	v.known.Add(verb, embedding)
	return embedding, nil
}

// HeadInputs is the length of Facts.Inputs.
const HeadInputs = len(Others) + len(CueNames) + 2*minilm.Dim

// Facts is what the head knows of a pair.
type Facts struct {
	other          int
	cues           [len(CueNames)]bool
	earlier, later []float32
}

// Facts gathers a pair's.
func (v *Verbs) Facts(p Pair) (f Facts, err error) {
	earlier, later := p.ssrs()
	f.other, f.cues = p.Other, p.Cues()
	if f.earlier, err = v.embed(earlier.Verb); err == nil {
		f.later, err = v.embed(later.Verb)
	}
	return f, err
}

// Inputs lays the facts out for a logistic regression. All its weights have one prior, so positions, which also
// serve as the intercept, are scaled up to loosen theirs. Changing any of this changes Format.
func (f Facts) Inputs() []float32 {
	const position = 3
	x := make([]float32, len(Others)+len(f.cues), HeadInputs)
	x[slices.Index(Others[:], f.other)] = position
	for i, holds := range f.cues {
		if holds {
			x[len(Others)+i] = 1
		}
	}
	return append(append(x, f.earlier...), f.later...)
}

// head is a multinomial logistic regression, with a Row of weights for each input.
type head struct {
	weights []Row
	verbs   *Verbs
}

func (h head) score(pairs []Pair) ([]Row, error) {
	rows := make([]Row, len(pairs))
	for i, p := range pairs {
		facts, err := h.verbs.Facts(p)
		if err != nil {
			return nil, err
		}
		var logits Row
		for j, x := range facts.Inputs() {
			logits.Add(float64(x), h.weights[j])
		}
		rows[i] = logits.Softmax()
	}
	return rows, nil
}

func (head) close() {}
