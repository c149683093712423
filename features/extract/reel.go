package extract

import (
	"math"
	"sync"
	"time"
)

// lateness is how long after a tick a frame may come and still be the one on display. Matroska rounds times to it.
const lateness = time.Millisecond

// reel cuts a series of frames into clips, by a spec's rate and stride. docs/features.md gives the formulas.
type reel struct {
	spec Spec
	// One sample in every is a shot, and a clip begins after each hop shots.
	every, hop int
	// origin is the time of the rate's first tick, and tick the number of the next.
	origin time.Duration
	tick   float64

	samples int
	end     time.Duration
	// shots holds those of the clip that is being filled.
	shots []shot
	ready []clip
}

// shot is a frame that the network sees.
type shot struct {
	square []byte
	Span
}

func newReel(s Spec, origin time.Duration) *reel {
	if s.byFrame() {
		return &reel{spec: s, every: s.stride, hop: s.frames, origin: origin}
	}
	return &reel{spec: s, every: 1, hop: s.stride, origin: origin}
}

// add takes the frame that is on display for a span. It calls draw once, if any clip needs the frame.
func (r *reel) add(shown Span, draw func() ([]byte, error)) error {
	if r.samples > 0 && shown.Start > r.end { // What follows a hole is cut as a video of its own.
		r.finish()
		r.origin, r.tick, r.samples, r.shots = shown.Start, 0, 0, nil
	}
	r.end = shown.End
	rate := r.spec.rate
	if rate == 0 {
		return r.sample(shown, draw)
	}
	at := func(tick float64) time.Duration {
		return r.origin + time.Duration(math.Round(tick*float64(time.Second)/rate))
	}
	ticksBefore := func(t time.Duration) float64 { return math.Ceil((t - r.origin - lateness).Seconds() * rate) }
	for draw = sync.OnceValues(draw); r.samples == 0 || r.tick < ticksBefore(shown.End); r.tick++ {
		if err := r.sample(Span{at(r.tick), at(r.tick + 1)}, draw); err != nil {
			return err
		}
	}
	return nil
}

func (r *reel) sample(span Span, draw func() ([]byte, error)) error {
	index := r.samples
	r.samples++
	if index%r.every != 0 {
		r.shots[len(r.shots)-1].End = span.End
		return nil
	}
	if len(r.shots) == r.spec.frames {
		r.cut()
	}
	if index/r.every%r.hop >= r.spec.frames {
		return nil
	}
	square, err := draw()
	r.shots = append(r.shots, shot{square, span})
	return err
}

// finish cuts the last clip. Only a video that would have none, or frames that each give a vector, get one that is not full.
func (r *reel) finish() {
	if n := len(r.shots); n == r.spec.frames || n > 0 && (r.spec.byFrame() || r.samples < r.spec.frames) {
		r.shots[n-1].End = min(r.shots[n-1].End, r.end)
		r.cut()
	}
}

// cut makes a clip of the shots, and repeats the last to fill it.
func (r *reel) cut() {
	var c clip
	last := len(r.shots) - 1
	for i := range r.spec.frames {
		c.pictures = append(c.pictures, r.shots[min(i, last)].square)
	}
	if r.spec.byFrame() {
		for _, s := range r.shots {
			c.spans = append(c.spans, s.Span)
		}
	} else {
		c.spans = []Span{{r.shots[0].Start, r.shots[last].End}}
	}
	r.ready, r.shots = append(r.ready, c), r.shots[min(r.hop, last+1):]
}

// take returns the clips that have been cut since it was last called.
func (r *reel) take() (clips []clip) {
	clips, r.ready = r.ready, nil
	return clips
}
