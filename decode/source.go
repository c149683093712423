// Package decode opens video, cuts it into windows by presentation time, and converts the sampled frames to RGB.
package decode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"
)

// Options says how a source is read.
type Options struct {
	// Step spaces the sample grid. 0 keeps every frame.
	Step time.Duration
	// Threads is the number of decoder threads. 0 suits the machine.
	Threads int
	// Timeout is how long a URL or device may give no picture. 0 means 20 s, and 8 s for a camera once it has begun.
	Timeout time.Duration
	// Username and Password replace those of a URL.
	Username, Password string
	// Transport is tcp or udp, for RTSP. The default is tcp.
	Transport string
	// Private keeps a URL's whole path out of the log.
	Private bool
	// Insecure accepts any TLS certificate.
	Insecure bool
	// Cards, if set, decodes what it can, and keeps those frames.
	Cards Cards
	// Sketch, if set, sees each frame as it is decoded.
	Sketch Sketch
	// Alike, if set, says whether two frames show the same. The small packets between two that do are
	// not decoded, and the first is repeated in their place. That is never done on a card, or with a Sketch.
	Alike func(a, b *Frame) bool
}

// Info describes an open source.
type Info struct {
	// Duration is 0 where it is unknown or not to be believed.
	Duration time.Duration
	// Live marks a camera, pipe or device: an input with no known end.
	Live bool
	// Segmented marks a live playlist, whose windows come several at a time, and can wait on the server.
	Segmented bool
	// Run is 12 hex digits: a hash for a file, and new for each live connection.
	Run string
	// Created is the container's creation time, or zero.
	Created time.Time
}

// Source is one pass over one video. Its methods are for one goroutine; cancel Open's context to stop it from another.
type Source struct {
	in      *input
	decoder *decoder
	cutter  cutter
	sketch  sketcher
	err     error // What Next returns once the windows run out.
	// from is the start of the first window that is wanted.
	from time.Duration
}

// Open opens a file, a URL, a camera device, or standard input for "-". Cancelling ctx interrupts Open and Next.
// The errors of both are single lines that leave naming the source to the caller.
func Open(ctx context.Context, uri string, o Options) (*Source, error) {
	in, err := openInput(ctx, uri, o)
	if err != nil {
		return nil, err
	}
	name := Redact(uri)
	if o.Private {
		name = Origin(uri)
	}
	d, err := newDecoder(in, o, name)
	if err != nil {
		in.close()
		return nil, err
	}
	return &Source{in: in, decoder: d, cutter: cutter{grid: grid(o.Step), live: in.info.Live}, sketch: sketcher{Sketch: o.Sketch}}, nil
}

// Info describes the source.
func (s *Source) Info() Info { return s.in.info }

// Next returns the next window, which the caller releases, or io.EOF after the last.
// A broken source gives every window before the break, and then the cause.
func (s *Source) Next() (*Window, error) {
	defer s.in.watchdog.rest()
	for called := time.Now(); ; {
		if err := s.in.watchdog.parent.Err(); err != nil {
			return nil, err
		}
		if w := s.cutter.pop(); w != nil {
			if w.Start < s.from {
				w.Release()
				continue
			}
			w.After, w.Epoch = s.decoder.entries.bookmark(w, &s.decoder.clock), s.decoder.epoch
			w.Arrived, w.Waited, s.in.waited = time.Now(), s.in.waited, 0
			w.Took = w.Arrived.Sub(called)
			if err := s.decoder.card.settle(w.Frames...); err != nil {
				w.Release()
				return nil, err
			}
			return w, nil
		}
		if s.err != nil {
			return nil, s.err
		}
		s.in.watchdog.restart()
		if s.err = s.decoder.advance(s.sketch.then(s.cutter.add)); s.err != nil {
			s.err = cmp.Or(s.decoder.card.settle(), s.err) // A lost card is no fault of the video's.
			s.cutter.finish(s.decoder.clock.end())
		}
		s.in.watchdog.timeout.Store(int64(s.in.stall))
		s.sketch.catchUp(s.decoder, s.err != nil)
	}
}

// Progress tells how much has been read, from 0 to 1. A live source stays at 0 until it ends.
func (s *Source) Progress() float64 {
	switch {
	case errors.Is(s.err, io.EOF):
		return 1
	case s.in.info.Duration > 0:
		return min(1, float64(s.decoder.clock.now())/float64(s.in.info.Duration))
	case s.in.size > 0:
		return min(1, float64(s.in.position)/float64(s.in.size))
	}
	return 0
}

// Close frees the source. The windows that Next has returned stay valid.
func (s *Source) Close() {
	if errors.Is(s.err, errClosed) {
		return
	}
	s.err = errClosed
	s.sketch.discard()
	s.cutter.discard()
	s.decoder.close()
	s.in.close()
}

// Pixels is the area of the picture that the header declares, or 0.
func (s *Source) Pixels() int {
	p := s.in.stream.CodecParameters()
	return p.Width() * p.Height()
}
