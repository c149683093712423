package alerts

import (
	"slices"

	"situ/events"
)

// All in seconds.
const (
	// leeway is how far short of its time a step may be, since neither events nor deeds begin on the second.
	leeway = 0.5
	// flicker is how long a step may be seen to fail, and yet go on: two events.
	flicker = 4.5
	// A step goes on without its actor for lost or, as the detector often misses people on the floor, for lostOnFloor.
	lost, lostOnFloor = 10, 60
	// outage is how long an incident outlasts its video, or the last sight of someone who kept still.
	outage = 900
)

// stepEvents bounds the events that an alert lists for one step: the earliest, and the latest.
const stepEvents = 16

// Incident is how far one actor, or the scene, has got through a rule.
type Incident struct {
	Actor Actor `json:",omitzero"`
	// Stages has an element for each step.
	Stages []Stage
	// Told is set from the alert until the incident is over. Quiet is the seconds of video since it last showed.
	Told  bool    `json:",omitzero"`
	Quiet float64 `json:",omitzero"`
	// Blind is the length of the present gap.
	Blind float64 `json:",omitzero"`
}

// Stage is how far one step has got.
type Stage struct {
	// Lead is the latest match of all the steps before, which was Age seconds ago.
	Lead []Deed  `json:",omitempty"`
	Age  float64 `json:",omitzero"`
	// Trail is a lead with this step's own deed. It is empty until the step holds.
	Trail []Deed `json:",omitempty"`
	// Held counts the seconds that it has held. Lapse counts those since, Against of which it was seen to fail.
	Held, Lapse, Against float64 `json:",omitzero"`
}

// Deed is one step's part of an alert.
type Deed struct {
	Text   string
	Events []string
}

func (s *Stage) reset() { *s = Stage{Lead: s.Lead, Age: s.Age} }

func (in *Incident) idle() bool {
	return !in.Told && !slices.ContainsFunc(in.Stages, func(s Stage) bool { return len(s.Lead)+len(s.Trail) > 0 })
}

// verdict is what one record says of one step.
type verdict int

const (
	// suspended is a gap's, where no time passes for the step.
	suspended verdict = iota
	// unseen is a lapse that counts towards the step's time, if the step holds again.
	unseen
	// failed may be a wrong verb or a missed detection. refuted is a sighting where there was to be none.
	failed
	refuted
	held
)

func (c *condition) judge(v *view, s *subject) verdict {
	switch {
	case v.State == events.Gap && (!c.uses["down"] || !v.scope.Down):
		return suspended
	case c.aboutActor() && s == nil:
		return unseen
	case c.holds(v, s):
		return held
	case c.uses["verb"] && vague(s.verb):
		return unseen
	case !c.aboutActor() && len(c.tallies) > 0 && c.holds(v.emptied(), nil):
		return refuted
	}
	return failed
}

// advance takes the incident's steps, from first up to end, through a record. s is nil unless its actor is there.
// It returns the deeds of an alert, if one is due.
func (in *Incident) advance(r *Rule, v *view, s *subject, first, end int) (deeds []Deed) {
	// Later steps go first, so that one record serves one step.
	for i := end - 1; i >= first; i-- {
		stage, step := &in.Stages[i], r.Steps[i]
		verdict := r.conditions[i].judge(v, s)
		if verdict == suspended {
			continue
		}
		if verdict == held && (i == 0 || len(stage.Lead)+len(stage.Trail) > 0) {
			stage.hold(v, r.phrase(i, v, s))
		} else {
			stage.lapse(verdict, v.seconds(), in.Actor.patience())
		}
		if stage.Age += v.seconds(); len(stage.Lead) == 0 || stage.Age > r.within(i) {
			stage.Lead, stage.Age = nil, 0
		}
		complete := verdict == held && len(stage.Trail) > 0 && stage.Held >= step.For.Seconds()-leeway
		if i < len(r.Steps)-1 {
			if complete {
				in.Stages[i+1].Lead, in.Stages[i+1].Age = stage.Trail, 0
			}
			continue
		}
		if in.Told {
			in.wane(r, v, verdict)
		}
		if complete {
			if stage.Lead = nil; !in.Told {
				deeds, in.Told, in.Quiet = stage.Trail, true, 0
			}
		}
	}
	return deeds
}

func (s *Stage) hold(v *view, text string) {
	// A trail is shared with the next stage, and so is never changed in place.
	if len(s.Trail) == 0 {
		s.Trail = slices.Concat(s.Lead, []Deed{{}})
	} else {
		s.Trail = slices.Clone(s.Trail)
	}
	own := &s.Trail[len(s.Trail)-1]
	*own = Deed{text, slices.Concat(own.Events[:min(len(own.Events), stepEvents-1)], []string{v.ID})}
	s.Held, s.Lapse, s.Against = s.Held+s.Lapse-s.Against+v.seconds(), 0, 0
}

func (s *Stage) lapse(verdict verdict, seconds, patience float64) {
	if s.Lapse += seconds; verdict != unseen {
		s.Against += seconds
	}
	if len(s.Trail) == 0 || verdict == refuted || s.Against > flicker || s.Lapse > patience {
		s.reset()
	}
}

// wane ends an incident that has been told, once its last step has not held for long enough.
func (in *Incident) wane(r *Rule, v *view, last verdict) {
	limit := r.Clear.Seconds()
	switch in.Quiet += v.seconds(); {
	case last == held, r.aboutFalls() && in.Actor.Fallen && in.Actor.Unseen == 0:
		in.Quiet = 0
	case last == unseen && in.Actor.mayRemain():
		limit = max(limit, outage)
	// It takes as long again to match, so this is no flicker.
	case last == refuted && r.Steps[len(r.Steps)-1].For >= r.Clear:
		limit = 0
	}
	if in.Quiet > limit {
		in.Told, in.Quiet = false, 0
		in.Stages[len(in.Stages)-1].reset()
	}
}
