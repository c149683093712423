package knowledge

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/relations"
	"situ/internal/testenv"
	"situ/internal/train/jsonfile"
	"situ/internal/train/vidsitu"
)

func parser() *Parser {
	var clips []vidsitu.Clip
	for sense := range strings.FieldsSeq("walk.01 run.02 run.02 run.01 pick_up.04 hold.01 open.01 leave.01 carry.01 phone.01 sit.01 cry.02") {
		c := vidsitu.Clip{}
		c.SSRs[0] = vidsitu.Event(sense)
		clips = append(clips, c)
	}
	return NewParser(clips)
}

func told(p *Parser, sentence string) string {
	s, _ := p.Parse(sentence, "someone", true)
	return relations.AllArgs.Write(s)
}

func TestSentences(t *testing.T) {
	for sentence, want := range map[string]string{
		"1 is running towards 2 quickly":                   "run.02 <Arg0> first person <ADir> towards second person <AMnr> quickly",
		"PersonX picked up PersonY's phone in the hall.":   "pick_up.04 <Arg0> first person <Arg1> second person's phone <ALoc> in the hall",
		"The man on the phone held the door with his foot": "hold.01 <Arg0> the man on the phone <Arg1> the door <Arg2> his foot",
		"to open the door to leave the room, and then sit": "open.01 <Arg0> someone <Arg1> the door <APrp> to leave the room",
		"She carries a box and walks off":                  "carry.01 <Arg0> she <Arg1> a box",
		"The weather is fine":                              "",
	} {
		assert.Equal(t, want, told(parser(), sentence))
	}
}

const graphs = `# ::id 1 ::snt 1 wants the old dog to sit. ::date today
(w / want-01~e.2
   :ARG0 (p / person :ord (o / ordinal-entity :value 1))
   :ARG1 (s / sit-down-02 :ARG1 (d / dog :mod (o2 / old)) :beneficiary p)
   :location (c / city :wiki "Q90" :name (n / name :op1 "Paris" :op2 "(east)")))

# ::snt laugh and go
(a / and :op1 (l / laugh-01 :manner (l2 / loud)) :op2 (g / go-02))
# ::snt a boy who sings
(b / boy :ARG0-of (s / sing-01))
`

func TestPENMAN(t *testing.T) {
	p := parser()
	require.NoError(t, p.parseAMR(strings.ReplaceAll(graphs, "\n", "\r\n")))
	for sentence, want := range map[string]string{
		"Person 1 wants the old dog to sit": "want.01 <Arg0> first person <Arg1> sit-down old dog first person <ALoc> Paris (east)",
		"laugh and go":                      "laugh.01 <Arg0> someone <AMnr> loud",
		"A boy who sings.":                  "sing.01 <Arg0> boy",
		"1 walks":                           "walk.01 <Arg0> first person",
	} {
		assert.Equal(t, want, told(p, sentence))
	}
	for text, want := range map[string]string{
		"":                                      "it has no graphs",
		"(g / go-02)":                           `line 1 has no comment "# ::snt"`,
		"# ::snt go\n(g / go-02 :ARG0":          "line 2 is not closed",
		"# ::snt go\n(g go-02)":                 "does not start as (variable / concept",
		"# ::snt go\n(g / go-02 :ARG0)":         `has ":ARG0" where a role and its value should be`,
		strings.Repeat("(a / b :c ", deepest+1): "nests over 200 deep",
	} {
		assert.ErrorContains(t, parser().parseAMR(text), want)
	}
}

func stories(text string) ([]Story, error) {
	values, err := jsonfile.Values([]byte(text))
	if err != nil {
		return nil, err
	}
	return parse(values)
}

func TestADigitIsAPersonOnlyInVisualCOMET(t *testing.T) {
	p := parser()
	require.NoError(t, p.parseAMR("# ::snt 3 dogs sing\n(s / sing-01 :ARG0 (d / dog :quant 3))"))
	all, err := stories(`{"head": "PersonX holds 2 cups", "relation": "xEffect", "tails": ["3 dogs sing"]}`)
	require.NoError(t, err)
	var texts []string
	for _, s := range Clips(all, p, 0, 1)[0].SSRs {
		texts = append(texts, relations.AllArgs.Write(s))
	}
	assert.Subset(t, texts, []string{"hold.01 <Arg0> first person <Arg1> 2 cups", "sing.01 <Arg0> 3 dog"})
	matched, sentences := p.Matched(slices.Repeat(all, 2))
	assert.Equal(t, []int{1, 2}, []int{matched, sentences})
}

const comet = `[{"img_fn": "a.jpg", "event": "1 opens the door", "place": "in a hall",
	"before": ["walk to the door"], "intent": ["leave"], "after": ["run", "sit down"]}]`

func TestFormats(t *testing.T) {
	const c, e, r, n = events.Causes, events.Enables, events.ReactionTo, events.NoRel
	for text, want := range map[string]Story{
		comet: {"1 opens the door", "in a hall", []Link{{"walk to the door", e}, {"leave", c}}, []Link{{"run", r}, {"sit down", r}, {"leave", c}}, true},
		`{"head": "h", "relation": "xNeed", "tails": ["t"]}`:                                       {Event: "h", Before: []Link{{"t", e}}},
		`{"head": "h", "relation": "oReact", "tails": ["sad"]}`:                                    {Event: "h", After: []Link{{"PersonY feels sad", r}}},
		`{"premise": "p", "ask-for": "cause", "hypothesis1": "a", "hypothesis2": "b", "label": 1}`: {Event: "p", Before: []Link{{"a", n}, {"b", c}}},
		`{"sentences": ["a", "b", "z"], "relation": "10"}`:                                         {Event: "z", Before: []Link{{"a", c}, {"b", n}}},
		`{"question": "why did the boy cry", "answer": "fell"}`:                                    {Event: "the boy cry", Before: []Link{{"fell", c}}},
		`{"question": "what did the dog do after the man left", "answer": "ran"}`:                  {Event: "the dog ran", Before: []Link{{"the man left", r}}},
	} {
		got, err := stories(text)
		require.NoError(t, err)
		assert.Equal(t, []Story{want}, got)
	}
	for text, want := range map[string]string{
		`{"text": "x"}`:                   "entry 1 is not of VisualCOMET",
		`{"event": "x", "before": "y"}`:   "entry 1 has a field before that is not a list of texts",
		`{"event": "x"}`:                  "no entry relates two events",
		`{"head": "h", "relation": "--"}`: "no entry relates two events",
	} {
		_, err := stories(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestVisualCOMETSequences(t *testing.T) {
	all, err := stories(comet)
	require.NoError(t, err)
	sides := map[string]string{"walk.01 Enables": "before", "leave.01 Causes": "before after", "run.02 Reaction To": "after", "sit.01 Reaction To": "after"}
	seen := map[string]bool{}
	for seed := range uint64(20) {
		c := Clips(all, parser(), 0, seed)[0]
		assert.Equal(t, "open.01 <Arg0> first person <Arg1> the door <AScn> in a hall", relations.AllArgs.Write(c.SSRs[relations.Centre]))
		for _, i := range relations.Others {
			link := c.SSRs[i].Sense + " " + string(c.Labels[i])
			assert.Contains(t, sides[link], map[bool]string{true: "before", false: "after"}[i < relations.Centre])
			assert.Equal(t, "first person", c.SSRs[i].Roles[0].Text)
			seen[link] = true
		}
	}
	assert.Len(t, seen, len(sides))

	unrelated := 0
	for _, c := range Clips(slices.Repeat(all[:1], 40), parser(), 0, 1) {
		if slices.Contains(c.Labels[:], events.NoRel) {
			unrelated++
		}
	}
	assert.GreaterOrEqual(t, unrelated, 20, "though each story could fill its clip")
}

func TestRealSets(t *testing.T) {
	clips, err := vidsitu.Read(testenv.Data(t, "vidsitu", "vsann_evrel_subset.json"))
	require.NoError(t, err)
	for _, name := range []string{"atomic2020", "ecare", "mecd", "nextqa"} {
		all, err := Read(testenv.Data(t, "causal", filepath.Join(name, name+".jsonl.gz")))
		require.NoError(t, err)
		made := Clips(all, NewParser(clips), 500, 1)
		require.Len(t, made, 500, name)
		for _, c := range made {
			assert.NotEqual(t, [5]events.Label{}, c.Labels)
			for _, s := range c.SSRs {
				require.NotEmpty(t, s.Sense)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(comet, graphs)
	f.Fuzz(func(t *testing.T, base, amr string) {
		p := parser()
		_ = p.parseAMR(amr)
		all, _ := stories(base)
		for _, c := range Clips(all, p, 0, 1) {
			require.NotEmpty(t, c.SSRs[relations.Centre].Sense)
		}
	})
}
