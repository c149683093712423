package daemon

import (
	"bytes"
	"image"
	"image/jpeg"

	"go.uber.org/zap"

	"situ/decode"
	"situ/events"
	"situ/features"
	"situ/features/motion"
	"situ/features/picture"
	"situ/sinks/store"
)

const (
	// pictureSide is a stored picture's longer side, in pixels.
	pictureSide, pictureQuality = 480, 60
	// An event shares the last picture unless so much of that has changed.
	activeChange, idleChange = 0.001, 0.01
	// In seconds: how long a picture is shared at most, since a change of light counts as none; and by an idle camera at least, whose trees may sway.
	pictureLife, idleLife = 60, 10
)

// album chooses the pictures that are stored with one run's events.
type album struct {
	off bool
	// last stands for the picture of the event before. It is nil if that has none.
	last  *motion.Thumbnail
	taken float64
	state events.State
}

// sight returns what is to be kept of how an event looked. A picture that cannot be made is no reason to lose the event.
func (r *run) sight(e event, record events.Record) (s store.Sight) {
	a := &r.album
	if record.State == events.Active {
		s.Evidence = e.account.Lead.Example().Pack()
	}
	if e.analysis == nil || a.off {
		a.last = nil
		return s
	}
	// Boxes are the last that were seen, so the last frame suits them.
	last := len(e.analysis.Frames) - 1
	if s.Same = a.shows(e.analysis.Frames[last], record, r.kind == store.Camera); s.Same {
		return s
	}
	a.last, a.taken, a.state = e.analysis.Frames[last].Thumbnail, record.End, record.State
	var err error
	if s.Picture, err = photograph(e.analysis.decoded.Thin(features.Step).Frames[last]); err != nil {
		a.last = nil
		r.Log.Warn("an event is stored without its picture", zap.String("source", record.Source), zap.Error(err))
	}
	return s
}

// shows reports whether the last picture will do for another event.
func (a *album) shows(f features.Frame, record events.Record, camera bool) bool {
	age, change := record.End-a.taken, activeChange
	switch {
	case a.last == nil || age >= pictureLife || record.State != a.state:
		return false
	case record.State == events.Idle && camera && age < idleLife:
		return true
	case record.State == events.Idle:
		change = idleChange
	}
	return motion.Diff(a.last, f.Thumbnail, picture.Point{}).In(f.Bounds) <= change
}

func photograph(f *decode.Frame) ([]byte, error) {
	longer := max(f.Width, f.Height, pictureSide)
	rgba := image.NewRGBA(image.Rect(0, 0, max(1, f.Width*pictureSide/longer), max(1, f.Height*pictureSide/longer)))
	if err := f.Fill(rgba); err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, rgba, &jpeg.Options{Quality: pictureQuality}); err != nil {
		return nil, err
	}
	return encoded.Bytes(), nil
}
