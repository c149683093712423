package alerts

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"situ/events"
)

// seam is how far apart two runs of one source may lie, and be one camera's.
const seam = 10 * time.Second

// Trial gives the alerts that rules would have raised on stored records. It keeps one source's state at a time.
type Trial struct {
	Rules []*Rule

	matcher Matcher
	last    events.Record
	tallies map[string]*tally
}

// tally is what one rule has met.
type tally struct {
	events, undated, alerts int
	zones                   map[string]bool
}

// Add takes the records of one source after another, each in order.
func (t *Trial) Add(r events.Record, now time.Time) []events.Alert {
	follows := r.Run == t.last.Run && r.Index == t.last.Index+1 ||
		r.Run != t.last.Run && !r.Time.IsZero() && r.Time.Sub(endOf(&t.last)).Abs() < seam
	if r.Source != t.last.Source || !follows {
		t.matcher = Matcher{}
	}
	t.last = r
	t.count(r)
	alerts := t.matcher.Add(t.Rules, r, now)
	for _, a := range alerts {
		t.tallies[a.Rule].alerts++
	}
	return alerts
}

func (t *Trial) count(r events.Record) {
	if t.tallies == nil {
		t.tallies = map[string]*tally{}
		for _, rule := range t.Rules {
			t.tallies[rule.Name] = &tally{zones: map[string]bool{}}
		}
	}
	for _, rule := range t.Rules {
		if !rule.Covers(r.Source) {
			continue
		}
		met := t.tallies[rule.Name]
		if met.events++; r.Time.IsZero() {
			met.undated++
		}
		for _, e := range r.Entities {
			for _, zone := range e.Zones {
				met.zones[zone] = true
			}
		}
	}
}

// Began reports whether there has been a record.
func (t *Trial) Began() bool { return t.tallies != nil }

// Summary says how a rule has fared since the trial began, and what may have kept it silent.
func (t *Trial) Summary(r *Rule) string {
	met := t.tallies[r.Name]
	text := english.Plural(met.alerts, "alert", "") + " in " + english.Plural(met.events, "event", "")
	if met.undated > 0 && r.NeedsClock() {
		text += fmt.Sprintf("; %d have no time, which the rule needs", met.undated)
	}
	if r.CheckZones(slices.Collect(maps.Keys(met.zones))) != nil {
		text += "; it names a zone that nothing was ever in"
	}
	return text
}

func endOf(r *events.Record) time.Time {
	return r.Time.Add(time.Duration((r.End - r.Start) * float64(time.Second))).Round(time.Millisecond)
}
