package ssr

import (
	"cmp"
	"slices"

	"situ/events"
	"situ/events/cues"
	"situ/events/track"
	"situ/features"
	"situ/internal/nn"
)

// maxActors bounds the SSRs of one event.
const maxActors = 32

// Account is what happened in one window.
type Account struct {
	Text     string
	SSRs     []events.SSR
	Entities []events.Entity
	// Paths holds each entity's samples in the window, by its id.
	Paths map[string][]track.Sample
	// Lead is the evidence about the most prominent actor. It is nil for a gap.
	Lead *Evidence
}

// Narrator describes the windows of one run, in order. It is not safe for concurrent use.
type Narrator struct {
	lexicon *Lexicon
	zones   []Zone
	tracker track.Tracker
	shot    track.Shot
	setting setting
	// portrait is the last embedding of the main actors.
	portrait Portrait
	// stories holds what has been said of each live track.
	stories map[*track.Track]*story
}

// story is what has been said of one entity.
type story struct {
	text string
	// did holds when it last did each verb.
	did map[string]float64
}

// NewNarrator returns a narrator for a new run.
func NewNarrator(l *Lexicon, zones []Zone) *Narrator {
	return &Narrator{lexicon: l, zones: zones, stories: map[*track.Track]*story{}}
}

// Describe gives the account of the run's next window.
func (n *Narrator) Describe(w *features.Window) (Account, error) {
	if w.Gap() {
		return n.Gap(), nil
	}
	if err := n.tracker.Advance(w, &n.shot); err != nil {
		return Account{}, err
	}
	n.remember()
	whole := nn.Direction(w.Vectors...)
	n.setting.update(n.lexicon, n.shot.Began, whole)
	span := cues.Span{Start: w.Start, End: w.End, Shot: n.shot, Indoors: n.setting.indoors(n.lexicon)}

	actors := cast(span)
	lead, err := n.watch(w, actors, whole)
	if err != nil {
		return Account{}, err
	}
	deeds := n.decide(actors, span)
	account := n.tell(deeds, span)
	account.Lead = lead
	return account, nil
}

// Gap gives the account of a span without video, which ends every track.
func (n *Narrator) Gap() Account {
	n.tracker.Reset()
	return Account{Text: "no video", SSRs: []events.SSR{}, Entities: []events.Entity{}}
}

// remember gives each new track a story, and forgets those that have ended.
func (n *Narrator) remember() {
	stories := make(map[*track.Track]*story, len(n.shot.Tracks))
	for _, t := range n.shot.Tracks {
		stories[t] = cmp.Or(n.stories[t], &story{did: map[string]float64{}})
	}
	n.stories = stories
}

// decide returns what each actor did, the most salient first.
func (n *Narrator) decide(actors []*actor, span cues.Span) (deeds []deed) {
	for _, a := range actors {
		if d, ok := a.choose(n.lexicon, n.stories[a.Track], span); ok {
			deeds = append(deeds, d)
		}
	}
	carried := map[*track.Track]bool{}
	for _, d := range deeds {
		carried[d.partner] = carried[d.partner] || d.verb.Partner.Passive
	}
	deeds = slices.DeleteFunc(deeds, func(d deed) bool { return carried[d.actor.Track] })
	for _, d := range deeds {
		n.stories[d.actor.Track].did[d.verb.Name] = span.End
	}
	slices.SortStableFunc(deeds, func(a, b deed) int { return cmp.Compare(b.salience(), a.salience()) })
	return deeds
}
