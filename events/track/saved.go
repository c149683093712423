package track

import (
	"slices"

	"situ/features"
	"situ/features/colour"
	"situ/features/motion"
	"situ/features/picture"
)

// Saved is a Tracker between two windows, in a form that can be encoded. It is valid until the next Advance.
type Saved struct {
	Tracks              []SavedTrack
	Named               int
	Last, Key           *SavedFrame
	Scenery, KeyScenery picture.Point
	Moved               bool
	Searched            float64
	Background          *motion.SavedBackground
	// Thumbnails holds each one once. Frames and tracks name them by position, from 1.
	Thumbnails []motion.SavedThumbnail
}

// SavedFrame is what the tracker still needs of a frame that it has dealt with.
type SavedFrame struct {
	Time      float64
	Bounds    picture.Box
	Thumbnail int
}

// SavedTrack adds a track's private fields to its public ones.
type SavedTrack struct {
	Track                           Track
	ID, Class                       string
	Upper, Lower                    colour.Palette
	Votes                           map[string]float64
	Seen                            int
	Detected, Checked, StirredUntil float64
}

// Tracks returns those that are alive, in the order in which Save has them.
func (k *Tracker) Tracks() []*Track { return k.tracks }

// Save returns all that Restore needs.
func (k *Tracker) Save() Saved {
	s := Saved{
		Named: k.named, Scenery: k.scenery, KeyScenery: k.keyScenery, Moved: k.moved, Searched: k.searched, Background: k.background.Save(),
	}
	numbered := []*motion.Thumbnail{nil}
	number := func(t *motion.Thumbnail) int {
		if !slices.Contains(numbered, t) {
			numbered, s.Thumbnails = append(numbered, t), append(s.Thumbnails, t.Save())
		}
		return slices.Index(numbered, t)
	}
	if k.last != nil {
		s.Last = &SavedFrame{k.last.Time, k.last.Bounds, number(k.last.Thumbnail)}
		s.Key = &SavedFrame{k.key.Time, k.key.Bounds, number(k.key.Thumbnail)}
	}
	for _, t := range k.tracks {
		saved := SavedTrack{*t, t.id, t.class, t.upper, t.lower, t.votes, 0, t.detected, t.checked, t.stirredUntil}
		if t.Kind() != Thing { // Things are many, and are never compared with how they looked.
			saved.Seen = number(t.seen)
		}
		s.Tracks = append(s.Tracks, saved)
	}
	return s
}

// Restore undoes Save.
func (s Saved) Restore() Tracker {
	k := Tracker{
		named: s.Named, scenery: s.Scenery, keyScenery: s.KeyScenery, moved: s.Moved, searched: s.Searched, background: s.Background.Restore(),
	}
	numbered := []*motion.Thumbnail{nil}
	for _, t := range s.Thumbnails {
		numbered = append(numbered, t.Restore())
	}
	if s.Last != nil {
		k.last = &features.Frame{Time: s.Last.Time, Bounds: s.Last.Bounds, Thumbnail: numbered[s.Last.Thumbnail]}
		k.key = &features.Frame{Time: s.Key.Time, Bounds: s.Key.Bounds, Thumbnail: numbered[s.Key.Thumbnail]}
	}
	for _, saved := range s.Tracks {
		t := saved.Track
		t.id, t.class, t.upper, t.lower, t.votes, t.seen = saved.ID, saved.Class, saved.Upper, saved.Lower, saved.Votes, numbered[saved.Seen]
		t.detected, t.checked, t.stirredUntil = saved.Detected, saved.Checked, saved.StirredUntil
		k.tracks = append(k.tracks, &t)
	}
	return k
}
