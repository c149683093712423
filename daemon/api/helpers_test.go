package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/config"
	"situ/daemon/lineup"
	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/events/verbs"
	"situ/internal/search"
	"situ/sinks/store"
)

// site is a server over a real store, whose sources are never run.
type site struct {
	*Server
	*lineup.Lineup
	db    *store.Store
	feed  Feed
	asked search.Query
}

func newSite(t testing.TB, settings config.API, configured ...config.Source) *site {
	db, err := store.Open(t.TempDir())
	require.NoError(t, err)
	s := &site{Server: New(settings, "test", monitor.New(), zap.NewNop()), Lineup: lineup.New(db, true), db: db}
	t.Cleanup(func() { s.Close(); db.Close() })
	require.NoError(t, s.Configure(t.Context(), configured, settings))
	vocabulary, err := verbs.Load("")
	require.NoError(t, err)
	s.Attach(t.Context(), Backend{Store: db, Feed: &s.feed, Sources: s, Searcher: s, Vocabulary: vocabulary})
	return s
}

func (s *site) List() (all []Source) {
	for _, e := range s.Entries() {
		all = append(all, Source{Name: e.Name, URI: decode.Redact(e.URI), Kind: "camera", Origin: "api", State: "online", Pictures: !e.NoPictures, Zones: e.Zones})
	}
	return all
}

func (*site) Rules() []string { return nil }

// Search finds the event that is named by Like, and one that has been pruned.
func (s *site) Search(_ context.Context, q search.Query) ([]search.Hit, error) {
	s.asked = q
	return []search.Hit{{Event: "pruned"}, {Event: q.Like}}, q.Check()
}

// call takes a method and a path, and headers as pairs. A path that does not start with a slash is the API's.
func (s *site) call(request, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	if !strings.HasPrefix(target, "/") {
		target = prefix + "/" + target
	}
	r := httptest.NewRequest(method, "http://localhost:9464"+target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for ; len(headers) > 0; headers = headers[2:] {
		if r.Header.Set(headers[0], headers[1]); headers[0] == "Host" {
			r.Host = headers[1]
		}
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func answer[T any](t require.TestingT, w *httptest.ResponseRecorder) (value T) {
	require.Less(t, w.Code, http.StatusMultipleChoices, w.Body)
	require.NotContains(t, w.Body.String(), "null")
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &value))
	return value
}

func refused(t *testing.T, w *httptest.ResponseRecorder, status int, detail string) {
	t.Helper()
	var p Problem
	text, _ := io.ReadAll(w.Body)
	require.NoError(t, json.Unmarshal(text, &p), "%s", text)
	require.Equal(t, []int{status, status}, []int{w.Code, p.Status}, p.Detail)
	require.Contains(t, p.Detail, detail)
	require.NotContains(t, string(text), "QZ7")
}

var epoch = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

func record(source string, index int, state events.State) events.Record {
	return events.Record{
		Schema: events.RecordSchema, ID: events.ID(source, "run", index), Source: source, URI: "rtsp://camera.example/", Run: "run", Index: index,
		Start: float64(2 * index), End: float64(2*index + 2), State: state,
		Time: events.Time{Time: epoch.Add(time.Duration(2*index) * time.Second)}, TimeSource: events.FromCamera,
	}
}

// put stores an event, with its id for a picture unless it is a gap.
func (s *site) put(t testing.TB, r events.Record) (route string) {
	change := store.Change{Live: &r}
	if r.State != events.Gap {
		change.Sight.Picture = []byte(r.ID)
	}
	require.NoError(t, s.db.Commit(t.Context(), change))
	return "events/" + url.PathEscape(r.ID)
}
