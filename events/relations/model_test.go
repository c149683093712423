package relations_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/relations"
	"situ/features/hub"
	"situ/features/minilm/minilmtest"
)

// ssr builds an SSR from a sense, then roles and their entities in turn.
func ssr(sense string, roles ...string) events.SSR {
	verb, _, _ := strings.Cut(sense, ".")
	s := events.SSR{Verb: strings.ReplaceAll(verb, "_", " "), Sense: sense}
	for i := 0; i < len(roles); i += 2 {
		s.Roles = append(s.Roles, events.Role{Role: roles[i], Entity: roles[i+1]})
	}
	return s
}

// pair puts one of two SSRs at the centre, and the other at an offset from it.
func pair(earlier, later events.SSR, offset int) relations.Pair {
	p := relations.Pair{Window: &relations.Window{}, Other: relations.Centre + offset}
	from, to := p.Ends()
	p.SSRs[from], p.SSRs[to] = earlier, later
	return p
}

func TestCues(t *testing.T) {
	in := func(scene string, s events.SSR) events.SSR {
		s.Roles = append(s.Roles, events.Role{Role: "AScn", Text: scene})
		return s
	}
	walk := ssr("walk.01", "ADir", "e2", "Arg0", "e1")
	towards, dog := events.SSR{Roles: []events.Role{{Role: "ADir", Text: "towards the dog"}}}, ssr("bark.01", "Arg0", "e3")
	dog.Roles[0].Text = "A dog"
	for want, p := range map[string]relations.Pair{
		"same actor":                                                        pair(in("hall", walk), ssr("fall.01", "Arg1", "e1"), 1),
		"object becomes actor":                                              pair(walk, ssr("run.02", "Arg0", "e2"), 2),
		"actor becomes object, same object":                                 pair(walk, ssr("give.01", "Arg2", "e1", "Arg1", "e2", "Arg0", "e3"), -1),
		"nothing shared, same sense, other scene":                           pair(in("hall", walk), in("yard", ssr("walk.01")), -2),
		"same actor, same sense, same actor and sense":                      pair(in("The Hall.", walk), in("hall", ssr("walk.01", "Arg0", "e1")), 1),
		"actor becomes object, object becomes actor, actor and object swap": pair(walk, ssr("hit.01", "Arg0", "e2", "Arg1", "e1"), 1),
		"nothing shared, a modifier names the next actor":                   pair(towards, dog, 1),
		"nothing shared, a modifier names the last actor":                   pair(dog, towards, -1),
	} {
		var got []string
		for i, holds := range p.Cues() {
			if holds {
				got = append(got, relations.CueNames[i])
			}
		}
		assert.Equal(t, want, strings.Join(got, ", "))
	}
}

func TestCameraStories(t *testing.T) {
	m := load(t, minilmtest.Load(t))
	walk, fall, lie := ssr("walk.01", "Arg0", "e1"), ssr("fall.01", "Arg1", "e1"), ssr("lie.07", "Arg1", "e1")
	stand := ssr("stand.01", "Arg1", "e1")
	leadsTo, noRel := []events.Label{events.Causes, events.Enables}, []events.Label{events.NoRel}
	for _, c := range []struct {
		earlier, later events.SSR
		want           []events.Label
	}{
		{walk, fall, leadsTo},
		{fall, lie, leadsTo},
		{walk, walk, leadsTo},
		{stand, stand, leadsTo},
		{ssr("enter.01", "Arg0", "e1"), walk, leadsTo},
		{ssr("pick_up.04", "Arg0", "e1", "Arg1", "e2"), ssr("drink.01", "Arg0", "e1", "Arg1", "e2"), leadsTo},
		{fall, ssr("run.02", "Arg0", "e2"), []events.Label{events.ReactionTo}},
		{ssr("drive.01", "Arg1", "e1"), ssr("drive.01", "Arg1", "e2"), noRel},
		{walk, ssr("walk.01", "Arg0", "e2"), noRel},
		{walk, ssr("drive.01", "Arg1", "e2"), noRel},
		{stand, ssr("walk.01", "Arg0", "e2"), noRel},
	} {
		linker := relations.NewLinker(m)
		for i, s := range []events.SSR{c.earlier, c.later} {
			_, err := linker.Add(record(i, s))
			require.NoError(t, err)
		}
		link := linker.Flush()[0].Relations[0]
		t.Log(c.earlier.Verb, c.later.Verb, link.Label, link.Scores)
		assert.Contains(t, c.want, link.Label, "%v then %v", c.earlier, c.later)
		var sum float64
		for _, score := range link.Scores {
			sum += score
		}
		assert.InDelta(t, 1, sum, 0.002)
	}
}

type short struct{}

func (short) Embed(string) ([]float32, error) { return make([]float32, 3), nil }

func TestRefusesAnotherTextModel(t *testing.T) {
	_, err := load(t, short{}).Score(pair(events.SSR{}, events.SSR{}, 1))
	assert.ErrorContains(t, err, "needs embeddings of 384 values, not 3")
}

func TestID(t *testing.T) {
	assert.Regexp(t, `^[0-9a-f]{12}$`, load(t, nil).ID())
}

func TestOpen(t *testing.T) {
	data, err := os.ReadFile("head.json")
	require.NoError(t, err)
	open := func(content string) (*relations.Model, error) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, relations.DesignFile), []byte(content), 0o600))
		return relations.Open(dir, nil, nil)
	}
	same, err := open(string(data))
	require.NoError(t, err)
	assert.Equal(t, load(t, nil).ID(), same.ID())
	again, err := same.Marshal()
	require.NoError(t, err)
	assert.Equal(t, string(data), string(again))
	other, err := open(strings.Replace(string(data), "0.0", "0.9", 1))
	require.NoError(t, err)
	assert.NotEqual(t, same.ID(), other.ID())

	for content, want := range map[string]string{
		`{"format":"situ.relations/1","cues":{}}`:                      "not a relation model in the format situ.relations/3",
		`{"format":"situ.relations/3","model":"head"}`:                 "wrong number of weights",
		`{"format":"situ.relations/3","model":"tree"}`:                 `the model is "tree"`,
		`{"format":"situ.relations/3","model":"pair","input":"verbs"}`: "config.json: no such file",
		strings.Replace(string(data), hub.MiniLM.String(), "other", 1): `trained on the embeddings of "other"`,
	} {
		_, err := open(content)
		assert.ErrorContains(t, err, want)
	}
	_, err = relations.Open(t.TempDir(), nil, nil)
	assert.ErrorContains(t, err, "is not the folder of a trained relation model")
}
