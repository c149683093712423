package search

import (
	"hash/fnv"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"

	"situ/events"
)

// term is the hash of something that an event's record says.
type term uint64

// The kinds of term. A colour's name goes on with its class. A verb's or a class's may go on with a zone.
const (
	verbTerm   = "verb"
	classTerm  = "class"
	colourTerm = "colour"
	zoneTerm   = "zone"
)

// newTerm takes names that have been through plain.
func newTerm(kind string, names ...string) term {
	hash := fnv.New64a()
	hash.Write([]byte(kind + "\x00" + strings.Join(names, "\x00")))
	return term(hash.Sum64())
}

// split returns the words of a text, in lower case.
func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number)
	})
}

// plain spells a name without regard to case, spacing or punctuation.
func plain(name string) string {
	if words := split(name); len(words) > 0 {
		return strings.Join(words, " ")
	}
	return name
}

// stems also drops the words' endings.
func stems(words []string) string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = english.Stem(word, true)
	}
	return strings.Join(all, " ")
}

// termsOf may repeat a term.
func termsOf(ssrs []events.SSR, entities []events.Entity) (terms []term) {
	zones := map[string][]string{}
	add := func(kind, name, entity string) {
		terms = append(terms, newTerm(kind, name))
		for _, zone := range zones[entity] {
			terms = append(terms, newTerm(kind, name, zone))
		}
	}
	for _, e := range entities {
		for _, zone := range e.Zones {
			zones[e.ID], terms = append(zones[e.ID], plain(zone)), append(terms, newTerm(zoneTerm, plain(zone)))
		}
		add(classTerm, e.Class, e.ID)
		for word := range strings.FieldsFuncSeq(strings.TrimSuffix(e.Text, e.Class), func(r rune) bool { return r == ' ' || r == '-' }) {
			if isColour[word] {
				terms = append(terms, newTerm(colourTerm, word, e.Class))
			}
		}
	}
	for _, ssr := range ssrs {
		for _, role := range ssr.Roles {
			add(verbTerm, plain(ssr.Verb), role.Entity)
		}
		add(verbTerm, plain(ssr.Verb), "")
	}
	return terms
}
