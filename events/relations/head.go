package relations

import (
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"situ/features/minilm"
	"situ/internal/nn"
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

const cues = len(CueNames)

// The inputs come in tiers, of which training keeps the first one, two or three. These are where each ends.
const (
	// The pair's position, its cues and its two verbs.
	ownInputs = len(Others) + cues + 2*minilm.Dim
	// The cues at each position, against the window's other pairs, and with the event between the two.
	contextInputs = ownInputs + (len(Others)+3)*cues
	// HeadInputs is the length of Facts.Inputs. The last tier is the verbs by side of the centre, and by whether the actor stays.
	HeadInputs = contextInputs + 4*minilm.Dim
)

// Tier is a choice of the first of a head's inputs.
type Tier struct {
	Name   string
	Inputs int
}

// Tiers lists the choices.
var Tiers = []Tier{{"the pair alone", ownInputs}, {"the pair in its window", contextInputs}, {"all inputs", HeadInputs}}

// Facts is what the head knows of a pair.
type Facts struct {
	other int
	// usual is the mean of the cues over the window's pairs. into and onward are those with the event between the two, if there is one.
	cues, usual, into, onward [cues]float32
	earlier, later            []float32
}

// Facts gathers a pair's.
func (v *Verbs) Facts(p Pair) (f Facts, err error) {
	earlier, later := p.ssrs()
	f.other, f.cues = p.Other, numbers(p.Cues())
	present := slices.DeleteFunc(slices.Clone(Others[:]), func(other int) bool { return other != p.Other && p.SSRs[other].Verb == "" })
	for _, other := range present {
		theirs := numbers(Pair{p.Window, other}.Cues())
		nn.AddScaled(f.usual[:], 1/float32(len(present)), theirs[:])
	}
	if from, to := p.Ends(); to-from == 2 && p.SSRs[from+1].Verb != "" {
		f.into, f.onward = numbers(cuesOf(earlier, p.SSRs[from+1])), numbers(cuesOf(p.SSRs[from+1], later))
	}
	if f.earlier, err = v.embed(earlier.Verb); err == nil {
		f.later, err = v.embed(later.Verb)
	}
	return f, err
}

func numbers(holds [cues]bool) (x [cues]float32) {
	for i := range holds {
		if holds[i] {
			x[i] = 1
		}
	}
	return x
}

// Inputs lays the facts out for a logistic regression. All its weights have one prior, so a scale above 1 loosens
// theirs, as for the positions, which also serve as the intercept. Changing any of this changes Format.
func (f Facts) Inputs() []float32 {
	const loose, tight = 3, 0.6
	x := make([]float32, HeadInputs)
	rest := x
	put := func(scale float32, parts ...[]float32) {
		for _, part := range parts {
			nn.AddScaled(rest[:len(part)], scale, part)
			rest = rest[len(part):]
		}
	}
	where := func(holds bool, yes, no float32) float32 {
		if holds {
			return yes
		}
		return no
	}
	for _, other := range Others {
		put(where(other == f.other, loose, 0), []float32{1})
	}
	put(1, f.cues[:], f.earlier, f.later)

	for _, other := range Others {
		put(where(other == f.other, tight, 0), f.cues[:])
	}
	nn.AddScaled(f.usual[:], -1, f.cues[:])
	put(1, f.usual[:])
	put(tight, f.into[:], f.onward[:])

	put(where(f.other < Centre, tight, -tight), f.earlier, f.later)
	put(where(f.cues[sameActor] > 0, tight, -tight), f.earlier, f.later)
	return x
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
