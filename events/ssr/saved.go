package ssr

import (
	"maps"

	"situ/events/track"
)

// Saved is a Narrator between two windows, in a form that can be encoded. It is valid until the next Describe.
type Saved struct {
	Tracker track.Saved
	// Stories follows the order of the tracks.
	Stories  []SavedStory
	Began    float64
	Portrait Portrait

	SceneBegan   float64
	SceneShares  []float64
	SceneWindows int
	// Scene is its position in the vocabulary, from 1, or 0 while it is unclear.
	Scene int
}

// SavedStory is what has been said of one entity.
type SavedStory struct {
	Text string
	Did  map[string]float64
}

// Save returns all that Restore needs.
func (n *Narrator) Save() Saved {
	s := Saved{
		Tracker: n.tracker.Save(), Began: n.shot.Began, Portrait: n.portrait,
		SceneBegan: n.setting.began, SceneShares: n.setting.shares, SceneWindows: n.setting.windows,
	}
	if n.setting.scene != nil {
		s.Scene = n.setting.index + 1
	}
	for _, t := range n.tracker.Tracks() {
		s.Stories = append(s.Stories, SavedStory{n.stories[t].text, n.stories[t].did})
	}
	return s
}

// Restore makes a new narrator go on as the one that was saved would have. Both must have the same lexicon and zones.
func (n *Narrator) Restore(s Saved) {
	n.tracker, n.shot.Began, n.portrait = s.Tracker.Restore(), s.Began, s.Portrait
	n.setting = setting{began: s.SceneBegan, shares: s.SceneShares, windows: s.SceneWindows}
	if s.Scene > 0 {
		n.setting.scene, n.setting.index = &n.lexicon.Scenes[s.Scene-1], s.Scene-1
	}
	for i, t := range n.tracker.Tracks() {
		n.stories[t] = &story{text: s.Stories[i].Text, did: map[string]float64{}}
		maps.Copy(n.stories[t].did, s.Stories[i].Did)
	}
}
