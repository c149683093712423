package teach

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"situ/internal/train/clips"
	"situ/internal/train/corrections"
)

// NewCorrected is NewExamples for corrected events, and any whole clips. It leaves out each verb that
// has no clips and too few corrections, and says so.
func NewCorrected(set clips.Set, saved []corrections.Example) (e *Examples, notes []string, err error) {
	if set.Form != clips.Whole {
		return nil, nil, errors.New("corrections go only with clips that have one verb each")
	}
	videos := map[string]map[string]bool{}
	for _, example := range saved {
		if videos[example.Verb] == nil {
			videos[example.Verb] = map[string]bool{}
		}
		videos[example.Verb][example.Video] = true
	}
	for _, verb := range slices.Sorted(maps.Keys(videos)) {
		if count := len(videos[verb]); count < minSources && !slices.ContainsFunc(set.Clips, func(c clips.Clip) bool { return c.Label == verb }) {
			notes = append(notes, fmt.Sprintf("%q is left out: it needs corrections from %d videos or more, and has them from %d.", verb, minSources, count))
			delete(videos, verb)
		}
	}
	if len(videos)+len(set.Clips) == 0 {
		return nil, notes, errors.New("no verb has enough corrections; correct more events on the page")
	}
	e = newExamples(set.Form)
	for i, example := range saved {
		if videos[example.Verb] != nil {
			e.items = append(e.items, item{i - len(saved), example.Verb, "file " + example.Video, []window{e.window(example.Example)}})
		}
	}
	return e, notes, e.expect(set)
}
