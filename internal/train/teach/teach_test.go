package teach

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events"
	"situ/events/cues"
	"situ/events/ssr"
	"situ/events/track"
	"situ/events/verbs"
	"situ/features/xclip"
	"situ/internal/nn"
	"situ/internal/train/clips"
)

// direction is the same for the same seed.
func direction(seed int) []float32 {
	random, v := rand.New(rand.NewPCG(uint64(seed), 7)), make([]float32, xclip.Dim)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return nn.Direction(v)
}

var landmarks = []verbs.Numbers{direction(0), direction(1), direction(2), direction(3)}

// event shows the sum of some directions.
func event(number int, traits cues.Values, seeds ...int) clips.Event {
	var parts [][]float32
	for _, seed := range seeds {
		parts = append(parts, direction(seed))
	}
	picture := nn.Direction(parts...)
	return clips.Event{Start: 2 * float64(number), Evidence: &ssr.Evidence{Scene: picture, Actor: picture, Kind: track.Person, Traits: traits}}
}

func clip(index int, label, group string, e ...clips.Event) clips.Seen {
	return clips.Seen{Clip: clips.Clip{Path: fmt.Sprint(index), Label: label, Group: group}, Index: index, Content: fmt.Sprint(index), Events: e}
}

func gather(form clips.Form, seen []clips.Seen) (*Examples, error) {
	set := clips.Set{Form: form}
	for _, s := range seen {
		set.Clips = append(set.Clips, s.Clip)
	}
	e, err := NewExamples(set)
	if err != nil {
		return nil, err
	}
	for _, s := range seen {
		e.Add(s)
	}
	return e, nil
}

func learn(t testing.TB, form clips.Form, seen []clips.Seen) (*Result, *verbs.Vocabulary) {
	e, err := gather(form, seen)
	require.NoError(t, err)
	r, err := e.Learn(t.Context(), landmarks, func(float64) {})
	require.NoError(t, err)
	text, err := r.Vocabulary(true)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "verbs.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	v, err := verbs.Load(path)
	require.NoError(t, err)
	return r, v
}

func TestTheFileHoldsWhatWasLearnt(t *testing.T) {
	// Pictures tell mop from the rest. Only a trait, which mopping lacks, tells fall from none.
	example := func(i int) clips.Seen {
		speed := cues.Values{"a": float64(i % 3), "b": float64(i % 3), "c": float64(i % 3), "d": float64(i % 3), "same": 1}
		if i%3 == 0 {
			return clip(i, "mop", "", event(0, nil, 0, 100+i))
		}
		return clip(i, []string{"", "fall", clips.None}[i%3], "", event(0, speed, 1, 1, 1, 100+i))
	}
	var seen []clips.Seen
	for i := range 30 {
		seen = append(seen, example(i))
	}
	r, v := learn(t, clips.Whole, seen)
	assert.Equal(t, 100.0, r.Report.Accuracy.Percent)
	require.Len(t, v.Verbs, 2)
	assert.Equal(t, "Arg1", v.Verbs[0].Subject.Role, "fall keeps its built-in frame")
	for i := 30; i < 39; i++ {
		e := example(i).Events[0]
		inputs := v.Taught.Inputs(e.Picture(), e.Traits)
		logits := []float32{nn.Dot(inputs, v.Verbs[1].Learnt.Weights), nn.Dot(inputs, v.Verbs[0].Learnt.Weights), nn.Dot(inputs, v.Taught.None)}
		assert.Equal(t, i%3, slices.Index(logits, slices.Max(logits)))
	}
	mop := v.Verbs[1].Learnt
	assert.Greater(t, float64(nn.Dot(v.Taught.Profile(direction(0)), mop.Centre)), mop.Floor)
	assert.Less(t, float64(nn.Dot(v.Taught.Profile(direction(2)), mop.Centre)), mop.Floor)

	slices.Reverse(seen)
	_, again := learn(t, clips.Whole, seen)
	assert.Equal(t, v.ID(), again.ID(), "the order of arrival is of no account")
}

func TestRememberingAVideoEarnsNothing(t *testing.T) {
	// Four clips of each video look the same, and nothing else tells of the label.
	var seen []clips.Seen
	for i := range 120 {
		seen = append(seen, clip(i, []string{"a", "b", "c"}[i/4%3], fmt.Sprint(i/4), event(0, nil, 100+i/4)))
	}
	r, _ := learn(t, clips.Whole, seen)
	assert.Equal(t, 30, r.Sources)
	assert.Less(t, r.Report.Accuracy.Percent, 60.0)
	assert.Less(t, r.Report.Sure.Count, 12, "it is seldom sure")
}

func TestFoldsKeepSourcesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := &Examples{columns: map[string]int{}, sources: map[string]string{}}
		var seen []clips.Seen
		for i := range rapid.IntRange(1, 30).Draw(t, "clips") {
			s := clip(i, rapid.StringMatching("[ab]").Draw(t, "label"), rapid.StringMatching("[p-z]?").Draw(t, "group"), event(0, nil, 0))
			s.Content = rapid.StringMatching("[a-z]").Draw(t, "content")
			seen = append(seen, s)
			e.Add(s)
		}
		l, _ := e.deal()
		folds := map[int]int{}
		for fold, examples := range l.folds {
			require.NotEmpty(t, examples)
			for _, x := range examples {
				folds[x.order/5] = fold
			}
		}
		require.Len(t, folds, len(seen))
		for i, a := range seen {
			for j, b := range seen {
				if a.Content == b.Content || a.Group != "" && a.Group == b.Group {
					require.Equal(t, folds[i], folds[j])
				}
			}
		}
	})
}

func TestTooLittleToLearnFrom(t *testing.T) {
	set := func(labels string) (seen []clips.Seen) {
		for i, label := range labels {
			seen = append(seen, clip(i, string(label), "", event(0, nil, i)))
		}
		return seen
	}
	for labels, want := range map[string]string{"aaa": `all the examples are of "a"`, "aaabb": `"b" has too few clips`, "aaa111": `"1": expected a verb`} {
		_, err := gather(clips.Whole, set(labels))
		assert.ErrorContains(t, err, want)
	}
	copied, broken := set("aaabbb"), set("aaabbb")
	copied[0].Content, broken[0].Err = copied[1].Content, os.ErrInvalid
	for _, seen := range [][]clips.Seen{copied, broken} {
		e, err := gather(clips.Whole, seen)
		require.NoError(t, err)
		_, err = e.Learn(t.Context(), landmarks, func(float64) {})
		assert.ErrorContains(t, err, `"a" has too few clips`)
	}
	e, err := gather(clips.Whole, set("aaabbb"))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.Learn(ctx, landmarks, func(float64) {})
	assert.ErrorContains(t, err, "stopped")
}

func TestVidSituSensesKeepTheirRoles(t *testing.T) {
	role := func(number, name, entity string) events.Role {
		return events.Role{Role: number, Name: name, Entity: entity}
	}
	var seen []clips.Seen
	for i := range 6 {
		s := clip(i, "", fmt.Sprint(i))
		s.SSRs = [5]events.SSR{
			{Sense: "speak.01", Roles: []events.Role{role("Arg0", "talker", "x"), role("Arg1", "subject", "news"), role("Arg2", "hearer", "y"), {Role: "AScn"}}},
			{Sense: "look.01", Roles: []events.Role{role("Arg0", "looker", "y"), role("Arg1", "thing looked at", "door")}},
			{Sense: "look.02", Roles: []events.Role{role("Arg1", "thing seeming", "y")}},
			{Sense: "look.02"},
			{Sense: fmt.Sprintf("rare.%02d", i)},
		}
		for number := range s.SSRs {
			s.Events = append(s.Events, event(number, nil, []int{0, 1, 2, 2, 50 + i}[number], 100+5*i+number))
		}
		seen = append(seen, s)
	}
	r, v := learn(t, clips.VidSitu, seen)
	assert.Equal(t, 24, r.Report.Accuracy.Right, "all but the senses that occur once")
	require.Len(t, v.Verbs, 9)
	look, seem, speak := v.Verbs[0], v.Verbs[1], v.Verbs[8]
	assert.Equal(t, []string{"look", "look.01", "look", "look.02"}, []string{look.Name, look.Sense, seem.Name, seem.Sense})
	assert.Empty(t, look.Partner.Classes, "a door does not act")
	assert.Equal(t, verbs.Role{Role: "Arg1", Name: "thing seeming"}, seem.Subject)
	assert.Equal(t, []string{"talker", "Arg2", "hearer"}, []string{speak.Subject.Name, speak.Partner.Role.Role, speak.Partner.Name})
}

// BenchmarkLearnVidSitu has the size of VidSitu's training set: 100,000 events of 1,556 senses, with made-up evidence.
func BenchmarkLearnVidSitu(b *testing.B) {
	e, random := &Examples{form: clips.VidSitu, columns: map[string]int{}, sources: map[string]string{}, frames: frames{}}, rand.New(rand.NewPCG(1, 1))
	common := rand.NewZipf(random, 1.1, 5, 1555)
	for i := range 20000 {
		s := clip(i, "", fmt.Sprint(i/8))
		for number := range s.SSRs {
			sense, traits := int(common.Uint64()), cues.Values{}
			for trait := range 220 {
				traits[fmt.Sprint(trait)] = random.Float64()
			}
			s.SSRs[number].Sense = fmt.Sprintf("v%d.01", sense)
			s.Events = append(s.Events, event(number, traits, sense, -1-random.IntN(1e9), -1-random.IntN(1e9)))
		}
		e.Add(s)
	}
	var marks []verbs.Numbers
	for i := range 60 {
		marks = append(marks, direction(i))
	}
	for b.Loop() {
		r, err := e.Learn(b.Context(), marks, func(float64) {})
		require.NoError(b, err)
		text, err := r.Vocabulary(true)
		require.NoError(b, err)
		b.ReportMetric(float64(len(text))/1e6, "MB/file")
		b.ReportMetric(r.Report.Accuracy.Percent, "%right")
	}
}
