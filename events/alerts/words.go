package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"situ/events"
	"situ/events/track"
)

// phrase says what made a step hold. That of an actor leaves out who it was.
func (r *Rule) phrase(step int, v *view, s *subject) string {
	c := r.conditions[step]
	switch {
	case v.Reason == events.Disk:
		return "the disk is full, so no video is watched"
	case v.State == events.Gap:
		return "no video"
	case c.aboutActor():
		var where string
		if i := slices.IndexFunc(s.zones, func(zone string) bool { return slices.Contains(c.named["zone"], zone) }); i >= 0 {
			where = " in " + s.Zones[i]
		}
		if verb := r.verbs[s.verb]; verb != nil && (c.uses["verb"] || c.uses["object"]) {
			return verb.Says + where
		}
		return "is seen" + where
	case len(c.tallies) > 0:
		var counts []string
		for _, tally := range c.tallies {
			counts = append(counts, strings.Join(append([]string{amount(v.count(tally[0], tally[1:]...), tally[0])}, tally[1:]...), " in "))
		}
		return strings.Join(slices.Compact(counts), " and ")
	case c.uses["down"]:
		return "video"
	}
	return v.Text
}

func amount(n int, class string) string {
	switch isPerson := class == string(track.Person); {
	case n == 0 && isPerson:
		return "nobody"
	case n == 0:
		return "no " + class
	case isPerson:
		return english.Plural(n, class, "people")
	}
	return english.Plural(n, class, "")
}

func (r *Rule) sentence(matches []match) string {
	var clauses []string
	for i, deed := range matches[0].deeds {
		clause := deed.Text
		if r.conditions[i].aboutActor() && (i == 0 || !r.conditions[i-1].aboutActor()) {
			clause = matches[0].actor.Entity.Text + " " + clause
		}
		if d := r.Steps[i].For; d > 0 {
			clause += " for " + length(d)
		}
		clauses = append(clauses, clause)
	}
	text := strings.Join(clauses, ", then ")
	if actor := matches[0].actor; actor.Stays && actor.Unseen > 0 {
		text += " (lost from sight, and not seen to get up)"
	}
	if more := len(matches) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return text
}

func length(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprintf("%d h", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%g s", d.Seconds())
}
