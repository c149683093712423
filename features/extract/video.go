package extract

import (
	"context"
	"errors"
	"io"
	"slices"

	"situ/decode"
)

// Sink receives a video's vectors, each model's in order.
type Sink interface {
	// Add takes the model's place in the Set. Its error ends the pass.
	Add(model int, v Vector) error
	// Progress takes the share of the video that is done.
	Progress(done float64)
}

// BrokenError is a video's failure after all the vectors before it have been delivered.
type BrokenError struct{ error }

// Unwrap returns the cause.
func (e BrokenError) Unwrap() error { return e.error }

// Video takes all the models over a whole video, which it decodes once. Clips run on across events. It sets o's Step and Sketch.
func (s Set) Video(ctx context.Context, uri string, o decode.Options, sink Sink) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := &pass{set: s, ctx: ctx, stop: stop, queue: make(chan *pending, 2*cap(s[0].slots))}
	for _, m := range s {
		p.reels = append(p.reels, newReel(m.spec, 0))
	}
	p.events = slices.DeleteFunc(slices.Clone(s), func(m *Model) bool { return !m.spec.byEvent() })
	o.Step, o.Sketch = s.step(), decode.Sketch{Draw: p.draw}
	if slices.ContainsFunc(s, (*Model).sparse) {
		o.Sketch.Whole = wholeStep
	}
	var err error
	if p.source, err = decode.Open(ctx, uri, o); err != nil {
		return err
	}
	defer p.source.Close()

	var ending error
	go func() {
		defer close(p.queue)
		ending = p.read()
	}()
	for next := range p.queue {
		<-next.ready
		if ctx.Err() == nil {
			p.check(next.deliver(sink))
		}
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !errors.Is(ending, io.EOF):
		return BrokenError{ending}
	}
	return nil
}

// pass is the decoding side of Video.
type pass struct {
	set, events Set
	source      *decode.Source
	// reels has one for each model, which those that go by events leave empty.
	reels []*reel
	queue chan *pending
	ctx   context.Context
	stop  context.CancelCauseFunc
}

// pending is a clip that is on its way through a network.
type pending struct {
	model    int
	progress float64
	ready    chan struct{}
	vectors  []Vector
	err      error
}

func (p *pending) deliver(sink Sink) error {
	for _, v := range p.vectors {
		if err := sink.Add(p.model, v); err != nil {
			return err
		}
	}
	sink.Progress(p.progress)
	return p.err
}

// check ends the pass if there is an error.
func (p *pass) check(err error) {
	if err != nil {
		p.stop(err)
	}
}

// read returns what ended the source.
func (p *pass) read() error {
	for {
		w, err := p.source.Next()
		if err != nil {
			for i, r := range p.reels {
				r.finish()
				p.submit(i, r.take()...)
			}
			return err
		}
		for i, m := range p.set {
			if m.spec.byEvent() && !w.Gap {
				c, err := m.spec.eventClip(w)
				p.check(err)
				p.submit(i, c)
			}
		}
		w.Release()
	}
}

func (p *pass) draw(f decode.Shown) error {
	for i, m := range p.set {
		if !m.spec.byEvent() {
			p.check(p.reels[i].add(Span{f.Time, f.Until}, func() ([]byte, error) { return m.spec.draw(f.Frame) }))
			p.submit(i, p.reels[i].take()...)
		}
	}
	return p.events.sketch(f)
}

// submit waits for a slot, so that decoding stays only a little ahead.
func (p *pass) submit(model int, clips ...clip) {
	m := p.set[model]
	for _, c := range clips {
		if p.ctx.Err() != nil {
			return
		}
		m.slots <- struct{}{}
		next := &pending{model: model, progress: p.source.Progress(), ready: make(chan struct{})}
		go func() {
			defer close(next.ready)
			next.vectors, next.err = m.run(c)
			<-m.slots
		}()
		p.queue <- next
	}
}
