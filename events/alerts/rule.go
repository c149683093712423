// Package alerts matches rules against a source's records, and gives one alert for each incident.
package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"situ/events"
	"situ/events/verbs"
)

// These hold where a rule does not say.
const defaultWithin, defaultClear = 30 * time.Second, 30 * time.Second

// Spec is a rule as it was written. docs/alerts.md describes each part.
type Spec struct {
	File    string
	Name    string
	Sources []string
	// Steps is not empty.
	Steps    []Step
	Clear    time.Duration
	TimeZone *time.Location
}

// Step is a condition that must hold For so long, beginning Within so long of the step before.
type Step struct {
	Line        int
	When        string
	For, Within time.Duration
}

// Rule is a Spec that has been checked. It is safe for concurrent use.
type Rule struct {
	Spec
	conditions []*condition
	// firstActor is the first step that is about an actor, or the number of steps.
	firstActor int
	// form changes with the conditions.
	form string
	// verbs is keyed by names in lower case.
	verbs map[string]*verbs.Verb
}

// Compile checks a rule against the verbs that situ can say. An error starts with the file and line.
func Compile(spec Spec, vocabulary *verbs.Vocabulary) (*Rule, error) {
	spec.Clear, spec.TimeZone = cmp.Or(spec.Clear, defaultClear), cmp.Or(spec.TimeZone, time.Local)
	r := &Rule{Spec: spec, firstActor: len(spec.Steps), verbs: map[string]*verbs.Verb{}}
	for _, verb := range vocabulary.Verbs {
		r.verbs[strings.ToLower(verb.Name)] = verb
	}
	for i, step := range spec.Steps {
		c, err := compile(step.When, r.verbs)
		if err == nil && c.needs[fall] && step.For.Seconds() > 2+leeway {
			err = errors.New(`a fall takes one event, so this never holds; put the time in a later step, as in then: {when: verb == "lie", for: 10s}`)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: alert %q: %w", spec.File, step.Line, spec.Name, err)
		}
		if c.aboutActor() {
			r.firstActor = min(r.firstActor, i)
		}
		r.conditions, r.form = append(r.conditions, c), r.form+step.When+"\n"
	}
	return r, nil
}

// Covers reports whether the rule applies to a source. A folder's name stands for the files under it.
func (r *Rule) Covers(source string) bool {
	return len(r.Sources) == 0 || slices.ContainsFunc(r.Sources, func(name string) bool { return events.Under(source, name) })
}

// CheckZones returns an error if the rule names a zone that is none of these.
func (r *Rule) CheckZones(zones []string) error {
	zones = lower(zones)
	for _, c := range r.conditions {
		for _, name := range c.zones {
			if !slices.Contains(zones, name) {
				return Unknown("zone", name, zones)
			}
		}
	}
	return nil
}

// NeedsClock reports whether the rule can only match events that have a time.
func (r *Rule) NeedsClock() bool {
	return slices.ContainsFunc(r.conditions, (*condition).needsClock)
}

// watches reports whether the rule names an entity's class or kind, and so is about it even while it does nothing.
func (r *Rule) watches(s *subject) bool {
	return slices.ContainsFunc(r.conditions, func(c *condition) bool {
		return slices.ContainsFunc(s.classes, func(name string) bool { return slices.Contains(c.named["class"], name) })
	})
}

// aboutFalls reports whether the first that the rule asks of an actor may be a fall.
func (r *Rule) aboutFalls() bool {
	return r.firstActor < len(r.conditions) && slices.Contains(r.conditions[r.firstActor].named["verb"], fall)
}

func lower(names []string) (all []string) {
	for _, name := range names {
		all = append(all, strings.ToLower(name))
	}
	return all
}

// within is in seconds.
func (r *Rule) within(step int) float64 { return cmp.Or(r.Steps[step].Within, defaultWithin).Seconds() }
