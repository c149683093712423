package monitor

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"situ/events"
)

// Files is the name under which files are measured, unless they are a named folder's.
const Files = "files"

// overloadLasts is how long after it last shed anything a camera counts as overloaded.
const overloadLasts = 10 * time.Second

// State is a camera's.
type State string

// The states.
const (
	Connecting State = "connecting"
	Online     State = "online"
	Overloaded State = "overloaded"
	Offline    State = "offline"
	Paused     State = "paused"
)

// Stage is a part of the work on one window.
type Stage string

// The stages, in order. Wait is for the models' turn.
const (
	Decode   Stage = "decode"
	Wait     Stage = "wait"
	Features Stage = "features"
	Events   Stage = "events"
	Store    Stage = "store"
)

// Source takes the measurements of one camera or folder.
type Source struct {
	m    *Monitor
	name string

	// These are guarded by the monitor's lock. Only a camera has a state.
	users int
	state State
	fault string
	shed  time.Time
}

// Source returns the one of that name. Close it.
func (m *Monitor) Source(name string) *Source {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.sources[name]
	if s == nil {
		s = &Source{m: m, name: name}
		m.sources[name] = s
		m.metrics.failures.WithLabelValues(name)
	}
	s.users++
	return s
}

// Close drops the source's metrics, once all its users have called it.
func (s *Source) Close() {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if s.users--; s.users == 0 {
		delete(s.m.sources, s.name)
		for _, vector := range s.m.metrics.bySource() {
			vector.DeletePartialMatch(prometheus.Labels{"source": s.name})
		}
	}
}

// SetState records a camera's state, and why it is offline.
func (s *Source) SetState(state State, cause error) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if s.state == "" { // A counter that first appears above zero shows no increase.
		s.m.metrics.reconnects.WithLabelValues(s.name)
		for _, reason := range []events.Reason{events.Offline, events.Shed, events.Disk, events.Restart, events.Clock} {
			s.m.metrics.gaps.WithLabelValues(s.name, string(reason))
			s.m.metrics.gapSeconds.WithLabelValues(s.name, string(reason))
		}
	}
	if s.state, s.fault = state, ""; cause != nil {
		s.fault = cause.Error()
	}
}

func (s *Source) health() (CameraHealth, bool) {
	h := CameraHealth{s.name, s.state, s.fault}
	if s.state == Online && time.Since(s.shed) < overloadLasts {
		h.State = Overloaded
	}
	return h, s.state != ""
}

// Shed notes that a camera has given up detail, or a window.
func (s *Source) Shed() {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.shed = time.Now()
}

// Reconnect counts an attempt to connect again.
func (s *Source) Reconnect() { s.m.metrics.reconnects.WithLabelValues(s.name).Inc() }

// Failed counts a file that could not be read to its end.
func (s *Source) Failed() { s.m.metrics.failures.WithLabelValues(s.name).Inc() }

// Record counts a record that has been stored.
func (s *Source) Record(r events.Record) {
	if r.State == events.Gap {
		s.m.metrics.gaps.WithLabelValues(s.name, string(r.Reason)).Inc()
		s.m.metrics.gapSeconds.WithLabelValues(s.name, string(r.Reason)).Add(r.End - r.Start)
	} else {
		s.m.metrics.events.WithLabelValues(s.name, string(r.State), string(r.Quality)).Inc()
	}
}

// Lag takes the time from a live window's end to its commit.
func (s *Source) Lag(d time.Duration) { s.m.metrics.lag.WithLabelValues(s.name).Observe(d.Seconds()) }

// Spent takes one window's time in a stage.
func (s *Source) Spent(stage Stage, d time.Duration) {
	s.m.metrics.stages.WithLabelValues(s.name, string(stage)).Observe(d.Seconds())
}

// Work times a stage, and is Monitor.Work for it.
func (s *Source) Work(stage Stage) (end func()) {
	began, ended := time.Now(), s.m.Work()
	return func() {
		ended()
		s.Spent(stage, time.Since(began))
	}
}
