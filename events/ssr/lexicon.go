// Package ssr says who did what: it turns tracks and their cues into SSRs, by a vocabulary of verbs.
package ssr

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"situ/events/verbs"
	"situ/features/hub"
	"situ/internal/nn"
)

// sharpness turns cosines into logits, as X-CLIP was trained to.
const sharpness = 100

// centring is how much of the mean ordinary picture is taken from the meanings that users' verbs compete with.
const centring = 0.15

// Phrases embeds text in the space of frames. *features.Phrasebook is one.
type Phrases interface {
	Embed(phrases []string) ([][]float32, error)
}

// Lexicon is a vocabulary with its words embedded. It is safe for concurrent use.
type Lexicon struct {
	*verbs.Vocabulary
	id string
	// builtIn and own list the verbs that have descriptions, and taught those that have weights.
	builtIn, own, taught []*verbs.Verb
	// meanings has a vector for each of builtIn, and then for each ordinary picture.
	meanings [][]float32
	// distinct has the descriptions of each of own, of builtIn and of the ordinary pictures, with less of what they all share.
	distinct [][][]float32
	scenes   [][]float32
}

// NewLexicon embeds a vocabulary's descriptions and scenes.
func NewLexicon(v *verbs.Vocabulary, phrases Phrases) (*Lexicon, error) {
	l := &Lexicon{Vocabulary: v, id: v.ID()}
	var scenes, builtIn, own [][]string
	for _, scene := range v.Scenes {
		scenes = append(scenes, []string{"a photo taken " + scene.Says, "a security camera view " + scene.Says})
	}
	for _, verb := range v.Verbs {
		switch {
		case verb.IsTaught():
			l.taught = append(l.taught, verb)
		case verb.HasLooks() && verb.Own:
			l.own, own = append(l.own, verb), append(own, verb.Descriptions)
		case verb.HasLooks():
			l.builtIn, builtIn = append(l.builtIn, verb), append(builtIn, verb.Descriptions)
		}
	}
	if model := hub.XCLIP.String(); l.taught != nil && v.Taught.Model != model {
		return nil, fmt.Errorf("the verbs were taught with the model %q, and situ uses %q; run situ train verbs again", v.Taught.Model, model)
	}
	groups := slices.AppendSeq(slices.Concat(scenes, own, builtIn), slices.Chunk(v.Ordinary, 1))
	vectors, err := phrases.Embed(slices.Concat(groups...))
	if err != nil {
		return nil, err
	}
	var pooled [][]float32
	var each [][][]float32
	for _, group := range groups {
		pooled, each = append(pooled, nn.Direction(vectors[:len(group)]...)), append(each, vectors[:len(group)])
		vectors = vectors[len(group):]
	}
	l.scenes, l.meanings = pooled[:len(scenes)], pooled[len(scenes)+len(own):]
	common := nn.Direction(l.meanings[len(builtIn):]...)
	blas32.Implementation().Sscal(len(common), -centring, common, 1)
	l.distinct = each[len(scenes):]
	for _, meanings := range l.distinct {
		for i, meaning := range meanings {
			meanings[i] = nn.Direction(meaning, common)
		}
	}
	return l, nil
}

// ID differs between lexicons that may give different results.
func (l *Lexicon) ID() string { return l.id }

// Landmarks returns the meanings of the built-in verbs and of the ordinary pictures, less their mean.
func (l *Lexicon) Landmarks() (landmarks []verbs.Numbers) {
	for _, meaning := range l.meanings {
		landmark := slices.Clone(meaning)
		for _, other := range l.meanings {
			nn.AddScaled(landmark, -1/float32(len(l.meanings)), other)
		}
		landmarks = append(landmarks, landmark)
	}
	return landmarks
}

// match shares a probability among meanings.
func match(picture []float32, meanings [][]float32) []float64 {
	return nn.Shares(likeness(picture, meanings))
}

// likeness returns a logit for each meaning.
func likeness(picture []float32, meanings [][]float32) []float64 {
	logits := make([]float64, len(meanings))
	for i, meaning := range meanings {
		logits[i] = sharpness * dot(picture, meaning)
	}
	return logits
}

func dot(a, b []float32) float64 { return float64(nn.Dot(a, b)) }
