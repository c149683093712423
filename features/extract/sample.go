package extract

import (
	"time"

	"situ/decode"
	"situ/features/picture"
)

// Span is the part of a video that a vector describes, from the run's first frame.
type Span struct{ Start, End time.Duration }

// pictures is an input of the network: squares of packed RGB, which overlapping clips share.
type pictures [][]byte

// Draw implements nn.Pictures.
func (p pictures) Draw(dst []byte) error {
	for _, square := range p {
		dst = dst[copy(dst, square):]
	}
	return nil
}

// clip is one item of a network, with the span of each vector that it is to give.
type clip struct {
	pictures
	spans []Span
}

// squares is what a frame keeps in place of its picture.
type squares map[*Network][]byte

// draw returns what the network sees of a frame.
func (n *Network) draw(f *decode.Frame) ([]byte, error) {
	if kept, _ := f.Sketched.(squares); kept[n] != nil {
		return kept[n], nil
	}
	return picture.Middle(f, n.short, n.side)
}

// eventClip divides a window evenly, and takes for each part the latest sampled frame that begins before its end.
func (s Spec) eventClip(dense *decode.Window) (c clip, err error) {
	w := dense.Thin(s.eventStep)
	edge := func(k int) time.Duration { return w.Start + (w.End-w.Start)*time.Duration(k)/time.Duration(s.frames) }
	var square []byte
	for k, i := 0, 0; k < s.frames; k++ {
		for i+1 < len(w.Frames) && w.Frames[i+1].Time < edge(k+1) {
			i, square = i+1, nil
		}
		if square == nil {
			if square, err = s.draw(w.Frames[i]); err != nil {
				return c, err
			}
		}
		c.pictures, c.spans = append(c.pictures, square), append(c.spans, Span{edge(k), edge(k + 1)})
	}
	if s.layer != frameLayer {
		c.spans = []Span{{w.Start, w.End}}
	}
	return c, nil
}

// windowClips cuts a window as if it were a whole video.
func (s Spec) windowClips(w *decode.Window) ([]clip, error) {
	if s.byEvent() {
		c, err := s.eventClip(w)
		return []clip{c}, err
	}
	r, frames := newReel(s, w.Start), w.Frames
	if s.rate == 0 && len(frames) > 1 && frames[0].Time < w.Start {
		frames = frames[1:] // It was counted in the window before.
	}
	for i, f := range frames {
		shown := Span{max(f.Time, w.Start), w.End}
		if i+1 < len(frames) {
			shown.End = frames[i+1].Time
		}
		if err := r.add(shown, func() ([]byte, error) { return s.draw(f) }); err != nil {
			return nil, err
		}
	}
	r.finish()
	return r.take(), nil
}
