// Package lineup lays the changes that are made through the HTTP API over the configured sources, and keeps them in the store.
package lineup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"situ/config"
	"situ/sinks/store"
)

// Entry is one of a job's sources.
type Entry struct {
	config.Source
	// Refused is why an added source may no longer be opened.
	Refused error
}

// Added reports whether it came through the API.
func (e Entry) Added() bool { return e.Edition != 0 }

// Key is what the API calls a source: its name, or the absolute path of a folder that has none.
func Key(s config.Source) string {
	if s.Name != "" {
		return s.Name
	}
	path, _ := filepath.Abs(s.URI) // It fails only where the working folder is gone.
	return cmp.Or(path, s.URI)
}

// amendment is what has been done to one source. It is stored as JSON.
type amendment struct {
	Name string `json:"-"`
	// Only an added source has a URI.
	URI        string        `json:"uri,omitempty"`
	Username   config.Secret `json:"username,omitempty"`
	Password   config.Secret `json:"password,omitempty"`
	Watch      bool          `json:"watch,omitempty"`
	Live       bool          `json:"live,omitempty"`
	Insecure   bool          `json:"insecure,omitempty"`
	Edition    int64         `json:"edition,omitempty"`
	Paused     bool          `json:"paused,omitempty"`
	NoPictures bool          `json:"no_pictures,omitempty"`
	// Zones, unless nil, stand in for the configured ones while those are still Replaced.
	Zones    []config.Zone `json:"zones,omitzero"`
	Replaced []config.Zone `json:"replaced,omitempty"`
}

// added makes a URL private, since some cameras have their key in its path.
func (a amendment) added() config.Source {
	return config.Source{
		Name: a.Name, URI: a.URI, Private: !filepath.IsAbs(a.URI), Login: config.Login{Username: a.Username, Password: a.Password},
		Watch: a.Watch, Live: a.Live, Insecure: a.Insecure, Edition: a.Edition,
	}
}

func (a amendment) over(s config.Source) config.Source {
	s.Paused, s.NoPictures = a.Paused, s.NoPictures || a.NoPictures
	if a.Zones != nil && reflect.DeepEqual(a.Replaced, s.Zones) {
		s.Zones = a.Zones
	}
	return s
}

// Lineup is safe for concurrent use. Close it.
type Lineup struct {
	store *store.Store
	// endless is false for a job that ends with its files. That heeds only whose pictures are off.
	endless bool
	changed chan struct{}
	// view is read without the lock, which a write to the store may hold for long.
	view atomic.Pointer[view]

	mu sync.Mutex
	// claim makes this the one job that runs the store's added sources, and may change them.
	claim      io.Closer
	allowed    config.API
	configured []config.Source
	amendments []amendment
}

// view is the result of the amendments.
type view struct {
	allowed config.API
	entries []Entry
	// hidden names the sources whose pictures are off, and hiddenPaths gives their absolute paths.
	hidden      map[string]bool
	hiddenPaths []string
}

// New returns a lineup, which is empty until it is configured.
func New(db *store.Store, endless bool) *Lineup {
	l := &Lineup{store: db, endless: endless, changed: make(chan struct{}, 1)}
	l.view.Store(&view{})
	return l
}

// HasAdded reports whether a store has sources that were added. Configure reports one that cannot be read.
func HasAdded(ctx context.Context, db *store.Store) bool {
	for stored := range db.Amendments(ctx) {
		var a amendment
		if json.Unmarshal(stored.Value, &a) == nil && a.URI != "" {
			return true
		}
	}
	return false
}

// Peek returns the sources that a job with no end would run, and keeps no other from them.
func Peek(ctx context.Context, db *store.Store, configured []config.Source, allowed config.API) ([]config.Source, error) {
	l := &Lineup{store: db, endless: true, claim: io.NopCloser(nil)}
	if err := l.Configure(ctx, configured, allowed); err != nil {
		return nil, err
	}
	return l.Runnable(), nil
}

// Close lets another job take over the added sources.
func (l *Lineup) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endless = false; l.claim != nil {
		_ = l.claim.Close()
	}
}

// Configure replaces the configured sources, all of which but folders must have names, and what may be added.
func (l *Lineup) Configure(ctx context.Context, sources []config.Source, allowed config.API) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.configured, l.allowed = sources, allowed
	return l.load(ctx)
}

// Entries returns the configured sources and then the added ones, as amended.
func (l *Lineup) Entries() []Entry { return l.view.Load().entries }

// Runnable returns the sources of those that are not refused.
func (l *Lineup) Runnable() (all []config.Source) {
	for _, e := range l.Entries() {
		if e.Refused == nil {
			all = append(all, e.Source)
		}
	}
	return all
}

// Changed gets a value after the API has changed the Entries.
func (l *Lineup) Changed() <-chan struct{} { return l.changed }

// Hides reports whether pictures are off for the events of a source and uri.
func (l *Lineup) Hides(source, uri string) bool {
	v := l.view.Load()
	return v.hidden[source] || slices.ContainsFunc(v.hiddenPaths, func(path string) bool { return under(path, uri) })
}

// load takes the claim if that is free, and reads the amendments.
func (l *Lineup) load(ctx context.Context) (err error) {
	if l.endless && l.claim == nil {
		if l.claim, err = l.store.Claim(store.Run{ID: "lineup"}); err != nil && !errors.Is(err, store.ErrClaimed) {
			return err
		}
	}
	var all []amendment
	for stored, err := range l.store.Amendments(ctx) {
		a := amendment{Name: stored.Name}
		if err == nil && json.Unmarshal(stored.Value, &a) != nil {
			err = fmt.Errorf("the row of %q in the store's table of sources is damaged", a.Name)
		}
		if err != nil {
			return err
		}
		all = append(all, a)
	}
	l.amendments = all
	l.view.Store(l.merge())
	return nil
}

func (l *Lineup) merge() *view {
	v, taken, amendments := &view{allowed: l.allowed, hidden: map[string]bool{}}, map[string]bool{}, map[string]amendment{}
	for _, a := range l.amendments {
		if v.hidden[a.Name] = a.NoPictures; !l.endless {
			a = amendment{Name: a.Name, NoPictures: a.NoPictures}
		}
		amendments[a.Name] = a
	}
	for _, s := range l.configured {
		v.entries, taken[Key(s)] = append(v.entries, Entry{Source: amendments[Key(s)].over(s)}), true
	}
	for _, a := range l.amendments {
		if a.URI != "" && l.claim != nil && !taken[a.Name] {
			e := Entry{Source: a.over(a.added())}
			e.Within, e.Refused = allow(l.allowed, a.URI)
			v.entries = append(v.entries, e)
		}
	}
	for _, e := range v.entries {
		if path, err := filepath.Abs(e.URI); e.NoPictures && err == nil {
			v.hidden[e.Name], v.hiddenPaths = true, append(v.hiddenPaths, path)
		}
	}
	return v
}
