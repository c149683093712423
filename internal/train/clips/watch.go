package clips

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/events"
	"situ/events/ssr"
	"situ/features"
)

// EventSeconds is the length of an event.
const EventSeconds = float64(decode.WindowLength / time.Second)

// Event is what the main job made of one window.
type Event struct {
	Start float64
	SSRs  []events.SSR
	*ssr.Evidence
}

// Seen is a clip that has been watched.
type Seen struct {
	Clip
	// Index is its place in its set.
	Index int
	// Content is the same for identical files.
	Content string
	// Events leaves out gaps. If Err is set, it ends where the clip broke.
	Events []Event
	Err    error
}

// Watcher runs the main job's models over clips.
type Watcher struct {
	Models  *features.Models
	Lexicon *ssr.Lexicon
	Cards   decode.Cards
}

// Watch passes each clip to visit, one at a time, in no fixed order.
func (w Watcher) Watch(ctx context.Context, clips []Clip, visit func(Seen)) error {
	var group errgroup.Group
	var turn sync.Mutex
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, clip := range clips {
		group.Go(func() error {
			seen := Seen{Clip: clip, Index: i}
			if err := w.watch(ctx, &seen); err != nil {
				seen.Err = fmt.Errorf("%s: %w", clip.Path, err)
			}
			if ctx.Err() != nil {
				return errors.New("stopped before the last clip")
			}
			turn.Lock()
			defer turn.Unlock()
			visit(seen)
			return nil
		})
	}
	return group.Wait()
}

func (w Watcher) watch(ctx context.Context, seen *Seen) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// An absolute path is never taken for a URL, or for standard input.
	path, err := filepath.Abs(seen.Path)
	if err != nil {
		return err
	}
	source, err := decode.Open(ctx, path, w.Models.Decoding(decode.Options{Cards: w.Cards, Threads: 1}))
	if err != nil {
		return err
	}
	defer source.Close()
	if source.Info().Live {
		return errors.New("is a pipe or a device, not a clip")
	}
	seen.Content = source.Info().Run
	narrator := ssr.NewNarrator(w.Lexicon, nil)
	for window, err := range w.Models.Stream(source) {
		var account ssr.Account
		if err == nil {
			account, err = narrator.Describe(window)
		}
		if err != nil {
			cancel()
			return err
		}
		if !window.Gap() {
			seen.Events = append(seen.Events, Event{window.Start, account.SSRs, account.Lead})
		}
	}
	return nil
}

// Number is the event's place in its clip.
func (e Event) Number() int { return int(e.Start/EventSeconds + 0.5) }
