package daemon

import (
	"context"
	"slices"
	"sync/atomic"

	"situ/config"
	"situ/daemon/api"
	"situ/daemon/lineup"
	"situ/daemon/monitor"
	"situ/sinks/store"
)

// roster holds the sources that a job is to run, and tells the API how they are. It implements api.Sources.
type roster struct {
	*lineup.Lineup
	monitor *monitor.Monitor
	// tasks are those that the supervisor has started, and rules name the alerts'.
	tasks atomic.Pointer[[]*task]
	rules atomic.Pointer[[]string]
}

func (r *running) openRoster(ctx context.Context) (*roster, error) {
	opened := &roster{Lineup: lineup.New(r.store, Endless(r.Config)), monitor: r.Monitor}
	opened.tasks.Store(new([]*task))
	if err := opened.configure(ctx, r.Config); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

func (r *roster) configure(ctx context.Context, c config.Config) error {
	rules := []string{}
	for _, rule := range c.Alerts.Rules {
		rules = append(rules, rule.Name)
	}
	r.rules.Store(&rules)
	return r.Configure(ctx, named(c.Sources), c.API)
}

// named gives sources the names that a job would.
func named(sources []config.Source) (all []config.Source) {
	for _, in := range inputs(sources) {
		all = append(all, in.Source)
	}
	return all
}

// WithAdded returns a configuration's sources as the API has amended them, with those that it has added.
// A store that cannot be read has none.
func WithAdded(ctx context.Context, c config.Config) []config.Source {
	if db, err := store.Open(c.Data); err == nil {
		defer db.Close()
		if all, err := lineup.Peek(ctx, db, named(c.Sources), c.API); err == nil {
			return all
		}
	}
	return c.Sources
}

func (r *roster) Rules() []string { return *r.rules.Load() }

func (r *roster) List() (all []api.Source) {
	tasks, cameras, listed := map[string]*task{}, map[string]monitor.CameraHealth{}, map[string]bool{}
	for _, t := range *r.tasks.Load() {
		tasks[lineup.Key(t.Source)] = t
	}
	health := r.monitor.Health().Cameras
	for _, camera := range health {
		cameras[camera.Name] = camera
	}
	for _, e := range r.Entries() {
		if key := lineup.Key(e.Source); !listed[key] { // Files in different folders may share a name.
			all, listed[key] = append(all, describe(e, tasks[key], cameras[key])), true
		}
	}
	for _, camera := range slices.DeleteFunc(health, func(c monitor.CameraHealth) bool { return listed[c.Name] || tasks[c.Name] != nil }) {
		all = append(all, api.Source{Name: camera.Name, Kind: "camera", Origin: "cluster", State: string(camera.State), Error: camera.Error, Pictures: true})
	}
	return all
}

var kindNames = map[kind]string{streamKind: "stream", fileKind: "file", folderKind: "folder", watchKind: "folder", cameraKind: "camera"}

// describe takes the entry's task, which is nil if that has yet to start, and its health, if it is a camera.
func describe(e lineup.Entry, t *task, camera monitor.CameraHealth) api.Source {
	in := input{Source: e.Source}
	if t != nil && t.URI == e.URI {
		in.kind = t.kind
	} else {
		in.kind, t = kindOf(e.Source), nil
	}
	s := api.Source{
		Name: lineup.Key(e.Source), URI: in.location(), Kind: kindNames[in.kind], Origin: "config", State: "reading",
		Pictures: !e.NoPictures, Zones: e.Zones,
	}
	if e.Added() {
		s.Origin = "api"
	}
	if camera.State != "" {
		s.Kind = kindNames[cameraKind]
	}
	switch {
	case e.Refused != nil:
		s.State, s.Error = "failed", e.Refused.Error()
	case e.Paused:
		s.State = string(monitor.Paused)
	case camera.State != "" && camera.State != monitor.Paused:
		s.State, s.Error = string(camera.State), camera.Error
	case t != nil && t.fault.Load() != nil:
		s.State, s.Error = "failed", *t.fault.Load()
	case t != nil && !t.Paused && t.pending.Load() == 0:
		s.State = "done"
	case in.kind == cameraKind:
		s.State = string(monitor.Connecting)
	}
	return s
}
