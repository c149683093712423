package ssr

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"situ/events"
	"situ/events/cues"
	"situ/events/track"
	"situ/events/verbs"
)

// Besides those with a role, a record lists at most this many entities, and things only from this score.
const maxBystanders, thingScore = 24, 0.93

// tell puts deeds into words.
func (n *Narrator) tell(deeds []deed, span cues.Span) Account {
	a := Account{SSRs: []events.SSR{}, Entities: []events.Entity{}, Paths: map[string][]track.Sample{}}
	mention := func(t *track.Track) events.Entity {
		e := n.entity(t, span)
		if _, listed := a.Paths[e.ID]; !listed {
			a.Entities, a.Paths[e.ID] = append(a.Entities, e), slices.Clone(t.Since(span.Start))
		}
		return e
	}
	var clauses []string
	for i, d := range deeds {
		ssr, clause := n.express(d, span, mention)
		a.SSRs = append(a.SSRs, ssr)
		// What two do with each other makes one clause.
		if i == 0 || deeds[0].partner != d.actor.Track && deeds[0].actor.Track != d.partner && clause != clauses[0] {
			clauses = append(clauses, clause)
		}
	}
	a.Text = n.sentence(clauses)

	others := slices.DeleteFunc(slices.Clone(span.Tracks), func(t *track.Track) bool {
		return !t.Sure() || t.Last().Time < span.Start || t.Score < thingScore || t.Kind() == track.Person && !t.Stirred
	})
	slices.SortStableFunc(others, func(a, b *track.Track) int { return cmp.Compare(b.Prominence(span.Start), a.Prominence(span.Start)) })
	for _, t := range others[:min(len(others), maxBystanders)] {
		mention(t)
	}
	return a
}

func (n *Narrator) sentence(clauses []string) string {
	var where string
	if scene := n.setting.scene; scene != nil {
		where = " " + scene.Says
	}
	switch len(clauses) {
	case 0:
		return "nothing happens" + where
	case 1:
		return clauses[0] + where
	}
	return clauses[0] + " while " + withArticle(clauses[1]) + where
}

// express returns a deed's SSR, and its clause.
func (n *Narrator) express(d deed, span cues.Span, mention func(*track.Track) events.Entity) (events.SSR, string) {
	ssr := events.SSR{Verb: d.verb.Name, Sense: d.verb.Sense, Score: events.Round(d.score())}
	fill := func(role verbs.Role, e events.Entity) {
		ssr.Roles = append(ssr.Roles, events.Role{Role: role.Role, Name: role.Name, Text: e.Text, Entity: e.ID})
	}
	modify := func(role, text string) {
		if text != "" {
			ssr.Roles = append(ssr.Roles, events.Role{Role: role, Text: text})
		}
	}
	subject := mention(d.actor.Track)
	fill(d.verb.Subject, subject)
	words := []string{subject.Text, d.verb.Says}
	if partner := d.verb.Partner; d.partner != nil {
		object := mention(d.partner)
		fill(partner.Role, object)
		phrase := withArticle(object.Text)
		if object.Text == subject.Text {
			phrase = "another " + object.Text
		}
		words = append(words, partner.Preposition, phrase)
	} else if partner.Unseen != "" {
		words = append(words, partner.Preposition, partner.Unseen)
	}
	slices.SortFunc(ssr.Roles, func(a, b events.Role) int { return cmp.Compare(a.Role, b.Role) })

	direction, manner := d.verb.Direction, ""
	if direction == verbs.FromTrack {
		direction, manner = course(d.actor, span)
		words = append(words, manner, direction)
	}
	modify("ADir", direction)
	modify("AMnr", manner)
	if len(subject.Zones) > 0 {
		modify("ALoc", subject.Zones[0])
	}
	if scene := n.setting.scene; scene != nil {
		modify("AScn", scene.Name)
	}
	return ssr, strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// course says which way an actor went, and how fast if that is notable for a person on foot.
func course(a *actor, span cues.Span) (direction, manner string) {
	step := cues.Step(a.Track, a.Since(span.Start - 0.3)[0], a.Last(), span.Bounds)
	if span.Travel > 0 || step.Length() < 0.25 {
		return "", ""
	}
	if speed := a.cues["speed"]; a.Kind() == track.Person && speed < 0.3 {
		manner = "slowly"
	} else if a.Kind() == track.Person && speed > 1.8 {
		manner = "fast"
	}
	switch sideways := math.Abs(step.X) > math.Abs(step.Y); {
	case sideways && step.X < 0:
		return "to the left", manner
	case sideways:
		return "to the right", manner
	case step.Y < 0:
		return "away", manner
	}
	return "towards the camera", manner
}

func (n *Narrator) entity(t *track.Track, span cues.Span) events.Entity {
	past, class := n.stories[t], t.Class()
	if t.Kind() == track.Vehicle && n.lexicon.Misplaced(class, n.setting.scene) {
		class = string(track.Vehicle)
	}
	if !strings.Contains(past.text, class) { // The detector may have changed its mind.
		past.text = description(t, class)
	}
	box := t.Last().Box.Intersect(span.Bounds).Scaled(1/span.Bounds.Right, 1/span.Bounds.Bottom)
	return events.Entity{
		ID: n.tracker.ID(t), Class: class, Text: cmp.Or(past.text, class), Score: events.Round(t.Score), Zones: zonesOf(n.zones, box),
		Box: [4]float64{events.Round(box.Left), events.Round(box.Top), events.Round(box.Right), events.Round(box.Bottom)},
	}
}

// description names a track by its colour. It is empty until that is clear, and is then kept while the class is.
func description(t *track.Track, class string) string {
	const enough = 1.4 // About two clear sightings.
	palette := t.Colours
	if t.Kind() == track.Vehicle {
		palette = palette.Paint()
	}
	switch colour := palette.Name(); {
	case t.Colours.Total() < enough || colour == "" || class == "bicycle":
		return ""
	case t.Kind() == track.Person:
		return "person in " + withArticle(colour) + " top"
	case colour == "light":
		return "light-coloured " + class
	default:
		return colour + " " + class
	}
}

func withArticle(phrase string) string {
	switch {
	case phrase == "skis" || phrase == "scissors" || phrase == "broccoli":
		return phrase
	case strings.ContainsAny(phrase[:1], "aeiou"):
		return "an " + phrase
	}
	return "a " + phrase
}
