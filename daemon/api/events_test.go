package api

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/config"
	"situ/events"
	"situ/events/ssr"
	"situ/features"
	"situ/features/xclip"
	"situ/internal/search"
	"situ/internal/train/corrections"
	"situ/sinks/store"
)

func ids(page EventPage) (all []string) {
	for _, e := range page.Events {
		all = append(all, e.ID)
	}
	return all
}

func TestPagesGiveEachEventOnceFromAnywhere(t *testing.T) {
	s, states := newSite(t, config.API{}), []events.State{events.Active, events.Idle, events.Gap}
	var stored []events.Record
	// Two cameras share their times, and a file that is read afterwards has none.
	for i := range 45 {
		r := record([]string{"a", "b/c?"}[i%2], i/2, states[i*i/7%3])
		if r.Time.Time = r.Time.AddDate(-9, 0, 0); i >= 30 {
			r = record("file", i-30, r.State)
			r.Time, r.TimeSource = events.Time{}, ""
		}
		s.put(t, r)
		stored = append(stored, r)
	}
	rapid.Check(t, func(t *rapid.T) {
		source, some := rapid.SampledFrom([]string{"", "a", "b/c?", "file"}).Draw(t, "source"), rapid.SliceOfN(rapid.SampledFrom(states), 0, 2).Draw(t, "states")
		since, until := rapid.IntRange(0, 10).Draw(t, "since"), rapid.IntRange(11, 40).Draw(t, "until")
		filter := fmt.Sprintf("GET events?order=oldest&limit=%d&source=%s&since=%s", rapid.IntRange(1, 9).Draw(t, "limit"), url.QueryEscape(source), stored[since].Time.Format(time.RFC3339))
		if since -= since % 2; until < 30 {
			filter, until = filter+"&until="+stored[until].Time.Format(time.RFC3339), until-until%2
		} else {
			until = len(stored)
		}
		for _, state := range some {
			filter += "&state=" + string(state)
		}
		var want []string
		for _, r := range stored[since:until] {
			if (source == "" || r.Source == source) && (len(some) == 0 || slices.Contains(some, r.State)) {
				want = append(want, r.ID)
			}
		}
		start := ""
		if len(want) > 0 && rapid.Bool().Draw(t, "around") {
			start = rapid.SampledFrom(want).Draw(t, "start")
		}
		first := answer[EventPage](t, s.call(filter+"&around="+url.QueryEscape(start), ""))
		got := ids(first)
		require.True(t, start == "" || slices.Contains(got, start))
		for page := first; page.MoreOlder; got = append(ids(page), got...) {
			page = answer[EventPage](t, s.call(filter+"&before="+page.Older, ""))
		}
		for page := first; page.MoreNewer; got = append(got, ids(page)...) {
			page = answer[EventPage](t, s.call(filter+"&after="+page.Newer, ""))
		}
		require.Equal(t, want, got)
	})

	newest := answer[EventPage](t, s.call("GET events?source=file&limit=2", ""))
	assert.Equal(t, []string{"file:run:14", "file:run:13"}, ids(newest))
	s.put(t, record("file", 15, events.Idle))
	assert.Equal(t, []string{"file:run:12"}, ids(answer[EventPage](t, s.call("GET events?source=file&limit=1&before="+newest.Older, ""))))
	for second, index := range map[float64]int{0: 0, 1.9: 0, 2: 1, 17: 8, 1e6: 14} {
		page := answer[EventPage](t, s.call(fmt.Sprintf("GET events?source=a&limit=1&second=%f", second), ""))
		assert.Equal(t, []string{events.ID("a", "run", index)}, ids(page), second)
	}
}

func TestBadQueriesNameTheirFault(t *testing.T) {
	s := newSite(t, config.API{})
	for request, detail := range map[string]string{
		"events?limit=501": "query.limit", "events?since=yesterday": "query.since: expected a time", "events?state=busy": "query.state", "events?sorce=a": "query.sorce",
		"events?before=1.2.3x": "cursor", "events?before=1.2.3&after=1.2.3": "only one of", "events?second=1": "needs a source", "sources?after=-1": "cursor",
		"alerts?until=2027-01-02": "query.until", "search?limit=101": "query.limit", "search?text=a&like=b": "",
	} {
		refused(t, s.call("GET "+request, ""), http.StatusUnprocessableEntity, detail)
	}
	for _, request := range []string{"events/a", "events?around=a", "events/a/picture", "events/a/file", "sources/a", "nothing"} {
		refused(t, s.call("GET "+request, ""), http.StatusNotFound, "there is no")
	}
}

func FuzzCursor(f *testing.F) {
	f.Add("-5.0.12")
	f.Add("1.2.+3")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parseCursor(text); err == nil {
			require.Equal(t, text, cursor(p))
		}
	})
}

func TestSearchPassesItsFiltersOn(t *testing.T) {
	s := newSite(t, config.API{})
	s.put(t, record("a", 0, events.Active))
	hits := answer[Hits](t, s.call("GET search?like=a:run:0&source=a,b&source=c&verb=fall&entity=dog&zone=door&since=2027-01-02T09:00:00Z", ""))
	assert.Equal(t, []Hit{{Hit: search.Hit{Event: "a:run:0"}, Picture: true}}, hits.Hits)
	assert.Equal(t, search.Query{
		Like: "a:run:0", Sources: []string{"a,b", "c"}, Verbs: []string{"fall"}, Entities: []string{"dog"}, Zones: []string{"door"}, Since: epoch, Limit: 10,
	}, s.asked)
}

func TestACorrectionOutlastsItsEvent(t *testing.T) {
	s, example := newSite(t, config.API{}), ssr.Example{Picture: make([]float32, xclip.Dim), Traits: map[string]float64{"most speed": 2}, Kind: "person"}
	for _, index := range []int{0, 1, 300} {
		r := record("a", index, events.Active)
		r.Models = features.Names()
		require.NoError(t, s.db.Commit(t.Context(), store.Change{Live: &r, Final: []events.Record{r}, Sight: store.Sight{Evidence: example.Pack()}}))
		answer[Event](t, s.call("PUT events/"+r.ID+"/verb", `{"verb": "sit"}`))
	}
	assert.Equal(t, "shake hands", answer[Event](t, s.call("PUT events/a:run:0/verb", `{"verb": " Shake_Hands"}`)).Corrected)
	for typed, verb := range map[string]string{"Falls": "fall", "lying": "lie", "picking up": "pick up", "juggles": "juggles", "None": "none"} {
		assert.Equal(t, verb, answer[Event](t, s.call("PUT events/a:run:1/verb", `{"verb": "`+typed+`"}`)).Corrected)
	}
	assert.Empty(t, answer[Event](t, s.call("DELETE events/a:run:1/verb", "")).Corrected)
	refused(t, s.call("PUT events/a:run:0/verb", `{"verb": "12"}`), http.StatusUnprocessableEntity, "letters")
	refused(t, s.call("PUT "+s.put(t, record("a", 2, events.Idle))+"/verb", `{"verb": "sit"}`), http.StatusUnprocessableEntity, "no actor")
	assert.Contains(t, answer[Verbs](t, s.call("GET verbs", "")).Verbs, Verb{"fall", "fall.01"})

	deleted, err := s.db.Prune(t.Context(), config.Retention{MaxSize: 1})
	require.NoError(t, err)
	require.EqualValues(t, 3, deleted)
	saved, outdated, err := corrections.Load(t.Context(), s.db)
	require.NoError(t, err)
	require.Len(t, saved, 2)
	assert.Equal(t, []any{0, "shake hands", "sit", example}, []any{outdated, saved[0].Verb, saved[1].Verb, saved[1].Example})
	assert.NotEqual(t, saved[0].Video, saved[1].Video, "they are ten minutes apart")
}
