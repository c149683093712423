package vidsitu

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"situ/internal/train/jsonfile"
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
	data, err := jsonfile.Text(index)
	if err != nil {
		return nil, err
	}
	films, err := parseFilms(string(data), clips)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", index, err)
	}
	return films, nil
}

// parseFilms does not use encoding/csv, since titles hold bare quotation marks.
func parseFilms(text string, clips []Clip) ([]string, error) {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = append(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), "")
	header := strings.Split(lines[0], "\t")
	for i, name := range header {
		header[i] = jsonfile.Fold(name)
	}
	clip, film := slices.Index(header, "clipid"), slices.Index(header, "movie")
	if clip < 0 || film < 0 {
		return nil, fmt.Errorf("the first line must name the tab-separated columns %q and %q", "clip_id", "movie")
	}
	known := map[string]string{}
	for _, line := range lines[1:] {
		if fields := strings.Split(line, "\t"); len(fields) > max(clip, film) {
			// A title is one film however it is typed or quoted, lest it be in two folds.
			known[strings.Trim(jsonfile.Tidy(fields[clip]), `"`)] = cmp.Or(jsonfile.Fold(fields[film]), jsonfile.Tidy(fields[film]))
		}
	}
	films := make([]string, len(clips))
	for i, c := range clips {
		if films[i] = known[c.ID]; films[i] == "" {
			return nil, fmt.Errorf("no film for the clip %q", c.ID)
		}
	}
	return films, nil
}
