package daemon

import "context"

// roster holds the sources that a job is to run.
type roster struct{}

func (r *running) openRoster(context.Context) (*roster, error) { return &roster{}, nil }

func (*roster) close() {}
