// Package search finds moments in the store, by words or by an example.
package search

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"situ/events"
)

// The limits of a Query.
const (
	DefaultLimit = 10
	MaxLimit     = 100
	// MaxText is in bytes.
	MaxText = 1000
	// A filter has up to maxValues.
	maxValues, maxSources = 100, 1000
)

// ErrQuery marks an error as the fault of the query, and not of situ.
var ErrQuery = errors.New("bad query")

// Query has Text or Like, or else takes its words from Verbs, Entities and Zones.
// A hit passes every filter, and any one of each filter's values.
type Query struct {
	Text string
	// Like is the id of an event to take as the example.
	Like string

	Sources, Verbs, Entities, Zones []string
	// Since and Until bound the wall clock, and so leave out events that have none.
	Since, Until time.Time

	// Limit is the most hits to give, or 0 for DefaultLimit.
	Limit int
}

func (q Query) words() string {
	return cmp.Or(q.Text, strings.Join(slices.Concat(q.Entities, q.Verbs, q.Zones), " "))
}

func (q Query) limit() int { return cmp.Or(q.Limit, DefaultLimit) }

// Hit is a moment of one run.
type Hit struct {
	Source string `json:"source"`
	URI    string `json:"uri"`
	Run    string `json:"run"`
	// Start and End are seconds from the run's first frame.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Time is the wall clock at Start, where known.
	Time events.Time `json:"time,omitzero"`
	// Score is from 0 to 1. It orders one query's hits, and is no probability.
	Score float64 `json:"score"`
	// Event is the id of the moment's event that fits best, and Text is that event's sentence.
	Event string `json:"event"`
	Text  string `json:"text"`
}
