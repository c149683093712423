// Package relations says how one event bears on a later one: with a small head over frozen embeddings of the verbs,
// or with one of the models of "In Defense of Structural Symbolic Representation for Video Event-Relation Prediction".
package relations

import (
	"slices"
	"strings"
	"unicode"

	"situ/events"
)

// Centre is the index of the event in a Window to which the others are related.
const Centre = reach

// Others are the indexes of those others.
var Others = [...]int{0, 1, 3, 4}

// Window is five events in a row. One that is idle, or outside the run, has the zero SSR.
type Window struct {
	SSRs [2*reach + 1]events.SSR
	// Video holds each event's features, for a model that reads them.
	Video [2*reach + 1][]float32
}

// Pair is a window's centre and one of its other events.
type Pair struct {
	*Window
	Other int
}

// Ends returns the indexes of the two events, in time order.
func (p Pair) Ends() (earlier, later int) { return min(p.Other, Centre), max(p.Other, Centre) }

func (p Pair) ssrs() (earlier, later events.SSR) {
	from, to := p.Ends()
	return p.SSRs[from], p.SSRs[to]
}

// CueNames names the facts that the head reads beside the two verbs.
var CueNames = [...]string{
	"same actor", "actor becomes object", "object becomes actor", "same object", "nothing shared", "actor and object swap",
	"same sense", "same actor and sense", "other scene", "a modifier names the next actor", "a modifier names the last actor",
}

// These index CueNames.
const sameActor, sameObject = 0, 3

// Cues says which of CueNames hold.
func (p Pair) Cues() [len(CueNames)]bool { return cuesOf(p.ssrs()) }

// mayReact is false where the later event has no agent, or its actor only goes on with the same thing.
func (p Pair) mayReact() bool {
	_, later := p.ssrs()
	cues := p.Cues()
	agent := slices.ContainsFunc(later.Roles, func(r events.Role) bool { return r.Role == "Arg0" })
	return len(later.Roles) == 0 || agent && (!cues[sameActor] || !cues[sameObject])
}

func cuesOf(earlier, later events.SSR) [len(CueNames)]bool {
	actor, objects := Cast(earlier)
	nextActor, nextObjects := Cast(later)
	stays, sameSense := overlap(actor, nextActor), earlier.Sense == later.Sense
	demoted, promoted := overlap(actor, nextObjects), overlap(objects, nextActor)
	scene, nextScene := scene(earlier), scene(later)
	return [...]bool{
		stays, demoted, promoted, overlap(objects, nextObjects), !overlap(earlier.Roles, later.Roles), demoted && promoted,
		sameSense, stays && sameSense, scene != "" && nextScene != "" && scene != nextScene,
		names(earlier, nextActor), names(later, actor),
	}
}

// Cast returns the roles that entities fill. The actor, if any, has the lowest numbered one:
// Arg0 of walk.01, but Arg1 of fall.01.
func Cast(s events.SSR) (actor, objects []events.Role) {
	roles := slices.DeleteFunc(slices.Clone(s.Roles), func(r events.Role) bool { return r.Entity == "" })
	rank := func(r events.Role) string { return strings.TrimPrefix(r.Role, "Arg") } // Digits sort before modifiers.
	slices.SortStableFunc(roles, func(a, b events.Role) int { return strings.Compare(rank(a), rank(b)) })
	n := min(1, len(roles))
	return roles[:n], roles[n:]
}

// overlap reports whether some entity fills a role in both lists.
func overlap(a, b []events.Role) bool {
	return slices.ContainsFunc(a, func(x events.Role) bool {
		return x.Entity != "" && slices.ContainsFunc(b, func(y events.Role) bool { return x.Entity == y.Entity })
	})
}

func scene(s events.SSR) string {
	for _, r := range s.Roles {
		if r.Role == "AScn" {
			return Bare(r.Text)
		}
	}
	return ""
}

// names reports whether a modifier, such as "towards the man", speaks of an actor.
func names(s events.SSR, actor []events.Role) bool {
	return len(actor) > 0 && slices.ContainsFunc(s.Roles, func(r events.Role) bool {
		return r.Entity == "" && r.Role != "AScn" && Alike(Bare(r.Text), Bare(actor[0].Text))
	})
}

// Bare drops capitals, punctuation and articles, which annotators vary within a clip.
func Bare(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "a" || w == "an" || w == "the" }), " ")
}

// Alike reports whether one bare description only adds words to the other, as "woman in red" does to "woman".
func Alike(a, b string) bool {
	within := func(short, long string) bool {
		words := map[string]bool{}
		for word := range strings.FieldsSeq(long) {
			words[word] = true
		}
		return short != "" && !slices.ContainsFunc(strings.Fields(short), func(w string) bool { return !words[w] })
	}
	return within(a, b) || within(b, a)
}
