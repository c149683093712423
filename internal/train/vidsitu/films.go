package vidsitu

import (
	"cmp"
	"fmt"
	"regexp"

	"situ/internal/train/jsonfile"
	"situ/internal/train/tsv"
)

var clipID = regexp.MustCompile(`^v_(.+)_seg_\d+_\d+$`)

// Videos returns the YouTube id of each clip. A clip with another kind of id is its own video.
func Videos(clips []Clip) []string {
	videos := make([]string, len(clips))
	for i, c := range clips {
		videos[i] = clipID.ReplaceAllString(c.ID, "$1")
	}
	return videos
}

// Films returns the film of each clip, from a tab-separated index with the columns clip_id and movie.
func Films(index string, clips []Clip) ([]string, error) {
	known := map[string]string{}
	if err := (tsv.Columns{Required: []string{"clip_id", "movie"}}).Read(index, func(r tsv.Row) error {
		// A title is one film however it is typed or quoted, lest it be in two folds.
		known[jsonfile.Tidy(r["clip_id"])] = cmp.Or(jsonfile.Fold(r["movie"]), jsonfile.Tidy(r["movie"]))
		return nil
	}); err != nil {
		return nil, err
	}
	films := make([]string, len(clips))
	for i, c := range clips {
		if films[i] = known[c.ID]; films[i] == "" {
			return nil, fmt.Errorf("%s: no film for the clip %q", index, c.ID)
		}
	}
	return films, nil
}
