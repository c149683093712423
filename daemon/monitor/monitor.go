// Package monitor knows how the daemon is, and tells systemd, HTTP clients and Prometheus.
package monitor

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// stallAfter is how long one piece of work may take before the pipeline counts as stuck.
const stallAfter = 10 * time.Second

// Phase is the stage of the daemon's life.
type Phase string

// The phases.
const (
	Loading   Phase = "loading"
	Running   Phase = "running"
	Reloading Phase = "reloading"
	Stopping  Phase = "stopping"
)

// Sinks is the state of the store and the broker.
type Sinks struct {
	// Depths counts each source's messages in the outbox, and Refused those that were set aside.
	Depths     map[string]int
	Refused    int
	Used, Free int64
	Full       bool
	// Broker is why the broker cannot be reached, or nil.
	Broker   error
	Webhooks map[string]Webhook
}

// Webhook is how many alerts wait for one, and why it does not take them, or nil.
type Webhook struct {
	Waiting int
	Failure error
}

// Monitor is safe for concurrent use. None of its methods waits for input or output.
type Monitor struct {
	metrics *metrics

	mu      sync.Mutex
	phase   Phase
	sources map[string]*Source
	sinks   Sinks
	// problems holds the trouble that each part has, and working when each piece of work began.
	problems map[string]string
	working  map[*time.Time]struct{}
	// watchers are told of each change of phase.
	watchers []func(Phase)
}

// New returns the monitor of a daemon that is loading.
func New() *Monitor {
	m := &Monitor{phase: Loading, sources: map[string]*Source{}, problems: map[string]string{}, working: map[*time.Time]struct{}{}}
	m.metrics = newMetrics(m)
	return m
}

// SetPhase records a change of phase. Nothing follows Stopping.
func (m *Monitor) SetPhase(phase Phase) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.phase == Stopping {
		return
	}
	m.phase = phase
	for _, tell := range m.watchers {
		tell(phase)
	}
}

// SetSinks records the latest state of the store and the broker.
func (m *Monitor) SetSinks(s Sinks) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sinks = s
}

// SetProblem records a part's trouble, or with nil that it has none.
func (m *Monitor) SetProblem(part string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.problems, part); err != nil {
		m.problems[part] = err.Error()
	}
}

// Alert counts one that a rule has raised.
func (m *Monitor) Alert(rule string) { m.metrics.alerts.WithLabelValues(rule).Inc() }

// Work marks the start of something that should end within moments.
func (m *Monitor) Work() (end func()) {
	began := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.working[&began] = struct{}{}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.working, &began)
	}
}

// Health is what /healthz and /readyz say.
type Health struct {
	// Status is ok; degraded, with Problems that lose nothing stored; or failing, where no events are being made.
	Status   string         `json:"status"`
	Phase    Phase          `json:"phase"`
	Problems []string       `json:"problems"`
	Cameras  []CameraHealth `json:"cameras"`
	// Outbox counts the messages that wait for the broker.
	Outbox int `json:"outbox"`

	stalled bool
	sinks   Sinks
}

// CameraHealth is one camera's state.
type CameraHealth struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
}

const failing = "failing"

// Health describes the present.
func (m *Monitor) Health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := Health{Status: "ok", Phase: m.phase, Problems: []string{}, Cameras: []CameraHealth{}, sinks: m.sinks}
	note := func(applies bool, format string, args ...any) {
		if applies {
			h.Status, h.Problems = "degraded", append(h.Problems, fmt.Sprintf(format, args...))
		}
	}
	for began := range m.working {
		h.stalled = h.stalled || time.Since(*began) > stallAfter
	}
	for _, depth := range m.sinks.Depths {
		h.Outbox += depth
	}
	counts := map[State]int{}
	for _, name := range slices.Sorted(maps.Keys(m.sources)) {
		if camera, ok := m.sources[name].health(); ok {
			h.Cameras = append(h.Cameras, camera)
			counts[camera.State]++
		}
	}
	note(h.stalled, "the pipeline is stuck")
	note(m.sinks.Full, "the disk is full")
	note(m.sinks.Broker != nil, "kafka: %v", m.sinks.Broker)
	for _, name := range slices.Sorted(maps.Keys(m.sinks.Webhooks)) {
		failure := m.sinks.Webhooks[name].Failure
		note(failure != nil, "webhook %s: %v", name, failure)
	}
	note(m.sinks.Refused > 0, "messages too large for Kafka: %d", m.sinks.Refused)
	note(counts[Offline] > 0, "cameras offline: %d", counts[Offline])
	note(counts[Overloaded] > 0, "cameras overloaded: %d", counts[Overloaded])
	for _, part := range slices.Sorted(maps.Keys(m.problems)) {
		note(true, "%s: %s", part, m.problems[part])
	}
	if h.stalled || m.sinks.Full {
		h.Status = failing
	}
	return h
}
