package train

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/relations"
	"situ/features/minilm"
	"situ/features/minilm/minilmtest"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/testenv"
	"situ/internal/train/vidsitu"
)

type silent struct{}

func (silent) Begin(string) func(float64) { return func(float64) {} }
func (silent) Say(string, ...any)         {}

func headRecipe(t *testing.T, text relations.Embedder) Recipe {
	r := Recipe{Design: relations.Design{Kind: relations.Head}, Schedule: HeadSchedule, Balance: ByLoss, Plain: true, Observer: silent{}}
	r.Device, r.Verbs = device(t, cpu.Int8), relations.NewVerbs(text)
	return r
}

func TestVidSitu(t *testing.T) {
	annotated, err := vidsitu.Read(testenv.Data(t, "vidsitu", "vsann_evrel_subset.json"))
	require.NoError(t, err)
	films, err := vidsitu.Films(testenv.Data(t, "vidsitu", "vsann_evrel_subset_index.tsv"), annotated)
	require.NoError(t, err)
	var clips []Clip
	for i, c := range annotated {
		clips = append(clips, Clip{Clip: c, Film: films[i]})
	}
	require.Equal(t, relations.Row{408, 736, 515, 409}, count(labelled(clips, false)))
	r := headRecipe(t, minilmtest.Load(t))

	t.Run("the built-in head is what training gives", func(t *testing.T) {
		data, err := os.ReadFile(testenv.Root(t, "events", "relations", "head.json"))
		require.NoError(t, err)
		want, err := relations.ParseDesign(data)
		require.NoError(t, err)
		got, err := r.Fit(t.Context(), clips)
		require.NoError(t, err)
		for i, row := range want.Weights {
			// Processors round differently.
			require.InDeltaSlice(t, row[:], got.Weights[i][:], 1e-3, "row %d; docs/relations.md says how to rebuild the head", i)
		}
	})

	t.Run("accuracy, from half of the films", func(t *testing.T) {
		outcomes, err := r.CrossValidate(t.Context(), clips, 2, []int{0, 1})
		require.NoError(t, err)
		for _, view := range []View{Annotated, Plain} {
			macro, miscalibration := Confuse(outcomes[view]).Macro(), CalibrationError(outcomes[view])
			t.Log(view, macro, miscalibration)
			assert.Greater(t, macro, 39.0, view)
			assert.Less(t, miscalibration, 4.0, view)
		}
	})
}

// random embeds each verb as a long vector of its own.
type random struct{}

func (random) Embed(verb string) ([]float32, error) { return nn.Normal(1, verb, minilm.Dim, 0.1), nil }

// toy has 24 films of 4 clips. Each film has its own verb, and one label that only that verb tells.
func toy() (clips []Clip) {
	for i := range 24 * 4 {
		c := Clip{Film: fmt.Sprint(i / 4)}
		c.ID = fmt.Sprint(i)
		for j := range c.SSRs {
			c.SSRs[j] = vidsitu.Event(c.Film)
		}
		c.Labels[0] = relations.Labels[i/4%4]
		clips = append(clips, c)
	}
	return clips
}

func TestFoldsLeakNothingOfAFilm(t *testing.T) {
	r, clips := headRecipe(t, random{}), toy()
	r.Plain, r.Batch = false, 32
	grouped, _ := r.CrossValidate(t.Context(), clips, 3, []int{0, 1, 2})
	require.Len(t, grouped[Annotated], len(clips))
	assert.Less(t, Confuse(grouped[Annotated]).Macro(), 45.0)

	for i := range clips {
		clips[i].Film = clips[i].ID
	}
	mixed, err := r.CrossValidate(t.Context(), clips, 3, []int{0, 1, 2})
	require.NoError(t, err)
	assert.Greater(t, Confuse(mixed[Annotated]).Macro(), 90.0)
}

func TestTooLittleDataAndCancel(t *testing.T) {
	r := headRecipe(t, random{})
	_, err := r.Fit(t.Context(), toy()[:4])
	require.ErrorContains(t, err, "no relation is labelled Enables")
	_, err = r.CrossValidate(t.Context(), toy()[:16], 5, []int{0})
	require.ErrorContains(t, err, "5 folds need clips from at least 5 films")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.Fit(ctx, toy())
	require.ErrorIs(t, err, context.Canceled)
}

func TestNoWorkIsOverwritten(t *testing.T) {
	pair := Recipe{Design: relations.Design{Kind: relations.Pairwise}}
	pretrained, head := pair, Recipe{Design: relations.Design{Kind: relations.Head}}
	pretrained.Pretraining = []vidsitu.Clip{{}}
	for _, c := range []struct {
		recipe     Recipe
		file, want string
	}{
		{pair, "training-loss.svg", ""},
		{pair, "training.checkpoint", ""},
		{pretrained, "pretraining.checkpoint", ""},
		{pair, "model.safetensors", "already holds model.safetensors"},
		{pair, "pretraining.checkpoint", "an unfinished run with other settings"},
		{pretrained, "training.checkpoint", "an unfinished run with other settings"},
		{head, "training.checkpoint", "an unfinished run with other settings"},
	} {
		c.recipe.Dir = t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(c.recipe.Dir, c.file), nil, 0o600))
		release, err := c.recipe.Claim()
		if c.want != "" {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		require.NoError(t, err)
		_, err = c.recipe.Claim()
		assert.ErrorContains(t, err, "another run is training into")
		require.NoError(t, release())
	}
}

func TestBalance(t *testing.T) {
	sums := func(b Balance) (weights relations.Row) {
		var all []example
		for _, label := range []int{0, 0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2} {
			all = append(all, example{label: label, weight: 1})
		}
		for _, e := range b.balanced(all, 1) {
			weights[e.label] += float64(e.weight)
		}
		return weights
	}
	assert.Equal(t, relations.Row{6, 2, 4}, sums(Unbalanced))
	assert.Equal(t, relations.Row{2, 2, 2}, sums(Undersample))
	weights := sums(ByLoss)
	assert.InDeltaSlice(t, []float64{4, 4, 4, 0}, weights[:], 1e-5)
}

func TestPlain(t *testing.T) {
	w, s := relations.Window{}, vidsitu.Event("give.01")
	for _, role := range [][2]string{{"Arg0", "Old man in a red coat"}, {"Arg1", "a heavy box of books"}, {"Arg2", "girl"}, {"AMnr", "kindly"}, {"AScn", "In a dark kitchen"}} {
		vidsitu.Fill(&s, role[0], "", role[1])
	}
	w.SSRs[0] = s
	before := slices.Clone(s.Roles)
	got := plain(w).SSRs[0]
	assert.Equal(t, "give.01 <Arg0> person in a red top <Arg1> box <AScn> kitchen", relations.AllArgs.Write(got))
	assert.Equal(t, before[0].Entity, got.Roles[0].Entity)
	assert.Equal(t, before, s.Roles)
}

func TestMetrics(t *testing.T) {
	var outcomes []Outcome
	for i, answer := range []int{0, 0, 0, 1, 1, 0} {
		o := Outcome{Film: fmt.Sprint(i), Label: i / 4, Scores: relations.Row{0.1, 0.1, 0.1, 0.1}}
		o.Scores[answer] = 0.7
		outcomes = append(outcomes, o)
	}
	c := Confuse(outcomes)
	assert.Equal(t, Confusion{{3, 1}, {1, 1}}, c)
	assert.InDelta(t, 62.5, c.Macro(), 1e-9)
	assert.InDelta(t, 400.0/6, c.Top1(), 1e-9)
	assert.InDelta(t, 7.5, CalibrationError(outcomes), 1e-9)
	require.NoError(t, c.Collapse())
	require.ErrorIs(t, Confusion{{0, 30}, {1, 70}}.Collapse(), ErrCollapsed)

	low, high := Interval(outcomes)
	assert.Less(t, low, 40.0)
	assert.Greater(t, high, 90.0)
	again, _ := Interval(slices.Repeat(outcomes, 50))
	assert.InDelta(t, low, again, 1e-9, "more pairs from the same films are no more evidence")
}

func TestTemperatureUndoesOverconfidence(t *testing.T) {
	var asked []example
	var answers []relations.Row
	for _, label := range []int{0, 0, 0, 1, 2, 3} {
		asked, answers = append(asked, example{label: label, weight: 1}), append(answers, relations.Row{2 * math.Log(3)})
	}
	temperature, _ := calibrate(asked, answers)
	assert.InDelta(t, 2, temperature, 0.06)
}
