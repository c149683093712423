package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"situ/config"
	"situ/daemon/lineup"
	"situ/decode"
	"situ/events"
	"situ/sinks/store"
)

// Source is a camera, file, folder or stream.
type Source struct {
	Name          string        `json:"name"`
	URI           string        `json:"uri" doc:"It never has credentials."`
	Kind          string        `json:"kind" enum:"camera,file,folder,stream"`
	Origin        string        `json:"origin" enum:"config,api,cluster,store"`
	State         string        `json:"state" enum:"connecting,online,overloaded,offline,reading,done,failed,paused,stored"`
	Error         string        `json:"error,omitempty"`
	Pictures      bool          `json:"pictures" doc:"Whether pictures are stored and served."`
	Playable      bool          `json:"playable"`
	Zones         []config.Zone `json:"zones"`
	Latest        *Event        `json:"latest,omitempty"`
	LatestPicture string        `json:"latest_picture,omitempty" doc:"The id of its latest event that is no gap, if that has a picture."`
}

// SourcePage is some of the sources.
type SourcePage struct {
	Sources []Source `json:"sources"`
	Next    string   `json:"next,omitempty" doc:"Give it as after, for the next page."`
}

type sourcesQuery struct {
	Limit int    `query:"limit" default:"200" minimum:"1" maximum:"500"`
	After string `query:"after"`
}

// listSources has cursors of two forms: how many of the job's have been listed, or a colon and the last name from the store.
func (s *service) listSources(ctx context.Context, in *sourcesQuery) (*body[SourcePage], error) {
	own, names := s.Sources.List(), map[string]bool{}
	for _, source := range own {
		names[source.Name] = true
	}
	last, stored := strings.CutPrefix(in.After, ":")
	from := len(own)
	if !stored {
		count, err := strconv.ParseUint(cmp.Or(in.After, "0"), 10, 31)
		if err != nil {
			return nil, errCursor
		}
		last, from = "", min(int(count), len(own))
	}
	page := SourcePage{Sources: list(own[from:min(from+in.Limit, len(own))])}
	if from+in.Limit < len(own) {
		page.Next = strconv.Itoa(from + in.Limit)
	}
	for page.Next == "" {
		name, err := s.Store.SourceAfter(ctx, last)
		if err != nil {
			return nil, err
		} else if name == "" {
			break
		}
		switch {
		case names[name]:
		case len(page.Sources) == in.Limit:
			page.Next = ":" + last
		default:
			page.Sources = append(page.Sources, Source{Name: name})
		}
		last = name
	}
	for i := range page.Sources {
		if err := s.complete(ctx, &page.Sources[i]); err != nil {
			return nil, err
		}
	}
	return &body[SourcePage]{page}, nil
}

// complete adds what the store knows of a source. One that is not the job's has only its name.
func (s *service) complete(ctx context.Context, source *Source) error {
	all := store.Range{Source: source.Name, After: store.First, Before: store.Last}
	latest, err := s.Store.Newest(ctx, all, 1)
	if len(latest) > 0 {
		source.Latest, source.URI = new(s.event(latest[0])), cmp.Or(source.URI, latest[0].URI)
		if all.States = []events.State{events.Active, events.Idle}; latest[0].State == events.Gap {
			latest, err = s.Store.Newest(ctx, all, 1)
		}
	}
	if len(latest) > 0 {
		if seen := s.event(latest[0]); seen.Picture {
			source.LatestPicture, source.Playable = seen.ID, seen.Playable
		}
	}
	if source.Zones = list(source.Zones); source.Origin == "" {
		source.Origin, source.State, source.Kind, source.Pictures = "store", "stored", "stream", source.LatestPicture != ""
		if decode.IsCamera(source.URI) {
			source.Kind = "camera"
		} else if isFile(source.URI) {
			source.Kind = "file"
		}
	}
	return err
}

// Named names a source.
type Named struct {
	Name string `path:"name"`
}

func (s *service) getSource(ctx context.Context, in *Named) (*body[Source], error) {
	source, own := Source{Name: in.Name}, s.Sources.List()
	if i := slices.IndexFunc(own, func(other Source) bool { return other.Name == in.Name }); i >= 0 {
		source = own[i]
	}
	err := s.complete(ctx, &source)
	if err == nil && source.Origin == "store" && source.Latest == nil {
		err = huma.Error404NotFound("there is no source of that name")
	}
	return &body[Source]{source}, err
}

// NewSource is a source to add. Its text is taken as it is: nothing in it is expanded.
type NewSource struct {
	URI      string        `json:"uri" maxLength:"4096" doc:"A URL, or an absolute path."`
	Name     string        `json:"name,omitempty" doc:"By default a URL's host, or a file's name."`
	Username string        `json:"username,omitempty" maxLength:"1024" writeOnly:"true"`
	Password string        `json:"password,omitempty" maxLength:"1024" writeOnly:"true"`
	Pictures *bool         `json:"pictures,omitempty" doc:"By default true, unless they were off for an earlier source of that name."`
	Live     *bool         `json:"live,omitempty" doc:"A URL is taken for a camera's, unless this is false."`
	Insecure bool          `json:"insecure,omitempty" doc:"Accepts any TLS certificate."`
	Zones    []config.Zone `json:"zones,omitempty" maxItems:"100"`
}

func (s *service) addSource(ctx context.Context, in *body[NewSource]) (*body[Source], error) {
	uri := strings.TrimSpace(in.Body.URI)
	name := cmp.Or(strings.TrimSpace(in.Body.Name), s.freeName(uri))
	source := config.Source{
		Name: name, URI: uri, Login: config.Login{Username: config.Secret(in.Body.Username), Password: config.Secret(in.Body.Password)},
		Live: !filepath.IsAbs(uri) && *cmp.Or(in.Body.Live, new(true)), Insecure: in.Body.Insecure,
		NoPictures: !*cmp.Or(in.Body.Pictures, new(!s.Sources.Hides(name, ""))), Zones: trimmed(in.Body.Zones),
	}
	if slices.ContainsFunc(s.Sources.List(), func(other Source) bool { return other.Name == source.Name && other.Origin == "cluster" }) {
		return nil, refusal(http.StatusConflict, "one of the cluster's cameras has that name")
	}
	if err := s.Sources.Add(ctx, source); err != nil {
		return nil, err
	}
	return s.getSource(ctx, &Named{source.Name})
}

// freeName is a URL's host or a file's name, with a number if the job has that already.
func (s *service) freeName(uri string) string {
	base := decode.Host(decode.Redact(uri))
	if filepath.IsAbs(uri) {
		base = filepath.Base(uri)
	}
	name, own := base, s.Sources.List()
	for number := 2; slices.ContainsFunc(own, func(other Source) bool { return other.Name == name }); number++ {
		name = fmt.Sprintf("%s (%d)", base, number)
	}
	return name
}

// SourceChange leaves alone what it does not give.
type SourceChange struct {
	Paused   *bool         `json:"paused,omitempty"`
	Pictures *bool         `json:"pictures,omitempty"`
	Zones    []config.Zone `json:"zones,omitempty" maxItems:"100" doc:"They replace all of the source's."`
}

type sourceChange struct {
	Named
	Body SourceChange
}

func (s *service) changeSource(ctx context.Context, in *sourceChange) (*body[Source], error) {
	if err := s.Sources.Change(ctx, in.Name, lineup.Change{Paused: in.Body.Paused, Pictures: in.Body.Pictures, Zones: trimmed(in.Body.Zones)}); err != nil {
		return nil, err
	}
	return s.getSource(ctx, &in.Named)
}

func (s *service) removeSource(ctx context.Context, in *Named) (*struct{}, error) {
	return nil, s.Sources.Remove(ctx, in.Name)
}

// trimmed drops the spaces around zones' names, as the configuration's reader does.
func trimmed(zones []config.Zone) []config.Zone {
	for i := range zones {
		zones[i].Name = strings.TrimSpace(zones[i].Name)
	}
	return zones
}
