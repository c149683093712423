// Package teach learns verbs from example clips.
package teach

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"situ/events/cues"
	"situ/events/ssr"
	"situ/events/track"
	"situ/events/verbs"
	"situ/internal/train/clips"
)

// minSources is the fewest source videos of a verb: one to learn from, one to choose settings on and one to test on.
const minSources = 3

// Examples gathers what was seen in labelled clips.
type Examples struct {
	form  clips.Form
	items []item
	// columns gives each trait's place in a window's.
	columns map[string]int
	// sources joins the groups that share a file.
	sources map[string]string
	frames  frames
}

// item is what has one label: a clip, or one event of VidSitu's.
type item struct {
	order        int
	label, group string
	windows      []window
}

type window struct {
	picture []float32
	// traits holds NaN for those that are absent, and may end early.
	traits []float32
	kind   track.Kind
	paired bool
}

// NewExamples refuses a set that could not teach anything, before its clips are watched.
func NewExamples(set clips.Set) (*Examples, error) {
	if set.Form == clips.Timed {
		return nil, errors.New("timed rows serve only situ eval verbs; to train, cut a clip for each example")
	}
	e := newExamples(set.Form)
	return e, e.expect(set)
}

func newExamples(form clips.Form) *Examples {
	return &Examples{form: form, columns: map[string]int{}, sources: map[string]string{}, frames: frames{}}
}

// expect checks what there would be if every clip of a set could be read.
func (e *Examples) expect(set clips.Set) error {
	expected := slices.Clone(e.items)
	for _, c := range set.Clips {
		for _, label := range e.labels(c) {
			expected = append(expected, item{label: label, group: cmp.Or(c.Group, c.Path)})
		}
	}
	return e.check(expected)
}

func (e *Examples) labels(c clips.Clip) (labels []string) {
	if e.form == clips.Whole {
		return []string{c.Label}
	}
	for _, annotated := range c.SSRs {
		labels = append(labels, annotated.Sense)
	}
	return labels
}

func (e *Examples) check(items []item) error {
	sources, all := map[string]map[string]bool{}, map[string]bool{}
	for _, it := range items {
		if sources[it.label] == nil {
			sources[it.label] = map[string]bool{}
		}
		sources[it.label][it.group], all[it.group] = true, true
	}
	labels := slices.Sorted(maps.Keys(sources))
	switch {
	case len(labels) == 0:
		return errors.New("no clip could be read")
	case len(labels) == 1:
		return fmt.Errorf("all the examples are of %q; add another verb, or examples of other things under %q", labels[0], clips.None)
	case len(labels) > verbs.MaxVerbs:
		return fmt.Errorf("there are %d verbs, and a file may have at most %d", len(labels), verbs.MaxVerbs)
	case e.form == clips.VidSitu && len(all) < minSources:
		return fmt.Errorf("training needs clips from at least %d videos, not %d", minSources, len(all))
	}
	for _, label := range labels {
		if _, err := verbs.ParseName(label); err != nil {
			return fmt.Errorf("%q: %w", label, err)
		}
		if e.form == clips.VidSitu && !verbs.IsSense(label) {
			return fmt.Errorf("%q is not a PropBank sense, such as fall.01", label)
		}
		if e.form == clips.Whole && len(sources[label]) < minSources {
			return fmt.Errorf("%q has too few clips: it needs %d or more, readable and from different videos, and has %d", label, minSources, len(sources[label]))
		}
	}
	return nil
}

// Add keeps a clip's examples, unless it is broken. Of a whole clip it keeps the events with an actor, if there are any.
func (e *Examples) Add(seen clips.Seen) {
	if seen.Err != nil {
		return
	}
	group := "file " + seen.Content
	if seen.Group != "" {
		if a, b := e.source(group), e.source("group "+seen.Group); a != b {
			e.sources[max(a, b)] = min(a, b)
		}
	}
	acted := slices.ContainsFunc(seen.Events, func(event clips.Event) bool { return event.Kind != "" })
	for number, label := range e.labels(seen.Clip) {
		it := item{order: seen.Index*len(seen.SSRs) + number, label: label, group: group}
		for _, event := range seen.Events {
			if e.form == clips.VidSitu && event.Number() == number || e.form == clips.Whole && (event.Kind != "" || !acted) {
				it.windows = append(it.windows, e.window(event.Example()))
			}
		}
		if len(it.windows) > 0 {
			e.items = append(e.items, it)
		}
	}
	if e.form == clips.VidSitu {
		e.frames.add(seen.SSRs[:])
	}
}

func (e *Examples) source(group string) string {
	for e.sources[group] != "" {
		group = e.sources[group]
	}
	return group
}

func (e *Examples) window(example ssr.Example) window {
	return window{example.Picture, e.pack(example.Traits), example.Kind, example.Paired}
}

func (e *Examples) pack(traits cues.Values) []float32 {
	for name := range traits {
		if _, ok := e.columns[name]; !ok {
			e.columns[name] = len(e.columns)
		}
	}
	packed := slices.Repeat([]float32{float32(math.NaN())}, len(e.columns))
	for name, value := range traits {
		packed[e.columns[name]] = float32(value)
	}
	return packed
}

func (w window) trait(column int) (float64, bool) {
	if column >= len(w.traits) {
		return 0, false
	}
	value := float64(w.traits[column])
	return value, !math.IsNaN(value) && !math.IsInf(value, 0)
}

// Unacted counts the examples in which no person, animal or vehicle was seen to move.
func (e *Examples) Unacted() (count int) {
	for _, it := range e.items {
		if it.windows[0].kind == "" {
			count++
		}
	}
	return count
}

// nameOf returns the verb of a label, and its sense if it is one.
func nameOf(label string) (name, sense string) {
	if sense = strings.ReplaceAll(label, " ", "_"); !verbs.IsSense(sense) {
		return label, ""
	}
	lemma, _, _ := strings.Cut(label, ".")
	return clips.Normal(lemma), sense
}
