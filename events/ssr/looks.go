package ssr

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"situ/events/cues"
	"situ/events/verbs"
	"situ/internal/nn"
)

// In logits: how much a sign counts for a user's described verb, and the start that its rivals get.
// A built-in verb starts behind, since it may mean much the same.
const signWeight, ordinaryStart, builtInStart = 1.5, 2, -1.5

// floorDoubt softens a taught verb's floor.
const floorDoubt = 0.01

// looks returns that cue for each verb that has it.
func (l *Lexicon) looks(e *Evidence) map[*verbs.Verb]float64 {
	looks, picture := map[*verbs.Verb]float64{}, e.Picture()
	for i, share := range match(picture, l.meanings)[:len(l.builtIn)] {
		looks[l.builtIn[i]] = share
	}
	if l.own != nil {
		for i, share := range l.described(picture, e.Group) {
			looks[l.own[i]] = share
		}
	}
	if l.taught != nil {
		for i, share := range l.recognised(picture, e.Traits) {
			looks[l.taught[i]] = share
		}
	}
	return looks
}

// described shares a probability among the user's described verbs and, unless they are the only ones, their rivals.
func (l *Lexicon) described(picture []float32, group []cues.Values) []float64 {
	logits := make([]float64, len(l.distinct))
	for i, meanings := range l.distinct {
		// Descriptions may show a verb in different guises, of which one is enough.
		logits[i] = floats.LogSumExp(likeness(picture, meanings)) - math.Log(float64(len(meanings)))
		switch {
		case i < len(l.own):
			logits[i] += signWeight * agreement(l.own[i], group...)
		case l.Only && len(l.own) > 1 && l.taught == nil: // Otherwise a lone description would match everything.
			logits[i] = math.Inf(-1)
		case i < len(l.own)+len(l.builtIn):
			logits[i] += builtInStart
		default:
			logits[i] += ordinaryStart
		}
	}
	return nn.Shares(logits)[:len(l.own)]
}

// agreement sums a verb's signs, each for the actor who shows it best.
func agreement(verb *verbs.Verb, group ...cues.Values) (sum float64) {
	if len(group) == 0 {
		return 0
	}
	for _, sign := range verb.Signs {
		best := -sign.Weight
		for _, values := range group {
			best = max(best, sign.Agreement(values))
		}
		sum += best
	}
	return sum
}

// recognised shares a probability among the taught verbs and "none of these". Unless they are the only
// verbs, each also needs a picture that is like its examples.
func (l *Lexicon) recognised(picture []float32, traits cues.Values) []float64 {
	inputs := l.Taught.Inputs(picture, traits)
	var logits []float64
	for _, verb := range l.taught {
		logits = append(logits, dot(inputs, verb.Learnt.Weights))
	}
	if l.Taught.None != nil {
		logits = append(logits, dot(inputs, l.Taught.None))
	}
	shares := nn.Shares(logits)[:len(l.taught)]
	if !l.Only {
		profile := l.Taught.Profile(picture)
		for i, verb := range l.taught {
			shares[i] /= 1 + math.Exp((verb.Learnt.Floor-dot(profile, verb.Learnt.Centre))/floorDoubt)
		}
	}
	return shares
}
