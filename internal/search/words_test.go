package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/verbs"
	"situ/features/detr"
)

func builtIn(t testing.TB) dictionary {
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	return newDictionary(vocabulary)
}

func TestWhatRecordsBearOut(t *testing.T) {
	d := builtIn(t)
	terms := termsOf([]events.SSR{{Verb: "pick up"}, {Verb: "lie"}}, []events.Entity{
		{Class: "person", Text: "person in a dark top", Zones: []string{"Back Door"}}, {Class: "bottle", Text: "bottle"}, {Class: "truck", Text: "light-coloured truck"},
	})
	share := func(text string) (sum float32) {
		for _, c := range d.concepts(text, func(t term) bool { return slices.Contains(terms, t) }) {
			if slices.ContainsFunc(c.terms, func(t term) bool { return slices.Contains(terms, t) }) != c.denied {
				sum += c.weight / told
			}
		}
		return sum
	}
	for _, text := range []string{
		"When did someone take the bottle?", "he picked the bottles up", "PERSON IN BLACK", "someone with a dark jacket, lying", "didn't fall", "white van", "pale lorries",
		"someone at the back-door", "no cars", "ｂｏｔｔｌｅ",
	} {
		assert.InDelta(t, 1, share(text), 1e-5, text)
	}
	for _, text := range []string{"nobody", "no one", "a dog runs", "without a bottle", "falls", "black trousers", "a red bus"} {
		assert.Zero(t, share(text), text)
	}
	assert.InDelta(t, 0.5, share("black van"), 1e-5, "the colour is another's")
	assert.InDelta(t, personShare, share("a child"), 1e-5)
	assert.Less(t, share("someone falls"), share("someone stands"))
}

func TestSentences(t *testing.T) {
	for text, want := range map[string][]string{
		"a car stops, then a man runs followed by a dog": {"a car stops", "a man runs", "a dog"},
		"someone falls after running":                    {"running", "someone falls"},
		"a van after dark":                               {"a van after dark"},
		"a dog runs after a cat":                         {"a dog runs after a cat"},
		"a nurse looks after a patient":                  {"a nurse looks after a patient"},
		"who took it after lunch?":                       {"who took it after lunch?"},
		"he sits before he falls":                        {"he sits", "he falls"},
		"he stands before a door":                        {"he stands before a door"},
		"then he sits":                                   {"then he sits"},
		"he then sits":                                   {"sits"},
	} {
		assert.Equal(t, want, builtIn(t).sentences(text))
	}
}

func TestOtherWordsAreForNamesThatExist(t *testing.T) {
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	for _, line := range strings.Split(strings.TrimSpace(otherWords), "\n")[1:] {
		head, _, _ := strings.Cut(line, ":")
		kind, name, _ := strings.Cut(head, " ")
		assert.True(t, map[string]bool{
			verbTerm:   slices.ContainsFunc(vocabulary.Verbs, func(v *verbs.Verb) bool { return v.Name == name }),
			classTerm:  slices.Contains(detr.Classes(), name) || name == "vehicle",
			colourTerm: isColour[name],
		}[kind], line)
	}
}

func FuzzQuery(f *testing.F) {
	for _, text := range []string{"no", "in red", "red then then , after", "wearing white t", "\xff", "ﷺ 's '"} {
		f.Add(text)
	}
	d := builtIn(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, sentence := range d.sentences(text) {
			var sum float32
			for _, c := range d.concepts(sentence, func(t term) bool { return t%7 == 0 }) {
				require.Positive(t, c.weight)
				sum += c.weight
			}
			require.LessOrEqual(t, sum, float32(told*1.001))
		}
	})
}
