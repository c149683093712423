package alerts_test

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/alerts"
	"situ/events/verbs"
)

// A Saturday, at nine in the evening in Berlin.
var evening = time.Date(2027, 1, 2, 20, 0, 0, 0, time.UTC)

var vocabulary = sync.OnceValues(func() (*verbs.Vocabulary, error) { return verbs.Load("") })

func compile(t require.TestingT, spec alerts.Spec) (*alerts.Rule, error) {
	v, err := vocabulary()
	require.NoError(t, err)
	return alerts.Compile(spec, v)
}

// rule reads steps such as `verb == "fall" | verb == "lie" for 10s within 4s`.
func rule(t require.TestingT, steps string) *alerts.Rule {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	spec := alerts.Spec{Name: steps, TimeZone: berlin}
	for text := range strings.SplitSeq(steps, " | ") {
		var step alerts.Step
		text, within, _ := strings.Cut(text, " within ")
		text, length, _ := strings.Cut(text, " for ")
		step.When = text
		step.Within, _ = time.ParseDuration(within)
		step.For, _ = time.ParseDuration(length)
		spec.Steps = append(spec.Steps, step)
	}
	r, err := compile(t, spec)
	require.NoError(t, err)
	return r
}

// script makes a camera's records, a word each. "*3" repeats one, and "/" begins a run.
// A word is "-" for an empty room, a gap's reason and seconds as "offline:60", or actors joined by "+".
// An actor is VERB[.ID][@PLACE][:CLASS], in place 0, 1 or 2 from the left, or 0.4, which touches 0. Place 2 is in the yard.
func script(text string) (records []events.Record) {
	clock, next := evening, events.Record{Source: "hall", Run: "r", TimeSource: events.FromCamera}
	for word := range strings.FieldsSeq(text) {
		if word == "/" {
			next.Run, next.Index, next.Start = next.Run+"r", 0, 0
			continue
		}
		word, times, _ := strings.Cut(word, "*")
		for range max(1, number(times)) {
			r, seconds := next, 2
			r.ID, r.Time, r.State = events.ID(r.Source, r.Run, r.Index), events.Time{Time: clock}, events.Idle
			if reason, length, _ := strings.Cut(word, ":"); number(length) > 0 {
				r.State, r.Reason, seconds = events.Gap, events.Reason(reason), number(length)
			} else if word != "-" {
				for actor := range strings.SplitSeq(word, "+") {
					act(&r, actor)
				}
			}
			r.End = r.Start + float64(seconds)
			next.Index, next.Start, clock = r.Index+1, r.End, clock.Add(time.Duration(seconds)*time.Second)
			records = append(records, r)
		}
	}
	return records
}

func act(r *events.Record, actor string) {
	actor, class, _ := strings.Cut(actor, ":")
	actor, place, _ := strings.Cut(actor, "@")
	verb, id, _ := strings.Cut(actor, ".")
	if class == "" {
		class = "person"
	}
	left, _ := strconv.ParseFloat(place, 64)
	left *= 0.4
	e := events.Entity{ID: "e" + strconv.Itoa(max(1, number(id))), Class: class, Text: class, Score: 0.99, Box: [4]float64{left, 0.5, left + 0.2, 0.8}}
	if place == "2" {
		e.Zones = []string{"Yard"}
	}
	if r.Entities = append(r.Entities, e); verb != "" {
		r.State, r.SSRs = events.Active, append(r.SSRs, events.SSR{Verb: verb, Score: 0.8, Roles: []events.Role{{Role: "Arg1", Entity: e.ID}}})
	}
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func play(records []events.Record, rules ...*alerts.Rule) (all []events.Alert) {
	var m alerts.Matcher
	for _, r := range records {
		all = append(all, m.Add(rules, r, time.Time{})...)
	}
	return all
}

// seconds gives each alert's time, from the start of its script.
func seconds(all []events.Alert) (times []int) {
	for _, a := range all {
		times = append(times, int(a.Time.Sub(evening).Seconds()))
	}
	return times
}
