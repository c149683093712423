package alerts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"situ/events"
)

const (
	// recent is for how many seconds an id that has been seen is no newcomer's.
	recent = 60
	// maxIncidents bounds one rule's work in a crowd. A record lists fewer actors.
	maxIncidents = 96
)

// Matcher follows one file, or one camera from connection to connection. Its zero value is ready.
// Its fields are all its state, and are exported only to be saved, as JSON or with gob.
type Matcher struct {
	Run string `json:",omitzero"`
	// Seen has the seconds since each entity was first, and last.
	Seen map[string][2]float64 `json:",omitempty"`
	// Watches is keyed by the rules' names.
	Watches map[string]Watch `json:",omitempty"`
}

// Watch is what is under way for one rule.
type Watch struct {
	// Form tells whether the rule's conditions have changed.
	Form string
	// Scene goes through the steps before the first that is about an actor, and Actors through the rest.
	Scene  Incident
	Actors []*Incident `json:",omitempty"`
}

// Add takes the source's next record, and returns at most one alert for each rule. The rules may change between calls.
// now is the time of an alert whose record has none.
func (m *Matcher) Add(rules []*Rule, record events.Record, now time.Time) (alerts []events.Alert) {
	// Whoever pauses a camera wants no news of what was under way.
	if record.Reason == events.Paused || !slices.ContainsFunc(rules, func(r *Rule) bool { return r.Covers(record.Source) }) {
		*m = Matcher{}
		return nil
	}
	v := newView(&record, rules[0].verbs)
	m.notice(v)
	watches := map[string]Watch{}
	for _, r := range rules {
		if !r.Covers(record.Source) {
			continue
		}
		v.setZone(r.TimeZone)
		w := m.Watches[r.Name]
		if matches := w.add(r, v); len(matches) > 0 {
			alerts = append(alerts, r.alert(v, matches, now))
		}
		if len(w.Actors) > 0 || !w.Scene.idle() {
			watches[r.Name] = w
		}
	}
	m.Watches = watches
	return alerts
}

// notice gives each subject its age. Ids mean nothing beyond their run.
func (m *Matcher) notice(v *view) {
	if m.Run != v.Run {
		m.Run, m.Seen = v.Run, nil
		for _, w := range m.Watches {
			for _, in := range w.Actors {
				in.Actor.IDs = nil
			}
		}
	}
	if m.Seen == nil {
		m.Seen = map[string][2]float64{}
	}
	for id, since := range m.Seen {
		m.Seen[id] = [2]float64{events.Round(since[0] + v.seconds()), events.Round(since[1] + v.seconds())}
	}
	for _, s := range v.subjects {
		s.age = m.Seen[s.ID][0]
		m.Seen[s.ID] = [2]float64{s.age, 0}
	}
	maps.DeleteFunc(m.Seen, func(_ string, since [2]float64) bool { return since[1] > recent })
}

// match is an incident that is due to be told.
type match struct {
	actor Actor
	deeds []Deed
}

func (w *Watch) add(r *Rule, v *view) (matches []match) {
	if w.Form != r.form {
		// What has been told stays told, though the rule has been edited.
		w.Form, w.Scene.Told = r.form, w.Scene.Told && r.firstActor == len(r.Steps)
		for _, in := range append(w.Actors, &w.Scene) {
			in.Stages = make([]Stage, len(r.Steps))
		}
	}
	if r.firstActor < len(r.Steps) {
		matches = w.follow(r, v)
		// This stage is the actors', and the scene only keeps its lead.
		if stage := &w.Scene.Stages[r.firstActor]; v.State != events.Gap {
			if stage.Age += v.seconds(); stage.Age > r.within(r.firstActor) {
				*stage = Stage{}
			}
		}
	} else {
		w.Actors = nil
	}
	if deeds := w.Scene.advance(r, v, nil, 0, r.firstActor); deeds != nil {
		matches = append(matches, match{deeds: deeds})
	}
	return matches
}

// follow takes each actor through a record.
func (w *Watch) follow(r *Rule, v *view) (matches []match) {
	cast := w.cast(r, v)
	for _, in := range w.Actors {
		s := cast[in]
		if in.Blind += v.seconds(); v.State != events.Gap {
			in.Blind = 0
		}
		if s == nil {
			s = in.Actor.miss(v, in.Blind)
		} else {
			if in.fallsAgain(r, s) {
				in.Told, in.Stages = false, make([]Stage, len(r.Steps))
			}
			in.Actor.see(s)
		}
		entry := &in.Stages[r.firstActor]
		entry.Lead, entry.Age = w.Scene.Stages[r.firstActor].Lead, 0
		deeds := in.advance(r, v, s, r.firstActor, len(r.Steps))
		if entry.Lead = nil; deeds != nil && !w.repeats(r, in) {
			matches = append(matches, match{in.Actor, deeds})
		}
	}
	w.Actors = slices.DeleteFunc(w.Actors, func(in *Incident) bool { return in.idle() || in.Blind > outage })
	if excess := len(w.Actors) - maxIncidents; excess > 0 {
		slices.SortStableFunc(w.Actors, func(a, b *Incident) int { return cmp.Compare(a.Actor.Unseen, b.Actor.Unseen) })
		w.Actors = w.Actors[:maxIncidents]
	}
	return matches
}

// cast finds each incident's actor in a record, and begins an incident for each subject that is left.
func (w *Watch) cast(r *Rule, v *view) map[*Incident]*subject {
	subjects := slices.DeleteFunc(slices.Clone(v.subjects), func(s *subject) bool { return s.verb == "" && !r.watches(s) })
	cast, free := map[*Incident]*subject{}, slices.Clone(subjects)
	give := func(in *Incident, s *subject) {
		cast[in], free = s, slices.DeleteFunc(free, func(other *subject) bool { return other == s })
	}
	for _, in := range w.Actors {
		give(in, in.find(r, v, subjects))
	}
	for _, in := range w.Actors {
		if cast[in] == nil {
			give(in, in.heir(r, v, free))
		}
	}
	for _, s := range free {
		if r.conditions[r.firstActor].holds(v, s) {
			in := &Incident{Stages: make([]Stage, len(r.Steps))}
			cast[in], w.Actors = s, append(w.Actors, in)
		}
	}
	return cast
}

// repeats reports whether an incident has been told under another id of the same body.
func (w *Watch) repeats(r *Rule, in *Incident) bool {
	return slices.ContainsFunc(w.Actors, func(other *Incident) bool {
		a, b := &in.Actor, &other.Actor
		return other != in && other.Told && a.Entity.Class == b.Entity.Class && b.Unseen == a.Unseen &&
			coincide(a.Entity.Box, b.Entity.Box) && (!r.aboutFalls() || b.Fallen)
	})
}

// Due returns how much longer the present gap must last for a rule to take its next step, if any waits for that.
func (m *Matcher) Due(rules []*Rule) (wait time.Duration, ok bool) {
	for _, r := range rules {
		w := m.Watches[r.Name]
		if w.Form != r.form {
			continue
		}
		for _, in := range append([]*Incident{&w.Scene}, w.Actors...) {
			for i, stage := range in.Stages {
				left := r.Steps[i].For - time.Duration(stage.Held*float64(time.Second))
				if r.conditions[i].uses["down"] && len(stage.Trail) > 0 && left.Seconds() > leeway && (!ok || left < wait) {
					wait, ok = left, true
				}
			}
		}
	}
	return wait, ok
}

// alert tells of the incidents that match in one record together.
func (r *Rule) alert(v *view, matches []match, now time.Time) events.Alert {
	a := events.Alert{
		Schema: events.AlertSchema, ID: fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.Name+"\x00"+v.ID))), Rule: r.Name, Source: v.Source,
		Time: events.Time{Time: now.Truncate(time.Millisecond)}, TimeSource: v.TimeSource, Offset: v.End, Text: r.sentence(matches),
	}
	if !v.Time.IsZero() {
		a.Time.Time = endOf(v.Record)
	}
	for _, deed := range matches[0].deeds {
		a.Events = append(a.Events, deed.Events...)
	}
	return a
}
