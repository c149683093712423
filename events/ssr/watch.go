package ssr

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"situ/events/cues"
	"situ/events/track"
	"situ/events/verbs"
	"situ/features"
	"situ/features/picture"
	"situ/internal/nn"
)

// minPortrait is the fewest pixels of an actor that are worth embedding.
const minPortrait = 48

// alone is the gap of an actor with no companion.
const alone = 2.5

// Evidence is all that is known of the main actor in one window.
type Evidence struct {
	// Scene embeds the middle of the frames, and Actor the actor with whoever is within reach.
	// With no actor, a vehicle, or one that is too small, Actor is Scene.
	Scene, Actor []float32
	// Kind is empty with no actor.
	Kind track.Kind
	// Group holds the cues of the actor and of its companion, if it has one, each with their joint cues.
	Group []cues.Values
	// Traits are what verbs are taught from, beside Picture.
	Traits cues.Values
	// Looks holds the cue of that name, by each verb's Key.
	Looks map[string]float64
}

// Picture embeds the actor in its scene.
func (e *Evidence) Picture() []float32 { return nn.Direction(e.Actor, e.Scene) }

// watch embeds the main actor, with whoever is within reach, and gives them their looks.
func (n *Narrator) watch(w *features.Window, actors []*actor, whole []float32) (*Evidence, error) {
	e := &Evidence{Scene: whole, Actor: whole, Looks: map[string]float64{}}
	group := n.lexicon.leadGroup(actors)
	if box := extent(group, w.Start); len(group) > 0 && box.Longest() >= minPortrait && n.lexicon.portrays(group[0]) {
		// One square for the whole window shows movement within it.
		region := picture.Square{Centre: box.Centre(), Side: 1.2 * box.Longest()}
		var err error
		if e.Actor, err = n.portray(w, group, region); err != nil {
			return nil, err
		}
	}
	if len(group) > 0 {
		e.Kind = group[0].Kind()
	}
	for _, a := range group {
		e.Group = append(e.Group, a.among(group))
	}
	e.Traits = traits(group, e.Group, w.Start)
	looks := n.lexicon.looks(e)
	for verb, share := range looks {
		e.Looks[verb.Key] = share
	}
	for i, a := range group {
		a.looks = looks
		if bystander(looks, e.Group[i], e.Group) {
			a.looks = maps.Clone(looks)
			maps.DeleteFunc(a.looks, func(verb *verbs.Verb, _ float64) bool { return verb.Own })
		}
	}
	return e, nil
}

// portrays reports whether an actor's own pictures could tell a verb. Traffic is told by its tracks.
func (l *Lexicon) portrays(a *actor) bool {
	return a.Kind() != track.Vehicle || slices.ContainsFunc(l.own, func(verb *verbs.Verb) bool { return is(a.Track, verb.Actors) })
}

// among returns an actor's cues, with those that it shares with its companion in the group.
func (a *actor) among(group []*actor) cues.Values {
	values := maps.Clone(a.cues)
	values["gap"] = alone
	for _, other := range a.near {
		if slices.ContainsFunc(group, func(b *actor) bool { return b.Track == other.Track }) {
			maps.Copy(values, other.cues)
		}
	}
	return values
}

// bystander reports whether the likeliest of the user's verbs is plainly done by another of the group,
// as where one of two kicks.
func bystander(looks map[*verbs.Verb]float64, own cues.Values, group []cues.Values) bool {
	var likeliest *verbs.Verb
	for verb, share := range looks {
		if verb.Own && (share > looks[likeliest] || share == looks[likeliest] && likeliest != nil && verb.Key < likeliest.Key) {
			likeliest = verb
		}
	}
	return likeliest != nil && slices.ContainsFunc(group, func(other cues.Values) bool {
		return agreement(likeliest, other) > agreement(likeliest, own)+1
	})
}

// leadGroup returns the most prominent actor of whom pictures can tell a verb, and its companion.
// A user's verbs come first. Failing any, an animal comes before a vehicle.
func (l *Lexicon) leadGroup(actors []*actor) []*actor {
	lead := -1
	for _, pictured := range [][]*verbs.Verb{slices.Concat(l.own, l.taught), l.builtIn} {
		if lead < 0 {
			lead = slices.IndexFunc(actors, func(a *actor) bool {
				return slices.ContainsFunc(pictured, func(verb *verbs.Verb) bool { return is(a.Track, verb.Actors) })
			})
		}
	}
	if lead < 0 {
		lead = slices.IndexFunc(actors, func(a *actor) bool { return a.Kind() != track.Vehicle })
	}
	if lead < 0 {
		return actors[:min(len(actors), 1)]
	}
	group := []*actor{actors[lead]}
	for _, a := range actors {
		if a.Kind() == track.Person && len(group) < 2 && slices.ContainsFunc(group[0].near, func(o neighbour) bool {
			return o.Track == a.Track && o.cues["gap"] < 0.9 && math.Abs(math.Log(o.cues["scale"])) < 0.4
		}) {
			group = append(group, a)
		}
	}
	return group
}

// extent is the box that holds the actors from a time on.
func extent(actors []*actor, since float64) (box picture.Box) {
	for _, a := range actors {
		for _, s := range a.Since(since) {
			box = cmp.Or(box, s.Box).Union(s.Box)
		}
	}
	return box
}
