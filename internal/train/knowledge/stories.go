// Package knowledge makes clips to pretrain on from knowledge bases, as section 3.3 of the event-relation paper does.
package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"situ/events"
	"situ/internal/train/jsonfile"
)

// Story is an event, and some that may come before or after it.
type Story struct {
	Event, Place  string
	Before, After []Link
	// Numbered says that a lone digit is a person, as in VisualCOMET.
	Numbered bool
}

// Link is a sentence, and its relation to a story's event, from the earlier to the later.
type Link struct {
	Sentence string
	Label    events.Label
}

// formats tells the knowledge bases apart, by a field that only one has.
var formats = []struct {
	field string
	read  func(*jsonfile.Object) Story
}{{"event", visualComet}, {"head", atomic}, {"premise", eCare}, {"sentences", mecd}, {"question", nextQA}}

// Read reads VisualCOMET, ATOMIC-2020, e-CARE, MECD or NExT-QA. It leaves out the entries that relate no events.
func Read(name string) ([]Story, error) { return jsonfile.Read(name, parse) }

func parse(values []json.RawMessage) (stories []Story, err error) {
	for i, raw := range values {
		entry, s, known := jsonfile.Open(raw), Story{}, false
		for _, format := range formats {
			if !known && entry.Has(format.field) {
				s, known = format.read(entry), true
			}
		}
		if !known {
			entry.Fail("is not of VisualCOMET, ATOMIC-2020, e-CARE, MECD or NExT-QA: it has no event, head, premise, sentences or question")
		}
		if entry.Err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, entry.Err)
		}
		if len(s.Before)+len(s.After) > 0 {
			stories = append(stories, s)
		}
	}
	if len(stories) == 0 {
		return nil, errors.New("no entry relates two events")
	}
	return stories, nil
}

func links(entry *jsonfile.Object, field string, label events.Label) (all []Link) {
	var sentences []string
	entry.Get(field, "a list of texts", &sentences)
	for _, sentence := range sentences {
		all = append(all, Link{jsonfile.Tidy(sentence), label})
	}
	return all
}

// visualComet puts intents on both sides, as the paper does.
func visualComet(entry *jsonfile.Object) Story {
	return Story{
		Event: entry.Required("event"), Place: entry.Optional("place"), Numbered: true,
		Before: append(links(entry, "before", events.Enables), links(entry, "intent", events.Causes)...),
		After:  append(links(entry, "after", events.ReactionTo), links(entry, "intent", events.Causes)...),
	}
}

func atomic(entry *jsonfile.Object) Story {
	s, relation := Story{Event: entry.Required("head")}, jsonfile.Fold(entry.Required("relation"))
	switch relation {
	case "xneed", "isafter":
		s.Before = links(entry, "tails", events.Enables)
	case "isbefore":
		s.After = links(entry, "tails", events.Enables)
	case "xeffect", "oeffect", "causes":
		s.After = links(entry, "tails", events.Causes)
	case "xwant", "owant", "xreact", "oreact":
		s.After = links(entry, "tails", events.ReactionTo)
	}
	for i, link := range s.After {
		tail := strings.TrimPrefix(link.Sentence, "to ")
		if strings.HasSuffix(relation, "react") && !strings.Contains(tail, " ") {
			tail = "feels " + tail
			s.After[i].Sentence = tail
		}
		if strings.HasPrefix(relation, "o") && !strings.Contains(tail, "Person") {
			s.After[i].Sentence = "PersonY " + tail
		}
	}
	return s
}

func eCare(entry *jsonfile.Object) Story {
	right := -1
	entry.Get("label", "0 or 1", &right)
	s, choices := Story{Event: entry.Required("premise")}, []Link{{entry.Required("hypothesis1"), events.NoRel}, {entry.Required("hypothesis2"), events.NoRel}}
	if right != 0 && right != 1 {
		entry.Fail("has no label of 0 or 1")
		return s
	}
	switch choices[right].Label = events.Causes; jsonfile.Fold(entry.Required("ask-for")) {
	case "cause":
		s.Before = choices
	case "effect":
		s.After = choices
	default:
		entry.Fail("has an ask-for that is not cause or effect")
	}
	return s
}

// mecd's own files have a few entries whose relation is of the wrong length, which say nothing sure.
func mecd(entry *jsonfile.Object) Story {
	all, relation := links(entry, "sentences", events.NoRel), entry.Optional("relation")
	if len(all) != len(relation)+1 {
		return Story{}
	}
	for i := range len(relation) {
		if relation[i] == '1' {
			all[i].Label = events.Causes
		}
	}
	return Story{Event: all[len(relation)].Sentence, Before: all[:len(relation)]}
}

var (
	whyQuestion  = regexp.MustCompile(`^why (?:did|does|do|is|are|was|were) (.+)`)
	whenQuestion = regexp.MustCompile(`^(?:what|how) (?:did|does|do) (.+?) (?:do|react) (after|before|when|while|as) (.+)`)
)

// nextQA reads the questions that ask why, and what was done before or after something. An answer that starts with "to" is a purpose.
func nextQA(entry *jsonfile.Object) Story {
	question, answer := strings.ToLower(entry.Required("question")), entry.Optional("answer")
	if match := whyQuestion.FindStringSubmatch(question); match != nil {
		if strings.HasPrefix(answer, "to ") {
			return Story{Event: match[1], After: []Link{{answer, events.Enables}}}
		}
		return Story{Event: match[1], Before: []Link{{answer, events.Causes}}}
	}
	match := whenQuestion.FindStringSubmatch(question)
	if match == nil {
		return Story{}
	}
	s, other := Story{Event: match[1] + " " + answer}, match[3]
	switch {
	case match[2] == "before":
		s.After = []Link{{other, events.Enables}}
	case strings.HasPrefix(other, "the "): // Someone else did it.
		s.Before = []Link{{other, events.ReactionTo}}
	default:
		s.Before = []Link{{other, events.Enables}}
	}
	return s
}
