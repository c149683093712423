package api

import (
	"context"

	"situ/events"
	"situ/sinks/store"
)

type alertsQuery struct {
	Source string `query:"source"`
	Rule   string `query:"rule"`
	Period
	Before string `query:"before" doc:"The id of the last alert of the page before."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"500"`
}

// AlertPage is some alerts, the newest first.
type AlertPage struct {
	Alerts []events.Alert `json:"alerts"`
	More   bool           `json:"more"`
}

func (s *service) listAlerts(ctx context.Context, in *alertsQuery) (*body[AlertPage], error) {
	alerts, err := s.Store.Alerts(ctx, store.AlertFilter{
		Source: in.Source, Rule: in.Rule, Since: in.since, Until: in.until, Before: in.Before, Limit: in.Limit + 1,
	})
	return &body[AlertPage]{AlertPage{alerts[:min(len(alerts), in.Limit)], len(alerts) > in.Limit}}, err
}
