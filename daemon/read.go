package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"situ/daemon/monitor"
	"situ/decode"
	"situ/events"
	"situ/features"
	"situ/sinks/store"
)

var (
	errLive   = errors.New("is a live stream, not a file; submit it with --live")
	errCamera = errors.New("is a camera")
)

// reading is one attempt at a file or a pipe. Unlike a camera, it waits for the models, and sheds nothing.
type reading struct {
	input
	// held is the places that have been taken for it, which read gives back.
	held int64
	// once marks a watched or submitted file. It is sure to be resumed, and neither read nor printed a second time.
	once bool
	// mark is what a watched file is known by, before it is opened. It starts with family, which outlasts any change.
	mark, family string
	// progress, if set, is told the end of each event that has been stored.
	progress func(seconds float64)
}

// read takes an input from where it has got to, to its last record.
func (r *running) read(ctx context.Context, in reading) error {
	meter, turn := r.Monitor.Source(in.series), turn{r, in.held}
	defer meter.Close()
	defer turn.leave()
	err := r.readOnce(ctx, in, &turn, meter)
	if errors.Is(err, decode.ErrBookmark) {
		err = r.readOnce(ctx, in, &turn, meter)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errCamera) {
		meter.Failed()
	}
	return err
}

func (r *running) readOnce(ctx context.Context, in reading, turn *turn, meter *monitor.Source) error {
	decoding, cancel := context.WithCancel(ctx)
	defer cancel()
	began := time.Now()
	source, err := turn.open(decoding, in.input)
	if err != nil {
		if errors.Is(err, context.Canceled) && in.kind == streamKind && !in.once {
			return nil
		}
		return err
	}
	defer source.Close()
	info, kind := source.Info(), store.File
	if in.once && in.mark == "" {
		kind = store.Job
	}
	if info.Live {
		if kind = store.Pipe; in.once {
			return errLive
		}
	}
	run, err := r.newRun(in.input, kind, info.Run, meter)
	if err != nil {
		return err
	}
	defer run.close()
	run.waited = time.Since(began)
	if in.once {
		switch finished, err := r.store.Finished(ctx, run.key(), in.family); {
		case err != nil:
			return r.fail(err)
		case finished:
			return run.conclude(ctx, in, nil)
		case run.claim == nil:
			return store.ErrClaimed
		}
	}
	if err := run.resume(ctx, source, !in.once); err != nil {
		return err
	}
	err = run.conclude(ctx, in, run.follow(decoding, cancel, in, source))
	// Some cameras have URLs like files'. What came with no length, and at the pace of life, will come again.
	if pace := run.waited.Seconds() / run.end.Seconds(); info.Live && decode.MayBeFile(in.URI) && ctx.Err() == nil &&
		run.end > decode.WindowLength && pace > 0.5 && pace < 2 {
		return errCamera
	}
	return err
}

// follow publishes each of a source's windows. cancel ends ctx, and so interrupts the source.
func (r *run) follow(ctx context.Context, cancel func(), in reading, source *decode.Source) error {
	// What has been taken from a pipe cannot be read again, so it is described even after a stop.
	progress, patience, turn := func(float64) {}, context.WithoutCancel(ctx), live
	if r.kind.Resumes() {
		progress, patience, turn = r.Observer.Begin(in.Name), ctx, archive
		defer progress(1)
	}
	analyse := func(decoded *decode.Window) (*analysis, error) {
		if err := r.gate.enter(patience, turn); err != nil {
			return nil, err
		}
		defer r.gate.leave()
		r.meter.Spent(monitor.Wait, time.Since(decoded.Arrived))
		return r.analyse(decoded, false)
	}
	var clock wallClock
	for a, err := range features.StreamBy(r.Models, watched{source, progress}, analyse) {
		if err == nil {
			s := span{start: a.Start, end: a.End}
			switch info := source.Info(); {
			case !in.StartTime.IsZero():
				s.time, s.from = in.StartTime.Add(duration(a.Start)), events.FromUser
			case info.Live:
				s.time, s.from = clock.date(a.decoded, false)
			case !info.Created.IsZero():
				s.time, s.from = info.Created.Add(duration(a.Start)), events.FromMetadata
			}
			err = r.step(ctx, a, s)
			if a.decoded.End%decode.WindowLength == 0 { // The last piece has waited for the stream to fail.
				r.end, r.waited = a.decoded.End, r.waited+a.decoded.Waited
			}
		}
		if err != nil {
			cancel()
			return err
		}
		if in.progress != nil {
			in.progress(a.End)
		}
	}
	return nil
}

func (r *run) step(ctx context.Context, a *analysis, s span) (err error) {
	e := event{span: s, analysis: a}
	if a.Gap() {
		e.analysis, e.reason = nil, events.Clock
	}
	if err := r.awaitRoom(ctx); err != nil {
		return err
	}
	if e.account, err = r.describe(a.Window); err != nil {
		return err
	}
	if err := r.add(ctx, e, func() ([]byte, error) { return r.save(a) }); err != nil || r.Accounts == nil {
		return err
	}
	return r.Accounts(e.account, a.End)
}

// conclude ends a run whose source gave its last word, and returns what is to be said of it.
func (r *run) conclude(ctx context.Context, in reading, last error) error {
	var change store.Change
	stopped := errors.Is(last, context.Canceled)
	over := last == nil || decode.Lasting(last)
	switch {
	case r.kind == store.Pipe && stopped:
		last = nil // It has no other end.
	case errors.Is(last, decode.ErrBookmark):
		r.linker.Flush()
		over = true
	case in.once && !over:
		return last // Its last events keep waiting, so that even their first copies have all their relations.
	case in.once && last == nil:
		change.Taken = &store.Taken{Mark: cmp.Or(in.mark, r.next.Run+" "+in.Name), Finished: true, Run: r.key()}
	}
	if err := r.finish(ctx, change, over || r.kind == store.Pipe); err != nil {
		return err
	}
	return last
}

// watched reports a file's progress as it is read.
type watched struct {
	*decode.Source
	progress func(float64)
}

func (w watched) Next() (*decode.Window, error) {
	w.progress(min(w.Progress(), 0.999))
	return w.Source.Next()
}
