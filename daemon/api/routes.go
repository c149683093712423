package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"situ/config"
	"situ/daemon/lineup"
	"situ/daemon/monitor"
	"situ/events"
	"situ/events/verbs"
	"situ/internal/search"
	"situ/sinks/store"
)

const maxBodyBytes = 256 << 10

// Backend is what the API answers from.
type Backend struct {
	Store      *store.Store
	Feed       *Feed
	Sources    Sources
	Searcher   Searcher
	Vocabulary *verbs.Vocabulary
}

// Sources are a running job's. Their refusals are lineup's.
type Sources interface {
	// List leaves out what the store knows of them.
	List() []Source
	Add(context.Context, config.Source) error
	Change(ctx context.Context, name string, c lineup.Change) error
	Remove(ctx context.Context, name string) error
	// Hides reports whether pictures are off for the events of a source and uri.
	Hides(source, uri string) bool
	// Rules names the alert rules that watch them.
	Rules() []string
}

// Searcher finds moments.
type Searcher interface {
	Search(context.Context, search.Query) ([]search.Hit, error)
}

// service holds the handlers.
type service struct {
	*Server
	Backend
	cutter *cutter
}

func newService(s *Server, b Backend) *service { return &service{s, b, newCutter()} }

// body is an answer in JSON.
type body[T any] struct{ Body T }

func (s *service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", refusal(http.StatusNotFound, "there is no such route; see "+prefix+"/openapi.json"))
	c := huma.DefaultConfig("situ", s.version)
	c.DocsPath, c.SchemasPath, c.CreateHooks = "", "", nil
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[events.Time](), reflect.TypeFor[time.Time]())
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	c.Security = []map[string][]string{{"token": {}}, {}}
	a := humago.NewWithPrefix(mux, prefix, c)

	huma.Register(a, operation("GET", "/status", "get-status", "Say how situ is, and what may be added"), s.status)
	huma.Register(a, operation("GET", "/sources", "list-sources", "List the job's sources, and then those that are only in the store"), s.listSources)
	add := operation("POST", "/sources", "add-source", "Add a camera, file or folder")
	add.DefaultStatus = http.StatusCreated
	huma.Register(a, add, s.addSource)
	huma.Register(a, operation("GET", "/sources/{name}", "get-source", "Describe a source"), s.getSource)
	huma.Register(a, operation("PATCH", "/sources/{name}", "change-source", "Pause or resume a source, or set its zones or pictures"), s.changeSource)
	huma.Register(a, operation("DELETE", "/sources/{name}", "remove-source", "Remove an added source, and keep its events"), s.removeSource)
	huma.Register(a, operation("DELETE", "/hidden-pictures", "delete-hidden-pictures", "Delete the stored pictures of the sources whose pictures are off"), s.deleteHidden)
	huma.Register(a, operation("GET", "/events", "list-events", "List events by time"), s.listEvents)
	huma.Register(a, operation("GET", "/events/{id}", "get-event", "Describe an event"), s.getEvent)
	huma.Register(a, media("/events/{id}/picture", "get-picture", "Show an event", "image/jpeg"), s.picture)
	huma.Register(a, operation("GET", "/events/{id}/playback", "get-playback", "Say how to play a moment of an event's file"), s.playback)
	huma.Register(a, media("/events/{id}/file", "get-file", "Give an event's video file, or a range of its bytes", "video/*"), s.file)
	huma.Register(a, media("/events/{id}/clip", "get-clip", "Give a moment of an event's file, as H.264", "video/mp4"), s.clip)
	huma.Register(a, operation("PUT", "/events/{id}/verb", "correct-verb", "Save an event as an example of a verb"), s.correct)
	huma.Register(a, operation("DELETE", "/events/{id}/verb", "remove-correction", "Forget an event's correction"), s.uncorrect)
	s.registerStream(a, operation("GET", "/stream", "stream", "Follow events and alerts as they are stored"))
	huma.Register(a, operation("GET", "/search", "search", "Find moments by words, or by an example"), s.search)
	huma.Register(a, operation("GET", "/alerts", "list-alerts", "List alerts, the newest first"), s.listAlerts)
	huma.Register(a, operation("GET", "/verbs", "list-verbs", "List the vocabulary's verbs"), s.listVerbs)
	huma.Register(a, operation("POST", "/session", "sign-in", "Exchange the token for a cookie"), s.signIn)
	huma.Register(a, operation("DELETE", "/session", "sign-out", "Clear the cookie"), s.signOut)
	return mux
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, MaxBodyBytes: maxBodyBytes, RejectUnknownQueryParameters: true}
}

// media is an operation whose answer is not JSON.
func media(path, id, summary, mediaType string) huma.Operation {
	op := operation("GET", path, id, summary)
	op.RejectUnknownQueryParameters = false
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {}}}}
	return op
}

// Status says how situ is.
type Status struct {
	Version   string         `json:"version"`
	Health    monitor.Health `json:"health"`
	Protocols []string       `json:"protocols" doc:"Those whose URLs may be added."`
	Folders   []string       `json:"folders" doc:"Those whose files may be added."`
	Rules     []string       `json:"rules" doc:"The names of the alert rules."`
	Token     bool           `json:"token" doc:"Whether callers need one."`
}

func (s *service) status(context.Context, *struct{}) (*body[Status], error) {
	settings := s.settings.Load()
	return &body[Status]{Status{
		s.version, s.monitor.Health(), list(settings.Protocols), list(settings.Folders), list(s.Sources.Rules()), settings.Token != "",
	}}, nil
}

// list is never null in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }

// Period bounds the wall clock.
type Period struct {
	Since string `query:"since" doc:"A time with its zone, or how long ago, such as 2h."`
	Until string `query:"until" doc:"The same. It is not included."`

	since, until time.Time
}

// Resolve implements huma.Resolver.
func (p *Period) Resolve(huma.Context) (faults []error) {
	read := func(name, text string) time.Time {
		t, err := config.ParseMoment(text, time.Now())
		if text != "" && err != nil {
			faults = append(faults, &huma.ErrorDetail{Location: "query." + name, Message: err.Error()})
		}
		return t
	}
	p.since, p.until = read("since", p.Since), read("until", p.Until)
	return faults
}
