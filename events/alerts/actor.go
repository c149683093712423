package alerts

import (
	"slices"

	"situ/events"
)

const (
	// maxAliases bounds the ids that one actor is known by.
	maxAliases = 4
	// handOver is for how many seconds a body's old track may outlast the start of its new one.
	handOver = 8
)

// Actor is whom an incident is about, as last seen.
type Actor struct {
	// IDs are those that it has had in this run, the latest last.
	IDs    []string
	Entity events.Entity
	// Verb is the last that said anything, and Score its own.
	Verb  string
	Score float64
	// Fallen marks one who has not been seen off the floor since a fall.
	Fallen bool `json:",omitzero"`
	// Stays marks one who lay after a fall, and who cannot since have left unnoticed.
	Stays bool `json:",omitzero"`
	// Unseen is the seconds since, gaps included.
	Unseen float64 `json:",omitzero"`
}

func (a *Actor) patience() float64 {
	if floored(a.Verb) {
		return lostOnFloor
	}
	return lost
}

func (a *Actor) see(s *subject) {
	a.alias(s.ID)
	a.Entity, a.Unseen = *s.Entity, 0
	if !vague(s.verb) {
		a.Verb, a.Score, a.Fallen = s.verb, s.score, s.verb == fall || a.Fallen && floored(s.verb)
	}
	a.Stays = a.Fallen && a.Verb == lie
}

// miss notes a record without the actor, at the end of a gap of so many seconds. Whoever gets up moves, and so is
// seen; so one who lay after a fall is taken to lie there still. It returns that presumed subject, or nil.
func (a *Actor) miss(v *view, blind float64) *subject {
	a.Unseen += v.seconds()
	a.Stays = a.Stays && blind <= lostOnFloor && a.Unseen <= outage &&
		!slices.ContainsFunc(v.subjects, func(s *subject) bool { return s.fresh() && a.isKin(s) && !vague(s.verb) && !floored(s.verb) })
	if !a.Stays || v.State == events.Gap {
		return nil
	}
	s := newSubject(&a.Entity)
	s.verb, s.score = a.Verb, a.Score
	return s
}

func (a *Actor) isKin(s *subject) bool { return s.classes[1] == classesOf(a.Entity.Class)[1] }

// mayRemain reports whether an actor who is not seen may only be keeping still, and so be no actor for now.
func (a *Actor) mayRemain() bool {
	return a.Unseen > 0 && !slices.Contains([]string{"walk", "run", "leave", "drive", "ride"}, a.Verb)
}

func (a *Actor) alias(id string) {
	if !slices.Contains(a.IDs, id) {
		a.IDs = append(a.IDs[max(0, len(a.IDs)+1-maxAliases):], id)
	}
}

// fits reports whether a subject does what one of a rule's steps asks of an actor.
func (r *Rule) fits(v *view, s *subject) bool {
	return slices.ContainsFunc(r.conditions, func(c *condition) bool { return c.aboutActor() && c.holds(v, s) })
}

// find returns the subject that has one of the actor's ids, or nil. The tracker may give one body two for a while.
func (in *Incident) find(r *Rule, v *view, subjects []*subject) (found *subject) {
	a := &in.Actor
	for _, s := range subjects {
		if s.fresh() && a.isKin(s) && coincide(a.Entity.Box, s.Box) && !in.dormant(r) {
			a.alias(s.ID)
		}
	}
	for _, id := range a.IDs {
		i := slices.IndexFunc(subjects, func(s *subject) bool { return s.ID == id })
		if i >= 0 && (found == nil || !r.fits(v, found) && r.fits(v, subjects[i])) {
			found = subjects[i]
		}
	}
	return found
}

// dormant reports whether an incident is over for all but its actor's own id.
func (in *Incident) dormant(r *Rule) bool {
	return in.Told && in.Quiet > r.Clear.Seconds() && in.Actor.Verb != lie
}

// heir returns the subject that is likeliest to be a lost actor under another id, or nil.
func (in *Incident) heir(r *Rule, v *view, subjects []*subject) (found *subject) {
	a, best := &in.Actor, -1.0
	for _, s := range subjects {
		switch {
		case !a.isKin(s) || in.dormant(r):
			continue
		case s.fresh() && near(a.Entity.Box, s.Box):
		// Someone who is known, and falls, has a fall of their own.
		case (coincide(a.Entity.Box, s.Box) || s.age <= a.Unseen+handOver && near(a.Entity.Box, s.Box)) && s.verb != fall && r.fits(v, s):
		// While an incident lasts, a newcomer who takes the place of one who has gone is no news. One who is down is.
		case s.fresh() && in.Told && !floored(s.verb) && !floored(a.Verb) && r.fits(v, s):
		default:
			continue
		}
		if overlap := boxOf(a.Entity.Box).IoU(boxOf(s.Box)); overlap > best {
			found, best = s, overlap
		}
	}
	return found
}

// fallsAgain reports whether a subject's verb begins another incident, and is no flicker of one that has been told.
func (in *Incident) fallsAgain(r *Rule, s *subject) bool {
	return in.Told && r.aboutFalls() && s.verb == fall && (!in.Actor.Fallen || in.Actor.Unseen > r.Clear.Seconds())
}
