package alerts

import (
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"

	"situ/events"
	"situ/events/track"
	"situ/events/verbs"
	"situ/features/picture"
)

// The verbs that the matcher knows by name.
const fall, lie = "fall", "lie"

// subject is one entity in one record.
type subject struct {
	*events.Entity
	// verb is empty for one that does nothing.
	verb                    string
	score                   float64
	classes, zones, objects []string
	// age is the seconds since its id was first seen.
	age float64
}

func (s *subject) fresh() bool { return s.age == 0 }

func newSubject(e *events.Entity) *subject {
	return &subject{Entity: e, score: e.Score, classes: classesOf(e.Class), zones: lower(e.Zones)}
}

// floored reports whether a verb leaves its actor on the floor.
func floored(verb string) bool { return verb == fall || verb == lie || verb == "crawl" }

// vague reports whether a verb only says that nothing more is known.
func vague(verb string) bool {
	return verb == "" || verb == "stay" || verb == "move" || verb == "appear"
}

// view is one record as conditions see it.
type view struct {
	*events.Record
	subjects []*subject
	// clock is the record's time in the rule's zone.
	clock   time.Time
	scope   scope
	machine vm.VM
}

func newView(r *events.Record, vocabulary map[string]*verbs.Verb) *view {
	v := &view{Record: r}
	byID := map[string]*subject{}
	for i := range r.Entities {
		e := &r.Entities[i]
		byID[e.ID] = newSubject(e)
		v.subjects = append(v.subjects, byID[e.ID])
	}
	for _, ssr := range r.SSRs {
		cast := slices.DeleteFunc(slices.Clone(ssr.Roles), func(role events.Role) bool { return byID[role.Entity] == nil })
		name, actor := strings.ToLower(ssr.Verb), 0
		if verb := vocabulary[name]; verb != nil {
			actor = max(0, slices.IndexFunc(cast, func(role events.Role) bool { return role.Role == verb.Subject.Role }))
		}
		if len(cast) == 0 {
			continue
		}
		s := byID[cast[actor].Entity]
		s.verb, s.score = name, ssr.Score
		for _, role := range slices.Delete(cast, actor, actor+1) {
			s.objects = append(s.objects, byID[role.Entity].classes...)
		}
	}
	v.scope = scope{People: v.count(string(track.Person)), Count: v.count, Down: IsDown(r.Reason), Between: v.between}
	return v
}

// IsDown reports whether a gap's reason is a fault that lasts until someone mends it.
func IsDown(reason events.Reason) bool { return reason == events.Offline || reason == events.Disk }

// classesOf returns a class and its kind.
func classesOf(class string) []string {
	if class == string(track.Vehicle) {
		return []string{class, class}
	}
	return []string{class, string(track.KindOf(class))}
}

func (v *view) seconds() float64 { return v.End - v.Start }

func (v *view) setZone(zone *time.Location) {
	v.clock = v.Time.In(zone)
	v.scope.Day = days[v.clock.Weekday():][:1]
}

// emptied is the same moment with nothing in sight.
func (v *view) emptied() *view {
	empty := newView(&events.Record{Time: v.Time}, nil)
	empty.setZone(v.clock.Location())
	return empty
}

func (v *view) count(class string, zone ...string) (n int) {
	for _, s := range v.subjects {
		if slices.Contains(s.classes, class) && (len(zone) == 0 || slices.Contains(s.zones, zone[0])) {
			n++
		}
	}
	return n
}

func (v *view) between(from, to int) bool {
	const day = 24 * 60
	return (minuteOf(v.clock)-from+day)%day < (to-from+day)%day
}

func minuteOf(t time.Time) int { return 60*t.Hour() + t.Minute() }

func boxOf(edges [4]float64) picture.Box {
	return picture.Box{Left: edges[0], Top: edges[1], Right: edges[2], Bottom: edges[3]}
}

// coincide reports whether two boxes may be of one body.
func coincide(a, b [4]float64) bool { return boxOf(a).IoU(boxOf(b)) > 0.5 }

// near reports whether b is within reach of a.
func near(a, b [4]float64) bool {
	reach := boxOf(a).Longest() / 4
	return b[0] < a[2]+reach && a[0]-reach < b[2] && b[1] < a[3]+reach && a[1]-reach < b[3]
}
