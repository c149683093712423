// Package corrections keeps the verbs that operators give stored events, as examples to teach from.
package corrections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"situ/events"
	"situ/events/ssr"
	"situ/events/verbs"
	"situ/features"
	"situ/features/xclip"
	"situ/internal/train/clips"
	"situ/sinks/store"
)

// occasion is the stretch of a camera's time that counts as one video, whose examples are too alike to test each other.
const occasion = 10 * time.Minute

// ErrRefused marks an error as the fault of the correction.
var ErrRefused = errors.New("this cannot be saved as an example")

// Example is one corrected event. It is stored as JSON.
type Example struct {
	Verb string `json:"-"`
	// Video is a file's run, or names an occasion.
	Video string `json:"video"`
	// Model embedded its picture.
	Model string `json:"model"`
	ssr.Example
}

// Save makes a stored event an example of a verb, and of no other.
func Save(ctx context.Context, db *store.Store, r events.Record, verb string) error {
	verb, err := verbs.ParseName(clips.Normal(verb))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	packed, err := db.Evidence(ctx, r.ID)
	if errors.Is(err, store.ErrAbsent) {
		return fmt.Errorf("%w: situ measured no actor in the event", ErrRefused)
	} else if err != nil {
		return err
	}
	e := Example{Video: r.Run, Model: r.Models["video"]}
	if e.Example, err = ssr.Unpack(packed); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if r.TimeSource == events.FromCamera || r.TimeSource == events.FromArrival {
		e.Video = fmt.Sprint(r.Source, " ", r.Time.Truncate(occasion).Unix())
	}
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return db.Correct(ctx, store.Correction{ID: r.ID, Verb: verb, Example: value})
}

// Load returns a store's examples, but for those of another video model, which it counts.
func Load(ctx context.Context, db *store.Store) (all []Example, outdated int, err error) {
	model := features.Names()["video"]
	for c, err := range db.Corrections(ctx) {
		if err != nil {
			return nil, 0, err
		}
		e := Example{Verb: c.Verb}
		if err := json.Unmarshal(c.Example, &e); err != nil || e.Model == model && len(e.Picture) != xclip.Dim {
			return nil, 0, fmt.Errorf("the correction of %s is damaged", c.ID)
		}
		if e.Model == model {
			all = append(all, e)
		} else {
			outdated++
		}
	}
	return all, outdated, nil
}
