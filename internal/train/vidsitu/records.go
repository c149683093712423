package vidsitu

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"situ/events"
	"situ/events/relations"
	"situ/internal/train/jsonfile"
)

// Told is SSRs from a file: either annotations, or situ's records.
type Told struct {
	Clips []Clip
	// Runs holds each run's records in order, once each.
	Runs [][]events.Record
}

// ReadTold reads a file of either kind.
func ReadTold(name string) (Told, error) {
	return jsonfile.Read(name, func(values []json.RawMessage) (t Told, err error) {
		if first := jsonfile.Open(values[0]); first.Has("ssrs") || first.Has("state") {
			t.Runs, err = parseRuns(values, filepath.Base(name))
		} else if slices.ContainsFunc([]string{"Ev1", "Ev2", "Ev3"}, first.Has) {
			t.Clips, err = Parse(values)
		} else {
			err = errors.New("it holds neither records, which have ssrs, nor VidSitu's annotations, which have Ev1 to Ev5")
		}
		return t, err
	})
}

// Windows gives each clip's first telling. A run is the clip that its source's file is named for.
func (t Told) Windows() map[string]*relations.Window {
	windows := map[string]*relations.Window{}
	for _, i := range First(t.Clips) {
		windows[t.Clips[i].ID] = &t.Clips[i].Window
	}
	for _, run := range t.Runs {
		w, file := &relations.Window{}, filepath.Base(run[0].Source)
		for _, r := range run {
			if r.Index < len(w.SSRs) && len(r.SSRs) > 0 {
				w.SSRs[r.Index] = r.SSRs[0]
			}
		}
		id := strings.TrimSuffix(file, filepath.Ext(file))
		windows[id] = cmp.Or(windows[id], w)
	}
	return windows
}

// Records gives a clip's events as records, with the rows of relations.Others as their relations.
func (c Clip) Records(rows []relations.Row) []events.Record {
	records, run := make([]events.Record, len(c.SSRs)), fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, c.SSRs)))
	for i, s := range c.SSRs {
		records[i] = events.Record{Source: c.ID, Run: run, Index: i, SSRs: []events.SSR{s}}
		complete(&records[i])
	}
	for i, other := range relations.Others {
		from, to := relations.Pair{Other: other}.Ends()
		link := rows[i].Link(records[from].ID, records[to].ID)
		records[from].Relations, records[to].Relations = append(records[from].Relations, link), append(records[to].Relations, link)
	}
	return records
}

// complete gives a record from elsewhere the fields that it may have left out.
func complete(r *events.Record) {
	r.Schema, r.Run = events.RecordSchema, cmp.Or(r.Run, "0")
	r.ID, r.State = cmp.Or(r.ID, events.ID(r.Source, r.Run, r.Index)), cmp.Or(r.State, events.Idle)
	if r.End == 0 && r.Start == 0 {
		r.Start, r.End = float64(EventSeconds*r.Index), float64(EventSeconds*(r.Index+1))
	}
	if r.State != events.Gap {
		r.Quality = cmp.Or(r.Quality, events.Full)
	}
	for i, s := range r.SSRs {
		r.SSRs[i].Verb, r.SSRs[i].Sense = cmp.Or(s.Verb, Event(s.Sense).Verb), cmp.Or(s.Sense, strings.ReplaceAll(strings.ToLower(s.Verb), " ", "_")+".01")
		r.State, r.Text = events.Active, cmp.Or(r.Text, Sentence(r.SSRs[i]))
	}
}

// The most that one record may hold. Choosing among SSRs costs the square of both.
const maxSSRs, maxRoles = 200, 32

const unnumbered = math.MaxInt

// parseRuns keeps the last of the records that share a source, a run and an index, as a consumer of situ.events would.
func parseRuns(values []json.RawMessage, source string) (runs [][]events.Record, err error) {
	var order [][2]string
	indexed, next := map[[2]string]map[int]events.Record{}, map[[2]string]int{}
	for i, raw := range values {
		r := events.Record{Index: unnumbered}
		if err := json.Unmarshal(raw, &r); err != nil {
			if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				err = fmt.Errorf("it has an unexpected %s at %q", mismatch.Value, mismatch.Field)
			}
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
		if err := check(&r); err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, err)
		}
		r.Source = cmp.Or(r.Source, source)
		key := [2]string{r.Source, r.Run}
		if indexed[key] == nil {
			order, indexed[key] = append(order, key), map[int]events.Record{}
		}
		if r.Index == unnumbered {
			r.Index = next[key]
		}
		next[key] = max(next[key], r.Index+1)
		complete(&r)
		indexed[key][r.Index] = r
	}
	for _, key := range order {
		runs = append(runs, slices.SortedFunc(maps.Values(indexed[key]), func(a, b events.Record) int { return cmp.Compare(a.Index, b.Index) }))
	}
	return runs, nil
}

// check also tidies the roles. In an SSR where none has an entity, equal texts are one entity, as in annotations.
func check(r *events.Record) error {
	switch r.State = events.State(jsonfile.Fold(string(r.State))); {
	case r.Schema != "" && r.Schema != events.RecordSchema:
		return fmt.Errorf("its schema is %q, not %s", r.Schema, events.RecordSchema)
	case r.SSRs == nil && r.State == "":
		return errors.New("it has no ssrs")
	case !slices.Contains([]events.State{"", events.Active, events.Idle, events.Gap}, r.State):
		return fmt.Errorf("its state is %q, not active, idle or gap", r.State)
	case r.State != "" && (r.State == events.Active) != (len(r.SSRs) > 0):
		return fmt.Errorf("it is %s, and has %d ssrs", r.State, len(r.SSRs))
	case (r.State == events.Gap) != (r.Reason != ""):
		return errors.New("a gap, and nothing else, has a reason")
	case r.Index < 0 || r.Start < 0 || r.End < 0:
		return errors.New("its index, start or end is below 0")
	case slices.ContainsFunc(r.SSRs, func(s events.SSR) bool { return s.Score < 0 || s.Score > 1 }):
		return errors.New("the score of one of its ssrs is not from 0 to 1")
	case len(r.SSRs) > maxSSRs:
		return fmt.Errorf("it has over %d ssrs", maxSSRs)
	}
	for i := range r.SSRs {
		s := &r.SSRs[i]
		if s.Verb, s.Sense = jsonfile.Tidy(s.Verb), strings.ToLower(jsonfile.Tidy(s.Sense)); s.Verb+Event(s.Sense).Verb == "" {
			return fmt.Errorf("its SSR %d has no verb or sense", i+1)
		}
		if len(s.Roles) > maxRoles {
			return fmt.Errorf("its SSR %d has over %d roles", i+1, maxRoles)
		}
		tracked := slices.ContainsFunc(s.Roles, func(r events.Role) bool { return r.Entity != "" })
		for j, given := range s.Roles {
			role, _ := roleOf(jsonfile.Tidy(given.Role))
			if s.Roles[j].Role = cmp.Or(role, given.Role); s.Roles[j].Role == "" {
				return fmt.Errorf("a role of its SSR %d has no name in the field role", i+1)
			}
			if !tracked && strings.HasPrefix(role, "Arg") {
				s.Roles[j].Entity = relations.Bare(given.Text)
			}
		}
	}
	return nil
}
