package daemon

import (
	"context"

	"situ/daemon/api"
	"situ/internal/search"
)

// serve has the API answer from the store, and keeps the search index warm, until ctx ends.
func (r *running) serve(ctx context.Context) {
	if r.API == nil {
		return
	}
	engine := search.New(r.store, r.Models.Phrases, r.Lexicon.Vocabulary)
	r.API.Attach(ctx, api.Backend{Store: r.store, Feed: &r.feed, Sources: r.roster, Searcher: engine, Vocabulary: r.Lexicon.Vocabulary})
	engine.Keep(ctx)
}
