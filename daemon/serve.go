package daemon

import "context"

// serve has the API answer from the store, until ctx ends.
func (r *running) serve(context.Context) {}
