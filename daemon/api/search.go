package api

import (
	"context"
	"errors"

	"situ/internal/search"
)

type searchQuery struct {
	Text     string   `query:"text" doc:"What to find, in English."`
	Like     string   `query:"like" doc:"In place of text, the id of an event to take as the example."`
	Sources  []string `query:"source,explode"`
	Verbs    []string `query:"verb,explode"`
	Entities []string `query:"entity,explode"`
	Zones    []string `query:"zone,explode"`
	Period
	Limit int `query:"limit" default:"10" minimum:"1" maximum:"100"`
}

// Hit is a moment that was found.
type Hit struct {
	search.Hit
	Picture  bool `json:"picture" doc:"Whether its event has one."`
	Playable bool `json:"playable"`
}

// Hits are the best first. There are none where nothing fits.
type Hits struct {
	Hits []Hit `json:"hits"`
}

func (s *service) search(ctx context.Context, in *searchQuery) (*body[Hits], error) {
	found, err := s.Searcher.Search(ctx, search.Query{
		Text: in.Text, Like: in.Like, Sources: in.Sources, Verbs: in.Verbs, Entities: in.Entities, Zones: in.Zones,
		Since: in.since, Until: in.until, Limit: in.Limit,
	})
	if err != nil {
		return nil, err
	}
	hits := []Hit{}
	for _, hit := range found {
		if e, err := s.find(ctx, hit.Event); err == nil {
			hits = append(hits, Hit{hit, e.Picture, e.Playable})
		} else if !errors.Is(err, errNoEvent) {
			return nil, err
		}
	}
	return &body[Hits]{Hits{hits}}, nil
}
