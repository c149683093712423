package relations_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events"
	"situ/events/relations"
	"situ/features/minilm"
)

// noise embeds each text as its own fixed random vector, counts its calls, and fails on "broken".
type noise struct{ calls int }

func (n *noise) Embed(text string) ([]float32, error) {
	if n.calls++; text == "broken" {
		return nil, errors.New("device lost")
	}
	var seed [32]byte
	copy(seed[:], text)
	random, v := rand.New(rand.NewChaCha8(seed)), make([]float32, minilm.Dim)
	for i := range v {
		v[i] = float32(random.NormFloat64() / math.Sqrt(minilm.Dim))
	}
	return v, nil
}

func load(t require.TestingT, e relations.Embedder) *relations.Model {
	m, err := relations.Load(e)
	require.NoError(t, err)
	return m
}

func record(index int, ssrs ...events.SSR) events.Record {
	return events.Record{ID: events.ID("hall", "run", index), Index: index, State: events.Active, SSRs: ssrs}
}

var anySSR = rapid.Custom(func(t *rapid.T) events.SSR {
	return ssr(rapid.SampledFrom([]string{"walk.01", "run.02", "enter.01"}).Draw(t, "sense"), "Arg0",
		rapid.SampledFrom([]string{"", "e1", "e2", "e3", "e4"}).Draw(t, "entity"))
})

func anyRun(t *rapid.T) (run []events.Record) {
	states := []events.State{events.Active, events.Active, events.Active, events.Idle, events.Gap}
	for i, state := range rapid.SliceOf(rapid.SampledFrom(states)).Draw(t, "states") {
		r := record(i)
		if r.State = state; state == events.Active {
			r.SSRs = rapid.SliceOfN(anySSR, 1, 3).Draw(t, "ssrs")
		}
		run = append(run, r)
	}
	return run
}

func TestLinkerProperties(t *testing.T) {
	m := load(t, &noise{})
	rapid.Check(t, func(t *rapid.T) {
		run := anyRun(t)
		before, err := json.Marshal(run)
		require.NoError(t, err)

		linker, out, unbroken := relations.NewLinker(m), []events.Record{}, 0
		for i, r := range run {
			finished, err := linker.Add(r)
			require.NoError(t, err)
			if unbroken++; r.State == events.Gap {
				unbroken = 0
			}
			out = append(out, finished...)
			require.Len(t, out, i+1-min(unbroken, 2), "a record waits for two more, or a gap")
		}
		out = append(out, linker.Flush()...)
		require.Empty(t, linker.Flush())
		require.Len(t, out, len(run))

		for i, r := range out {
			require.NotNil(t, r.Relations)
			links := r.Relations
			for j := max(i-2, 0); j < min(i+3, len(run)); j++ {
				from, to := min(i, j), max(i, j)
				if i == j || slices.ContainsFunc(run[from:to+1], func(r events.Record) bool { return r.State == events.Gap }) {
					continue
				}
				require.NotEmpty(t, links)
				checkLink(t, run[from], run[to], links[0])
				require.Contains(t, out[j].Relations, links[0])
				links = links[1:]
			}
			require.Empty(t, links)
			r.Relations = nil
			require.Equal(t, run[i], r)
		}
		after, err := json.Marshal(run)
		require.NoError(t, err)
		require.Equal(t, string(before), string(after))
	})
}

func link(t require.TestingT, l *relations.Linker, run []events.Record) (out []events.Record) {
	for _, r := range run {
		finished, err := l.Add(r)
		require.NoError(t, err)
		out = append(out, finished...)
	}
	return out
}

func TestTheLastRecordsRebuildALinker(t *testing.T) {
	for _, m := range []*relations.Model{load(t, &noise{}), tiny(t, relations.Sequence)} {
		rapid.Check(t, func(t *rapid.T) {
			run := anyRun(t)
			crash := rapid.IntRange(0, len(run)).Draw(t, "crash")
			old, rebuilt := relations.NewLinker(m), relations.NewLinker(m)
			link(t, old, run[:crash])
			link(t, rebuilt, run[max(0, crash-relations.Memory):crash])
			require.Equal(t, append(link(t, old, run[crash:]), old.Flush()...), append(link(t, rebuilt, run[crash:]), rebuilt.Flush()...))
		})
	}
	assert.Empty(t, (*relations.Linker)(nil).Flush())
}

func TestAModelSeesWholeWindows(t *testing.T) {
	for _, m := range []*relations.Model{load(t, &noise{}), tiny(t, relations.Sequence), tiny(t, relations.Seq2Seq)} {
		w := &relations.Window{}
		var run []events.Record
		for i, sense := range []string{"walk.01", "run.02", "push.01", "look.01", "open.01"} {
			if w.SSRs[i] = ssr(sense, "Arg0", "e1"); i == 4 {
				w.SSRs[i] = ssr(sense, "Arg0", "e2", "Arg1", "e1")
			}
			run = append(run, record(i, ssr("fall.01", "Arg0", fmt.Sprint("stranger", i)), w.SSRs[i]))
		}
		rows, err := m.Score(relations.Pair{Window: w, Other: 3}, relations.Pair{Window: w, Other: 4})
		require.NoError(t, err)
		centre := link(t, relations.NewLinker(m), run)[relations.Centre]
		for i, row := range rows {
			assert.Equal(t, row.Link("", "").Scores, centre.Relations[2+i].Scores, m.Kind)
		}
	}
}

func checkLink(t *rapid.T, from, to events.Record, link events.Relation) {
	require.Equal(t, [2]string{from.ID, to.ID}, [2]string{link.From, link.To})
	ruled := true
	if from.State == events.Idle || to.State == events.Idle {
		require.Zero(t, link.FromSSR+link.ToSSR)
	} else {
		a, b := from.SSRs[link.FromSSR], to.SSRs[link.ToSSR]
		ruled = a.Sense == b.Sense && (a.Roles[0] != b.Roles[0] || a.Roles[0].Entity == "")
	}
	require.Equal(t, ruled, link.Scores[events.NoRel] == 1)
	require.Len(t, link.Scores, 4)
	var sum float64
	for _, score := range link.Scores {
		require.LessOrEqual(t, score, link.Scores[link.Label])
		sum += score
	}
	require.InDelta(t, 1, sum, 0.0021)
}

func TestLinksTheMostSalientSSRsThatShareAnEntity(t *testing.T) {
	walkers := func(entities ...string) (ssrs []events.SSR) {
		for _, e := range entities {
			ssrs = append(ssrs, ssr("walk.01", "Arg0", e))
		}
		return ssrs
	}
	for _, c := range []struct {
		earlier, later []events.SSR
		want           [2]int
	}{
		{walkers("e1", "e2"), walkers("e3", "e4"), [2]int{0, 0}},
		{walkers("e1", ""), walkers("e3", ""), [2]int{0, 0}},
		{walkers("e1", "e2"), walkers("e3", "e2"), [2]int{1, 1}},
		{walkers("e1", "e2"), walkers("e2", "e1"), [2]int{0, 1}},
		{walkers("e1", "e2"), walkers("e2", "e3", "e1"), [2]int{1, 0}},
	} {
		linker := relations.NewLinker(load(t, &noise{}))
		for i, ssrs := range [][]events.SSR{c.earlier, c.later} {
			_, err := linker.Add(record(i, ssrs...))
			require.NoError(t, err)
		}
		link := linker.Flush()[0].Relations[0]
		assert.Equal(t, c.want, [2]int{link.FromSSR, link.ToSSR})
	}
}

func TestErrorLeavesTheLinkerAsItWas(t *testing.T) {
	linker := relations.NewLinker(load(t, &noise{}))
	for i, r := range []events.Record{record(0), record(1, ssr("walk.01"))} {
		_, err := linker.Add(r)
		require.NoError(t, err, i)
	}
	_, err := linker.Add(record(2, ssr("broken.01")))
	require.ErrorContains(t, err, `embedding the verb "broken": device lost`)
	finished := linker.Flush()
	require.Len(t, finished, 2)
	assert.Len(t, finished[0].Relations, 1)
	assert.Len(t, finished[1].Relations, 1)
}

func TestEmbedsEachVerbOnce(t *testing.T) {
	embedder := &noise{}
	linker := relations.NewLinker(load(t, embedder))
	for i := range 50 {
		_, err := linker.Add(record(i, ssr([]string{"walk.01", "stand.01"}[i%2])))
		require.NoError(t, err)
	}
	assert.Equal(t, 2, embedder.calls)
}
