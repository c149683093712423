package lines

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode"

	"situ/events"
)

// remembered is how many lines back, at least, a link can find its earlier event.
const remembered = 4096

var linkWords = map[events.Label]string{
	events.Causes:     "caused by",
	events.Enables:    "enabled by",
	events.ReactionTo: "reaction to",
}

// story formats events. A relation names the earlier event by id, so it remembers when each one started.
type story struct {
	recent, older map[string]float64
}

func (s *story) line(r events.Record) ([]byte, error) {
	text := cmp.Or(r.Text, string(r.State))
	if r.State == events.Gap {
		text = fmt.Sprintf("no video (%s)", r.Reason)
	}
	line := fmt.Sprintf("%s  %s-%s  %s%s", r.Source, clock(r.Start), clock(r.End), text, s.link(r))
	if len(s.recent) == remembered {
		s.recent, s.older = map[string]float64{}, s.recent
	}
	s.recent[r.ID] = r.Start
	return []byte(Printable(line)), nil
}

// link describes the relation from an earlier line that leads NoRel the most, if there is one.
func (s *story) link(r events.Record) string {
	link, best := "", math.Inf(-1)
	for _, relation := range r.Relations {
		start, seen := s.recent[relation.From]
		if !seen {
			start, seen = s.older[relation.From]
		}
		words, score := linkWords[relation.Label], relation.Scores[relation.Label]-relation.Scores[events.NoRel]
		if relation.To == r.ID && seen && words != "" && score > best {
			link, best = fmt.Sprintf("  (maybe %s %s)", words, clock(start)), score
		}
	}
	return link
}

// Headline tells a person of an alert: what happened, where and when.
func Headline(a events.Alert) string {
	place := a.Source
	if a.TimeSource != events.FromCamera && a.TimeSource != events.FromArrival {
		place += " at " + clock(a.Offset)
	}
	if a.TimeSource != "" {
		place += ", " + a.Time.Local().Format("2006-01-02 15:04:05 MST")
	}
	return Printable(fmt.Sprintf("%s: %s (%s)", a.Rule, a.Text, place))
}

func clock(seconds float64) string {
	s := int(math.Round(seconds))
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

// Printable replaces what would command a terminal, break the line or reorder it.
func Printable(text string) string { return strings.Map(printable, text) }

func printable(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
		return unicode.ReplacementChar
	}
	return r
}
