// Package vidsitu reads the annotations of the VidSitu data set (Sadhu et al. 2021).
package vidsitu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"situ/events"
	"situ/events/relations"
	"situ/internal/train/jsonfile"
)

// Clip is one annotator's view of five events in a row.
type Clip struct {
	ID string
	relations.Window
	// Labels relates each event to the centre, from the earlier to the later. It is empty where none was given.
	Labels [5]events.Label
}

// Read reads a file such as vsann_train_lb.json.
func Read(name string) ([]Clip, error) { return jsonfile.Read(name, Parse) }

// Parse reads such a file's values.
func Parse(values []json.RawMessage) ([]Clip, error) {
	clips := make([]Clip, len(values))
	for i, raw := range values {
		annotation, c := jsonfile.Open(raw), &clips[i]
		if annotation.Err != nil {
			return nil, fmt.Errorf("annotation %d %w", i+1, annotation.Err)
		}
		var fault error
		for j := range c.SSRs {
			var raw json.RawMessage
			key := fmt.Sprint("Ev", j+1)
			if annotation.Get(key, "", &raw); raw == nil {
				fault = cmp.Or(fault, fmt.Errorf("%s is missing", key))
			} else if err := c.set(j, jsonfile.Open(raw)); err != nil {
				fault = cmp.Or(fault, fmt.Errorf("%s %w", key, err))
			}
		}
		if fault != nil {
			return nil, fmt.Errorf("annotation %d, clip %q: %w", i+1, c.ID, fault)
		}
		c.resolve()
	}
	return clips, nil
}

var labels = map[string]events.Label{
	"": "", "causes": events.Causes, "enables": events.Enables, "reactionto": events.ReactionTo, "norel": events.NoRel, "norelation": events.NoRel,
}

func (c *Clip) set(index int, e *jsonfile.Object) error {
	id, sense, given := e.Required("vid_seg_int"), strings.ToLower(e.Required("VerbID")), e.Optional("EvRel")
	if c.ID = cmp.Or(c.ID, id); id != c.ID {
		e.Fail("has the vid_seg_int of another clip, %q", id)
	}
	label, known := labels[jsonfile.Fold(given)]
	if !known || label == "" && given != "" {
		e.Fail("has the EvRel %q, not Causes, Enables, Reaction To or NoRel", given)
	}
	if index != relations.Centre {
		c.Labels[index] = label
	}
	if c.SSRs[index] = Event(sense); strings.TrimSpace(c.SSRs[index].Verb) == "" {
		e.Fail("has the VerbID %q, which names no verb", sense)
	}
	var args map[string]string
	var order map[string]any
	if !e.Has("Args") {
		e.Fail("has no Args")
	}
	e.Get("Args", "an object of texts", &args)
	e.Get("Arg_List", "an object of numbers", &order)
	places := map[string]float64{}
	for key, place := range order {
		places[jsonfile.Fold(key)], _ = strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(place)), 64)
	}
	for _, key := range slices.SortedFunc(maps.Keys(args), func(a, b string) int {
		x, y := jsonfile.Fold(a), jsonfile.Fold(b)
		return cmp.Or(cmp.Compare(places[x], places[y]), strings.Compare(x, y), strings.Compare(a, b))
	}) {
		role, name := roleOf(jsonfile.Tidy(key))
		if role == "" && !strings.HasPrefix(jsonfile.Fold(key), "arg") {
			e.Fail("has %q in Args, which is not a role such as Arg0, ArgM (manner) or Scene of the Event", key)
		}
		Fill(&c.SSRs[index], role, name, args[key])
	}
	return e.Err
}

// Event returns the SSR of a PropBank sense, with no roles yet.
func Event(sense string) events.SSR {
	lemma, _, _ := strings.Cut(sense, ".")
	return events.SSR{Verb: strings.ReplaceAll(lemma, "_", " "), Sense: sense, Score: 1}
}
