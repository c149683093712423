// Package sinks defines the messages that leave situ. Its subpackages store, send and print them.
package sinks

import (
	"bytes"
	"encoding/json"
	"slices"

	"situ/events"
)

// The topics that situ publishes to.
const (
	EventsTopic   = "situ.events"
	LiveTopic     = "situ.live"
	FeaturesTopic = "situ.features"
	AlertsTopic   = "situ.alerts"
)

// Message is a row of the outbox.
type Message struct {
	// Seq rises in the order of commits, and is never used twice.
	Seq   int64
	Topic string
	Key   string
	Value []byte
}

// Receipt says what became of messages. One that it does not list stays in the outbox.
type Receipt struct {
	// Sent has the Seq of each message that the in-sync replicas hold.
	Sent []int64
	// Refused maps the Seq of each message that can never be sent to the reason.
	Refused map[int64]string
}

// Attempt is the outcome of posting an alert to a webhook.
type Attempt struct {
	// Failure is nil once the webhook has the alert. It holds no secret.
	Failure error
	// Objected says that the fault may be this alert's alone, so that others should go first.
	Objected bool
}

// Backlog is what waits for one webhook, and why the first of it does.
type Backlog struct {
	Alerts  int
	Failure string
}

// EncodeRecord returns a record as one line of JSON, in which no list or map is null.
func EncodeRecord(r events.Record) ([]byte, error) {
	r.SSRs = copyList(r.SSRs)
	for i, ssr := range r.SSRs {
		r.SSRs[i].Roles = copyList(ssr.Roles)
	}
	r.Entities = copyList(r.Entities)
	for i, entity := range r.Entities {
		r.Entities[i].Zones = copyList(entity.Zones)
	}
	if r.Models == nil {
		r.Models = map[string]string{}
	}
	return encode(r)
}

// EncodeFeatures returns an event's vectors as one line of JSON.
func EncodeFeatures(f events.Features) ([]byte, error) {
	return encode(f)
}

// EncodeAlert returns an alert as one line of JSON.
func EncodeAlert(a events.Alert) ([]byte, error) {
	a.Events = copyList(a.Events)
	return encode(a)
}

// copyList never returns nil.
func copyList[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return slices.Clone(list)
}

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}
