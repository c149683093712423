package daemon

import (
	"context"

	"situ/daemon/api"
)

// serve has the API answer from the store, until ctx ends.
func (r *running) serve(ctx context.Context) {
	if r.API == nil {
		return
	}
	r.API.Attach(ctx, api.Backend{Store: r.store, Feed: &r.feed, Sources: r.roster, Searcher: api.NoSearch{}, Vocabulary: r.Lexicon.Vocabulary})
}
