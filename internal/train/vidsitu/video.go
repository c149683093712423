package vidsitu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"situ/events"
	"situ/events/relations"
	"situ/internal/train/rows"
)

// EventSeconds is the length of each of a clip's events.
const EventSeconds = 2

// Features gives clips the video features in a folder.
type Features struct {
	Dir string
	// Video.Dim, if it is 0, is taken from the first file.
	relations.Video
	// Embed puts sentences in the features' space. It is needed only to choose frames or regions.
	Embed func(sentences ...string) ([][]float32, error)
}

// Fill pools each event's features.
func (f *Features) Fill(id string, w *relations.Window) error {
	// The last is the name in VidSitu's own download.
	names := []string{id + ".npz", id + ".npy", id + "_feats.npy"}
	at := slices.IndexFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(f.Dir, name))
		return err == nil && filepath.IsLocal(name)
	})
	if at < 0 {
		return fmt.Errorf("%s has no features for the clip %q: none of %s", f.Dir, id, strings.Join(names, ", "))
	}
	path := filepath.Join(f.Dir, names[at])
	frames, err := rows.Read(path, float64(EventSeconds*len(w.SSRs)))
	if err != nil {
		return err
	}
	dim := len(frames[0].Regions[0])
	if f.Dim == 0 {
		f.Dim = dim
	}
	if dim != f.Dim {
		return fmt.Errorf("%s: its features have %d values, not %d", path, dim, f.Dim)
	}
	queries := make([][]float32, len(w.SSRs))
	if f.Frames+f.Regions > 0 {
		var sentences []string
		for _, s := range w.SSRs {
			sentences = append(sentences, Sentence(s))
		}
		if queries, err = f.Embed(sentences...); err != nil {
			return err
		}
		if len(queries[0]) != dim {
			return fmt.Errorf("%s: frames and regions can be chosen only among CLIP's or X-CLIP's features, of %d values, and these have %d", path, len(queries[0]), dim)
		}
	}
	for i := range w.Video {
		w.Video[i] = rows.Pool(rows.Between(frames, float64(EventSeconds*i), float64(EventSeconds*(i+1))), queries[i], f.Frames, f.Regions)
	}
	return nil
}

// Sentence puts an SSR into bare words: its actor, its verb, and then the rest.
func Sentence(s events.SSR) string {
	actor, _ := relations.Cast(s)
	words := []string{s.Verb}
	for _, r := range s.Roles {
		if len(actor) > 0 && r == actor[0] {
			words = slices.Insert(words, 0, r.Text)
		} else {
			words = append(words, r.Text)
		}
	}
	return strings.Join(words, " ")
}
