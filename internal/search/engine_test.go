package search

import (
	"database/sql"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/config"
)

const fire, snow = "a bonfire", "deep snow"

func TestMomentsOfAnyLength(t *testing.T) {
	e := engine(t, t.TempDir())
	film(t, e, "yard", act{events: 62, looks: fire}, act{events: 3, looks: fire, by: 0.2}, act{events: 40, looks: fire},
		act{events: 150, looks: fire, by: 0.15}, act{events: 20, looks: fire})
	hits := ask(t, e, Query{Text: fire})
	require.GreaterOrEqual(t, len(hits), 2)
	requireAt(t, hits[0], "yard", 124, 130)
	assert.Equal(t, epoch.Add(time.Duration(hits[0].Start)*time.Second), hits[0].Time.UTC())
	assert.InDelta(t, 210, hits[1].Start, 12)
	assert.InDelta(t, 510, hits[1].End, 12)
	assert.Greater(t, hits[0].Score, hits[1].Score)
}

func TestRecordsCountAndFiltersHold(t *testing.T) {
	e := engine(t, t.TempDir())
	const falls, van = "someone falls", "white van"
	film(t, e, "hall", act{events: 20, looks: falls, who: "person", verb: "walk", zone: "door"}, act{events: 2, looks: falls, who: "person in a red top", verb: "fall"},
		act{events: 20, looks: falls}, act{events: 2, looks: falls, who: "person", verb: "fall", zone: "Stairs"}, act{events: 5, looks: falls})
	film(t, e, "old/gate.mp4", act{events: 9, looks: van, who: "red car", verb: "drive"}, act{events: 9, looks: van},
		act{events: 3, looks: van, who: "white truck", verb: "drive"}, act{events: 9, looks: van}, act{events: 2, looks: falls, who: "person", verb: "fall"})

	requireAt(t, ask(t, e, Query{Text: van})[0], "old/gate.mp4", 36, 42)
	places := func(q Query) (all []string) {
		q.Text = falls
		for _, h := range ask(t, e, q) {
			if assert.NotContains(t, h.Text, "drive"); strings.Contains(h.Text, "fall") {
				all = append(all, map[bool]string{true: "first", false: "second"}[h.Start < 70]+" "+h.Source)
			}
		}
		return all
	}
	first, second, file := "first hall", "second hall", "first old/gate.mp4"
	for name, c := range map[string]struct {
		Query
		want []string
	}{
		"none":               {Query{}, []string{first, second, file}},
		"a folder":           {Query{Sources: []string{"old"}}, []string{file}},
		"since":              {Query{Since: epoch.Add(time.Minute)}, []string{second}},
		"until":              {Query{Until: epoch.Add(time.Minute)}, []string{first}},
		"within a second":    {Query{Since: epoch.Add(86*time.Second + time.Millisecond)}, nil},
		"a zone in any case": {Query{Zones: []string{"stairs"}}, []string{second}},
		"another's zone":     {Query{Zones: []string{"lawn"}, Verbs: []string{"fall"}}, nil},
		"a verb's forms":     {Query{Verbs: []string{"Fell"}, Entities: []string{"people"}}, []string{first, second, file}},
		"an unseen verb":     {Query{Verbs: []string{"hug"}}, nil},
	} {
		assert.ElementsMatch(t, c.want, places(c.Query), name)
	}
	for _, h := range ask(t, e, Query{Text: falls, Since: epoch.Add(42 * time.Second), Until: epoch.Add(44 * time.Second)}) {
		assert.Equal(t, [2]float64{42, 44}, [2]float64{h.Start, h.End})
	}

	assert.Len(t, ask(t, e, Query{Verbs: []string{"fall"}}), 3)
	assert.Len(t, ask(t, e, Query{Text: "anything", Verbs: []string{"fall"}, Sources: []string{"/srv/old/gate.mp4"}}), 1)

	like := ask(t, e, Query{Like: "hall:r:20"})
	assert.Empty(t, like, "no other picture is like it")
	for complaint, q := range map[string]Query{
		`source named "hal"`: {Text: falls, Sources: []string{"hal"}}, `zone named "attic"`: {Text: falls, Zones: []string{"attic"}},
		`verb "flal"`: {Text: falls, Verbs: []string{"flal"}}, `class "unicorn"`: {Text: falls, Entities: []string{"unicorn"}},
		`no event "x"`: {Like: "x"}, "not both": {Text: falls, Like: "x"}, "say in words": {Text: " ?! "}, "limit is 1000": {Text: strings.Repeat("a", 1001)},
		"at most 4": {Text: "cat then dog then cow then hen then pig"}, "from 1 to 100": {Text: falls, Limit: 101}, "from that time": {Text: falls, Until: epoch}, "ends before": {Text: falls, Since: epoch, Until: epoch},
	} {
		_, err := e.Search(t.Context(), q)
		assert.ErrorIs(t, err, ErrQuery, complaint)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestOrder(t *testing.T) {
	e := engine(t, t.TempDir())
	sits, falls, rest := act{events: 2, looks: "sits", who: "person", verb: "sit"}, act{events: 2, looks: "falls", who: "person", verb: "fall"}, func(n int) act {
		return act{events: n, looks: "falls", by: -0.05}
	}
	film(t, e, "across a page", rest(59), sits, rest(5), falls, rest(5))
	film(t, e, "reversed", rest(5), falls, rest(2), sits, rest(5))
	film(t, e, "too late", sits, rest(35), falls)
	film(t, e, "broken", sits, act{events: 1, gap: true}, falls)
	for _, text := range []string{"sits then falls", "Sits, and then falls", "falls after sitting"} {
		hits := ask(t, e, Query{Text: text, Entities: []string{"person"}})
		require.Len(t, hits, 1, text)
		requireAt(t, hits[0], "across a page", 118, 136)
	}
	hits := ask(t, e, Query{Text: "falls then sits", Entities: []string{"person"}})
	require.Len(t, hits, 1)
	requireAt(t, hits[0], "reversed", 10, 22)
}

func TestTheIndexGivesWhatReadingEverythingWould(t *testing.T) {
	dir := t.TempDir()
	e, small := engine(t, dir), engine(t, dir)
	small.index.room = 12_000 // Two pages of ten.
	random := rand.New(rand.NewPCG(1, 2))
	for _, source := range []string{"a", "bb", "ccc.mp4"} {
		var acts []act
		for range 70 {
			acts = append(acts, act{events: 1 + random.IntN(5), looks: []string{fire, snow}[random.IntN(2)], by: 0.2 * random.Float32(), gap: random.IntN(20) == 0})
		}
		film(t, e, source, acts...)
	}
	for q, want := range exactly(t, e, []string{fire, snow}) {
		text := []string{fire, snow}[q]
		require.Len(t, want, DefaultLimit)
		directions, err := e.untrained.Directions(text)
		require.NoError(t, err)
		p, err := e.plan(t.Context(), Query{Text: text}, directions)
		require.NoError(t, err)
		wary := e.newRanking(t.Context(), p, fits)
		wary.doubt = 5 // The usual one passes over one event in 300.
		assert.Equal(t, want, answer(t, e, wary, wary.scan()))
		assert.Less(t, maxReads-wary.reads, 400, "of 600 events")
		assert.GreaterOrEqual(t, shared(want, ask(t, e, Query{Text: text})), DefaultLimit-1)
		many := ask(t, e, Query{Text: text, Limit: MaxLimit})
		for _, q := range []Query{{Text: text, Limit: MaxLimit}, {Text: snow + " then " + text, Since: epoch.Add(time.Minute)}} {
			assert.Equal(t, ask(t, e, q), ask(t, small, q))
		}
		assert.LessOrEqual(t, small.index.bytes, small.index.room)
		require.NoError(t, Summarise(t.Context(), e.db, nil))
		for i, h := range many {
			for _, better := range many[:i] {
				require.GreaterOrEqual(t, better.Score, h.Score)
				require.False(t, better.Source == h.Source && better.span().IoU(h.span()) > 0, "%v overlaps %v", better, h)
			}
		}
	}
}

func TestTheIndexFollowsTheStore(t *testing.T) {
	dir := t.TempDir()
	reader, writer := engine(t, dir), engine(t, dir)
	assert.Empty(t, ask(t, reader, Query{Text: fire}))
	quiet, burning := act{events: 70, looks: fire}, act{events: 3, looks: fire, by: 0.2}
	film(t, writer, "yard", quiet, burning)
	require.NoError(t, Summarise(t.Context(), writer.db, nil))
	requireAt(t, ask(t, reader, Query{Text: fire})[0], "yard", 140, 146)

	film(t, writer, "yard", burning, quiet) // The file is read again, with other results.
	hits := ask(t, reader, Query{Text: fire})
	require.Len(t, hits, 1)
	requireAt(t, hits[0], "yard", 0, 6)

	db, err := sql.Open("sqlite3", filepath.Join(dir, "situ.db"))
	require.NoError(t, err)
	defer db.Close()
	for _, damage := range []string{"NULL", "x''", "x'00'", "substr(summary, 1, 600)"} {
		require.NoError(t, Summarise(t.Context(), writer.db, nil))
		_, err = db.Exec("UPDATE pages SET summary = " + damage)
		require.NoError(t, err)
		assert.Equal(t, hits, ask(t, engine(t, dir), Query{Text: fire}), damage)
	}

	_, err = writer.db.Prune(t.Context(), config.Retention{MaxSize: 1})
	require.NoError(t, err)
	assert.Empty(t, ask(t, reader, Query{Text: fire}))
	require.NoError(t, reader.index.sweep(t.Context(), reader.db))
	assert.Empty(t, reader.index.pages)
}
