package lineup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"situ/config"
	"situ/sinks/store"
)

// MaxAdded is the most sources that may be added.
const MaxAdded = 1000

// Each refusal is one of these, and has words of its own.
var (
	ErrInvalid   = errors.New("invalid")
	ErrForbidden = errors.New("forbidden")
	ErrUnknown   = errors.New("unknown")
	ErrConflict  = errors.New("conflict")
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Change leaves alone what is nil.
type Change struct {
	Paused, Pictures *bool
	Zones            []config.Zone
}

// Add adds a source that has a name, of which it keeps the URI, login, zones, Live, Insecure and NoPictures. A folder is watched.
func (l *Lineup) Add(ctx context.Context, s config.Source) error {
	isFolder, err := admit(l.view.Load().allowed, s)
	if err != nil {
		return err
	}
	return l.amend(ctx, s.Name, func(a *amendment, present *Entry) error {
		switch {
		case present != nil:
			return refusal{ErrConflict, "a source already has that name"}
		case len(l.Entries())-len(l.configured) >= MaxAdded:
			return refusal{ErrConflict, fmt.Sprintf("at most %d sources may be added", MaxAdded)}
		}
		*a = amendment{
			Name: s.Name, URI: s.URI, Username: s.Username, Password: s.Password, Watch: isFolder, Live: s.Live, Insecure: s.Insecure,
			NoPictures: s.NoPictures, Zones: s.Zones, Edition: time.Now().UnixNano(),
		}
		return nil
	})
}

// Change amends the source with that Key.
func (l *Lineup) Change(ctx context.Context, key string, c Change) error {
	if err := checkZones(c.Zones); err != nil {
		return err
	}
	return l.amend(ctx, key, func(a *amendment, present *Entry) error {
		if present == nil {
			return errNoSource
		}
		var configured config.Source
		if i := slices.IndexFunc(l.configured, func(s config.Source) bool { return Key(s) == key }); i >= 0 {
			configured = l.configured[i]
		}
		if a.URI != "" && (c.Zones != nil || c.Pictures != nil) {
			a.Edition++
		}
		if c.Paused != nil {
			a.Paused = *c.Paused
		}
		if c.Zones != nil {
			a.Zones, a.Replaced = c.Zones, configured.Zones
		}
		if c.Pictures != nil {
			if a.NoPictures = !*c.Pictures; *c.Pictures && configured.NoPictures {
				return refusal{ErrConflict, "the configuration turns this source's pictures off"}
			}
		}
		return nil
	})
}

var errNoSource = refusal{ErrUnknown, "this job has no source of that name"}

// Remove forgets an added source, except that its pictures were off.
func (l *Lineup) Remove(ctx context.Context, key string) error {
	return l.amend(ctx, key, func(a *amendment, present *Entry) error {
		switch {
		case present == nil:
			return errNoSource
		case !present.Added():
			return refusal{ErrConflict, "this source is in the configuration or on the command line; pause it, or remove it there"}
		}
		*a = amendment{NoPictures: a.NoPictures}
		return nil
	})
}

// amend stores what edit makes of a source's amendment. present is nil if the job has no such source.
func (l *Lineup) amend(ctx context.Context, key string, edit func(a *amendment, present *Entry) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.endless {
		return refusal{ErrConflict, "this job ends with its files, so its sources cannot be changed"}
	}
	ctx = context.WithoutCancel(ctx) // What is stored must also take effect.
	if l.claim == nil {
		if err := l.load(ctx); err != nil {
			return err
		} else if l.claim == nil {
			return refusal{ErrConflict, "another situ run has this store's sources; change them there, or give this one its own --data"}
		}
		l.announce()
	}
	var a amendment
	var present *Entry
	if i := slices.IndexFunc(l.amendments, func(a amendment) bool { return a.Name == key }); i >= 0 {
		a = l.amendments[i]
	}
	if i := slices.IndexFunc(l.Entries(), func(e Entry) bool { return Key(e.Source) == key }); i >= 0 {
		present = &l.Entries()[i]
	}
	if err := edit(&a, present); err != nil {
		return err
	}
	value, err := json.Marshal(a)
	if err != nil {
		return err
	} else if string(value) == "{}" {
		value = nil
	}
	if err := l.store.Amend(ctx, store.Amendment{Name: key, Value: value}); err != nil {
		return err
	}
	defer l.announce()
	return l.load(ctx)
}

func (l *Lineup) announce() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}
