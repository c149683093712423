package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"go.uber.org/zap"

	"situ/daemon/monitor"
	"situ/events"
	"situ/events/alerts"
	"situ/events/relations"
	"situ/events/ssr"
	"situ/features"
	"situ/sinks/store"
)

// run describes, numbers, links and publishes the events of one file, or of one connection. Close it.
type run struct {
	*running
	kind  store.Kind
	meter *monitor.Source
	// next holds what the run's records share, and the next one's index.
	next     events.Record
	analyser *features.Analyser
	narrator *ssr.Narrator
	linker   *relations.Linker
	album    album
	// matcher is a camera's from one run to the next.
	matcher *alerts.Matcher
	// claim is nil where another reader has the run, and so its position.
	claim io.Closer
	// follows is a run whose position goes when this one first has its own.
	follows store.Run
	// A file or pipe has been read to end, for which it has waited so long for input.
	end, waited time.Duration
}

func (r *running) newRun(in input, kind store.Kind, id string, meter *monitor.Source) (*run, error) {
	claim, err := r.store.Claim(store.Run{Source: in.Name, ID: id})
	if err != nil && !errors.Is(err, store.ErrClaimed) {
		return nil, r.fail(err)
	}
	return r.claimedRun(in, kind, id, meter, claim), nil
}

func (r *running) claimedRun(in input, kind store.Kind, id string, meter *monitor.Source, claim io.Closer) *run {
	models := features.Names()
	rev := sha256.Sum256(fmt.Append(nil, r.Engine, r.Models.Shortcuts, models, r.Lexicon.ID(), r.Relations.ID(), r.Extra.ID(), in.Zones, in.StartTime))
	return &run{
		running: r, kind: kind, meter: meter, claim: claim, matcher: &alerts.Matcher{},
		next: events.Record{
			Schema: events.RecordSchema, Rev: fmt.Sprintf("%.4x", rev), Source: in.Name, URI: in.location(), Run: id, Models: models,
		},
		analyser: r.Models.NewAnalyser(), narrator: ssr.NewNarrator(r.Lexicon, zones(in.Source)), linker: relations.NewLinker(r.Relations), album: album{off: in.NoPictures},
	}
}

func (r *run) key() store.Run { return store.Run{Source: r.next.Source, ID: r.next.Run} }

func (r *run) close() {
	if r != nil && r.claim != nil {
		_ = r.claim.Close()
	}
}

// describe gives the account of the run's next window.
func (r *run) describe(w *features.Window) (account ssr.Account, err error) {
	defer r.meter.Work(monitor.Events)()
	// A fault in the reasoning about one source must not end the others, or lose their records.
	defer func() {
		if fault := recover(); fault != nil {
			r.Log.Error("a fault in situ; please report it", zap.Any("fault", fault), zap.Stack("stack"))
			err = fmt.Errorf("situ failed on the event at %g s: %v", w.Start, fault)
		}
	}()
	return r.narrator.Describe(w)
}

// span is where an event lies in its run, and on the wall clock if from is set.
type span struct {
	start, end float64
	time       time.Time
	from       events.TimeSource
}

// event is what add takes. With no analysis, it is a gap for the reason.
type event struct {
	span
	account  ssr.Account
	analysis *analysis
	reason   events.Reason
}

// add publishes the run's next event. With it go its alerts, and the run's position unless save gives that no state.
func (r *run) add(ctx context.Context, e event, save func() ([]byte, error)) error {
	defer func(began time.Time) { r.meter.Spent(monitor.Store, time.Since(began)) }(time.Now())
	record := e.record(r.next)
	final, err := r.linker.Add(record)
	if err != nil {
		return err
	}
	r.next.Index++
	change := store.Change{Live: &record, Sight: r.sight(e, record), Features: e.vectors(record), Final: final, Close: r.follows}
	change.Alerts = r.alarms.match(r.matcher, record)
	state, err := save()
	if err != nil {
		return err
	}
	if r.claim != nil && state != nil {
		change.Position = &store.Position{Run: r.key(), Kind: r.kind, URI: record.URI, Rev: record.Rev, Next: r.next.Index, State: state}
	}
	announce := r.alarms.announcer(ctx, change.Alerts)
	if err := r.publish(ctx, change); err != nil {
		return err
	}
	announce()
	r.follows = store.Run{}
	r.meter.Record(record)
	return nil
}

// finish publishes the events that wait for neighbours, with the rest of a change. forget drops the run's position.
func (r *run) finish(ctx context.Context, change store.Change, forget bool) error {
	if change.Final = r.linker.Flush(); forget && r.claim != nil {
		change.Close = r.key()
	}
	return r.publish(ctx, change)
}
