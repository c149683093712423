package search

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"situ/config"
	"situ/events"
	"situ/events/moments"
	"situ/events/verbs"
	"situ/features"
	"situ/features/hub"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/sinks/store"
)

var epoch = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

var phrasebook = sync.OnceValues(func() (*features.Phrasebook, error) {
	cache := config.Default().Cache
	executor, err := cpu.New(cpu.Options{Precision: cpu.Int8, CacheDir: cache})
	if err != nil {
		return nil, err
	}
	return features.LoadPhrasebook(context.Background(), executor, hub.Cache{}, cache)
})

func engine(t testing.TB, dir string) *Engine {
	phrases, err := phrasebook()
	require.NoError(t, err)
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	db, err := store.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return New(db, phrases, vocabulary)
}

func noise(random *rand.Rand) []float32 {
	v := make([]float32, dim)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return nn.Unit(v)
}

// act is what a made-up camera shows for some events.
type act struct {
	events int
	// looks is a sentence that the pictures fit, by so much.
	looks string
	by    float32
	// who is an entity's text, which ends in its class unless it is a person's. With a verb, it acts.
	who, verb, zone string
	gap             bool
}

// film stores a run of a source, from epoch on unless the source's name ends in .mp4.
func film(t testing.TB, e *Engine, source string, acts ...act) {
	random := rand.New(rand.NewPCG(uint64(len(source)), uint64(source[0])))
	scene, index := noise(random), 0
	nn.AddScaled(scene, -0.9, scene) // Chance fits nothing then, and flicker is the greater part of a picture.
	for _, a := range acts {
		directions, err := e.untrained.Directions(a.looks)
		require.NoError(t, err)
		look := directions[0]
		for range a.events {
			r := events.Record{
				ID: events.ID(source, "r", index), Source: source, Run: "r", Index: index, Start: float64(2 * index), End: float64(2*index + 2),
				State: events.Idle, Text: a.who + " " + a.verb,
			}
			if !strings.HasSuffix(source, ".mp4") {
				r.Time.Time = epoch.Add(time.Duration(2*index) * time.Second)
			}
			if words := strings.Fields(a.who); len(words) > 0 {
				class := cmp.Or(map[string]string{"person": "person"}[words[0]], words[len(words)-1])
				r.Entities = []events.Entity{{ID: "e1", Class: class, Text: a.who, Zones: strings.Fields(a.zone)}, {ID: "e2", Class: "bench", Text: "bench", Zones: []string{"lawn"}}}
			}
			if a.verb != "" {
				r.State, r.SSRs = events.Active, []events.SSR{{Verb: a.verb, Roles: []events.Role{{Role: "Arg0", Entity: "e1"}}}}
			}
			change := store.Change{Live: &r, Final: []events.Record{r}}
			if !a.gap {
				picture := slices.Clone(scene)
				nn.AddScaled(picture, 1, noise(random))
				nn.Unit(picture)
				want := cmp.Or(a.by, 0.03) + 0.003*float32(random.NormFloat64())
				nn.AddScaled(picture, (want-nn.Dot(picture, look))/nn.Dot(look, look), look)
				change.Features = []events.Features{{
					ID: r.ID, Model: videoModel, Dim: dim, Vectors: nn.Halves(slices.Repeat(nn.Unit(picture), 2)),
					Spans: [][2]float64{{r.Start, r.Start + 1}, {r.Start + 1, r.End}},
				}}
			}
			require.NoError(t, e.db.Commit(t.Context(), change))
			index++
		}
	}
}

func ask(t testing.TB, e *Engine, q Query) []Hit {
	t.Helper()
	hits, err := e.Search(t.Context(), q)
	require.NoError(t, err)
	return hits
}

func (h Hit) span() moments.Moment { return moments.Moment{Start: h.Start, End: h.End} }

// requireAt wants a hit to be of a source, and near a span.
func requireAt(t testing.TB, h Hit, source string, start, end float64) {
	t.Helper()
	require.Equal(t, source, h.Source, h)
	require.GreaterOrEqual(t, h.span().IoU(moments.Moment{Start: start, End: end}), 0.5, h)
}

// exactly answers queries of one sentence from every stored vector, in one reading of the store.
func exactly(t testing.TB, e *Engine, texts []string) (all [][]Hit) {
	require.NoError(t, e.index.refresh(t.Context(), e.db))
	directions, err := e.untrained.Directions(texts...)
	require.NoError(t, err)
	rankings, bounds := make([]*ranking, len(texts)), make([][][maxParts]float32, len(texts))
	for q, text := range texts {
		p, err := e.plan(t.Context(), Query{Text: text}, directions[q:q+1])
		require.NoError(t, err)
		rankings[q], bounds[q] = e.newRanking(t.Context(), p, fits), make([][maxParts]float32, len(e.index.pages))
		rankings[q].doubt, rankings[q].reads, rankings[q].opens = 1e6, 1<<40, 1<<40 // Each event of a page that could lead is read.
	}
	for place := range e.index.pages {
		p := rankings[0].page(place)
		told := make([][store.PageEvents]float32, len(texts))
		for q, r := range rankings {
			told[q] = r.parts[0].told(p.summary)
		}
		for stored, err := range e.db.Embeddings(t.Context(), p.run.Value(), p.number*store.PageEvents, (p.number+1)*store.PageEvents, videoModel, false) {
			require.NoError(t, err)
			picture := pictureOf(stored.Vectors)
			for q := range texts {
				bounds[q][place][0] = max(bounds[q][place][0], nn.Dot(picture, directions[q])+told[q][stored.Index%store.PageEvents])
			}
		}
	}
	for q, r := range rankings {
		all = append(all, answer(t, e, r, bounds[q]))
	}
	return all
}

func answer(t testing.TB, e *Engine, r *ranking, bounds [][maxParts]float32) []Hit {
	found, err := r.best(t.Context(), bounds, DefaultLimit+spare)
	require.NoError(t, err)
	grade(found)
	hits, err := e.hits(t.Context(), Query{}, found)
	require.NoError(t, err)
	return hits
}

// shared counts the hits of one list whose best events are in the other.
func shared(a, b []Hit) (count int) {
	for _, hit := range a {
		if slices.ContainsFunc(b, func(h Hit) bool { return h.Event == hit.Event }) {
			count++
		}
	}
	return count
}
