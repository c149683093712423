// Package events defines the messages that situ publishes.
package events

import (
	"fmt"
	"math"
	"time"
)

// RecordSchema names the version of Record. Fields may be added within it.
const RecordSchema = "situ.event/1"

// Record describes one event: about two seconds of one source.
type Record struct {
	Schema string `json:"schema"`
	// ID is opaque, and the same for the same file on any machine.
	ID string `json:"id"`
	// Rev hashes the models, vocabulary and settings that affect results.
	Rev    string `json:"rev"`
	Source string `json:"source"`
	// URI never holds credentials.
	URI string `json:"uri"`
	// Run identifies one file, or one connection to a camera.
	Run   string `json:"run"`
	Index int    `json:"index"`
	// Start and End are seconds from the run's first frame.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Time is the wall clock at Start, where known.
	Time       Time       `json:"time,omitzero"`
	TimeSource TimeSource `json:"time_source,omitempty"`
	State      State      `json:"state"`
	// Reason is set on gaps only.
	Reason  Reason  `json:"reason,omitempty"`
	Quality Quality `json:"quality,omitempty"`
	Text    string  `json:"text"`
	// SSRs has one element for each actor, the most salient first.
	SSRs     []SSR    `json:"ssrs"`
	Entities []Entity `json:"entities"`
	// Relations is nil, and left out, until the neighbouring events are known.
	Relations []Relation `json:"relations,omitzero"`
	// Models maps each job, such as "video", to the model that did it.
	Models map[string]string `json:"models"`
}

// ID names the event at index in a run.
func ID(source, run string, index int) string {
	return fmt.Sprintf("%s:%s:%d", source, run, index)
}

// Round keeps the three decimals that records give for seconds, scores and boxes.
func Round(value float64) float64 { return math.Round(value*1000) / 1000 }

// State says whether anything happened in an event.
type State string

// The states of an event.
const (
	Active State = "active"
	Idle   State = "idle"
	Gap    State = "gap"
)

// Reason says why a span has no video.
type Reason string

// The reasons for a gap.
const (
	Offline Reason = "offline"
	Shed    Reason = "shed"
	Disk    Reason = "disk"
	Restart Reason = "restart"
	Clock   Reason = "clock"
	Paused  Reason = "paused"
)

// Quality says how much work went into an event.
type Quality string

// The qualities of an event.
const (
	Full    Quality = "full"
	Reused  Quality = "reused"
	Reduced Quality = "reduced"
)

// TimeSource says where a record's wall clock came from.
type TimeSource string

// The sources of wall-clock time.
const (
	FromCamera   TimeSource = "camera"
	FromArrival  TimeSource = "arrival"
	FromMetadata TimeSource = "metadata"
	FromUser     TimeSource = "user"
)

// Time is an instant that is written in UTC, with exactly three decimals.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}
