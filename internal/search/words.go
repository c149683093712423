package search

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"situ/events/verbs"
	"situ/features/colour"
	"situ/features/detr"
)

const (
	// told is what a sentence gains in an event whose record says all of it. It loses untold of that where the record says none.
	told, untold = 0.14, 0.35
	// Most sentences name a person, who therefore counts as only this much of a word.
	personShare = 0.3
	// longestName is in words.
	longestName = 4
)

//go:embed words.txt
var otherWords string

var (
	isColour = func() map[string]bool {
		set := map[string]bool{"dark": true, "light": true}
		for _, name := range colour.Names {
			set[name] = true
		}
		return set
	}()
	then, sooner = regexp.MustCompile(`(?i)[\s,;.]+(?:and\s+)?(?:then|followed\s+by|after\s+that)[\s,]+`), regexp.MustCompile(`(?i)[\s,]+(after|before)\s+`)
	denials      = strings.Fields("no not without never didn doesn don isn wasn aren weren")
	nobody       = []string{"nobody", "noone"}
	// anybody says no more of a person than records do.
	anybody  = strings.Fields("person persons people someone somebody anyone anybody human he she")
	garments = []string{"top", "shirt", "t", "jacket", "coat", "sweater", "jumper", "hoodie", "cardigan", "dress", "vest", "clothes"}
	// notTops follow a colour that records do not give.
	notTops = []string{"trousers", "pants", "jeans", "shorts", "skirt", "shoes", "hat", "cap", "helmet", "hair"}
)

// concept is a part of a sentence that records can bear out, by having any of the terms or, if it is denied, none.
type concept struct {
	terms  []term
	weight float32
	denied bool
}

// meaning is a kind of term and a name, with how many words it counts as.
type meaning struct {
	kind, name string
	weight     float32
}

// dictionary maps the stems of a few words to what they may mean.
type dictionary map[string][]meaning

func newDictionary(vocabulary *verbs.Vocabulary) dictionary {
	d := dictionary{}
	// A verb counts for more the more telling it is: "falls" says more than "stands".
	weights := map[[2]string]float32{{classTerm, "person"}: personShare}
	for _, verb := range vocabulary.Verbs {
		weights[[2]string{verbTerm, verb.Name}] = 0.5 + float32(verb.Rank*verb.Rank)/32
	}
	add := func(kind, name string, words ...string) {
		weight, said := weights[[2]string{kind, name}]
		if !said && kind == verbTerm {
			return
		}
		for _, each := range append(words, name) {
			if key, m := stems(split(each)), (meaning{kind, plain(name), cmp.Or(weight, 1)}); !slices.Contains(d[key], m) {
				d[key] = append(d[key], m)
			}
		}
	}
	for _, verb := range vocabulary.Verbs {
		add(verbTerm, verb.Name, verb.Says)
	}
	for _, class := range detr.Classes() {
		add(classTerm, class)
	}
	for name := range isColour {
		add(colourTerm, name)
	}
	for line := range strings.Lines(otherWords) {
		head, words, _ := strings.Cut(line, ":")
		if kind, name, _ := strings.Cut(head, " "); kind != "#" {
			add(kind, name, strings.Split(words, ",")...)
		}
	}
	return d
}

// names returns those of one kind that some words may mean.
func (d dictionary) names(kind string, words []string) (names []string) {
	for _, m := range d[stems(words)] {
		if m.kind == kind {
			names = append(names, m.name)
		}
	}
	return names
}

// sentences cuts a query into what must happen in turn.
func (d dictionary) sentences(text string) (all []string) {
	for _, stage := range then.Split(text, -1) {
		parts := []string{stage}
		if at := sooner.FindStringSubmatchIndex(stage); at != nil && d.isClause(stage[at[1]:]) {
			if parts = []string{stage[:at[0]], stage[at[1]:]}; strings.EqualFold(stage[at[2]:at[3]], "after") {
				slices.Reverse(parts)
			}
		}
		all = append(all, parts...)
	}
	if all = slices.DeleteFunc(all, isFiller); len(all) == 0 {
		return []string{text}
	}
	return all
}

// isClause tells "after opening it" and "after he sits" from "after lunch" and "runs after a cat".
func (d dictionary) isClause(text string) bool {
	words := split(text)
	return len(words) > 0 && strings.HasSuffix(words[0], "ing") ||
		slices.ContainsFunc(words, func(word string) bool { return d.names(verbTerm, []string{word}) != nil })
}

func isFiller(text string) bool {
	return !slices.ContainsFunc(split(text), func(word string) bool { return !english.IsStopWord(word) })
}

// concepts finds what records could say of a sentence. Each has its share of the sentence's words as its weight. known tells of the stored terms.
func (d dictionary) concepts(sentence string, known func(term) bool) (found []concept) {
	var total float32
	words, denied := split(sentence), false
	for i := 0; i < len(words); {
		c, length := d.conceptAt(words, i, known)
		switch word := words[i]; {
		case slices.Contains(denials, word):
			denied, length = true, 1
		case slices.Contains(nobody, word) || denied && word == "one":
			found, total, denied, length = append(found, concept{[]term{newTerm(classTerm, "person")}, 1, true}), total+1, false, 1
		case c.terms != nil:
			if c.denied, denied = denied, false; c.denied {
				c.weight = 1
			}
			if found, total = append(found, c), total+c.weight; c.weight == personShare && !slices.Contains(anybody, word) {
				total += 1 - personShare // Only pictures tell a child.
			}
		case !english.IsStopWord(word) && !slices.Contains(garments, word):
			total, denied = total+1, false
		}
		i += length
	}
	for i := range found {
		found[i].weight *= told / total
	}
	return found
}

// conceptAt reads the longest name that starts at a word. With none, its length is 1.
func (d dictionary) conceptAt(words []string, at int, known func(term) bool) (c concept, length int) {
	for length = min(longestName, len(words)-at); ; length-- {
		name := words[at : at+length]
		c = concept{}
		if zone := newTerm(zoneTerm, strings.Join(name, " ")); known(zone) && !isFiller(strings.Join(name, " ")) {
			c.terms, c.weight = append(c.terms, zone), 1
		}
		for _, m := range d[stems(name)] {
			if c.weight = max(c.weight, m.weight); m.kind == colourTerm {
				for _, class := range d.coloured(words, at+length-1) {
					c.terms = append(c.terms, newTerm(colourTerm, m.name, class))
				}
				continue
			}
			c.terms = append(c.terms, newTerm(m.kind, m.name))
		}
		if c.terms != nil || length == 1 {
			return c, length
		}
	}
}

// coloured returns the classes that the colour at a word may describe.
func (d dictionary) coloured(words []string, at int) []string {
	for _, word := range words[at+1 : min(len(words), at+3)] {
		if classes := d.names(classTerm, []string{word}); classes != nil {
			return classes
		}
		if slices.Contains(garments, word) {
			return []string{"person"}
		}
		if slices.Contains(notTops, word) {
			return nil
		}
		if english.IsStopWord(word) {
			break
		}
	}
	if at > 0 && (words[at-1] == "in" || words[at-1] == "wearing") {
		return []string{"person"}
	}
	return nil
}
