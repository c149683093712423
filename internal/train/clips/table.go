package clips

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"situ/internal/train/tsv"
)

// maxSeconds is a week.
const maxSeconds = 7 * 24 * 3600

var columns = tsv.Columns{Required: []string{"file"}, Aliases: map[string]string{"source_video_group": "group", "verb": "label"}}

// readTable visits each row that is not empty. Errors start with the file and line.
func readTable(path string, visit func(tsv.Row) error) error {
	return columns.Read(path, func(r tsv.Row) error {
		if r["file"] == "" {
			return errors.New("expected a file")
		}
		return visit(r)
	})
}

// locate finds a file in the first of the folders that has it.
func locate(file string, folders ...string) (string, bool) {
	if filepath.IsAbs(file) {
		folders = []string{""}
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, file)); err == nil {
			return filepath.Join(folder, file), true
		}
	}
	return filepath.Join(folders[0], file), false
}

func readLabels(path string, o Options) (s Set, err error) {
	folders := []string{filepath.Dir(path), filepath.Join(filepath.Dir(path), "..")}
	if o.Folder != "" {
		folders = []string{o.Folder}
	}
	indexes, anyFound := map[string]int{}, false
	err = readTable(path, func(r tsv.Row) error {
		if o.Dataset != "" && !strings.EqualFold(r["dataset"], o.Dataset) {
			return nil
		}
		file, found := locate(r["file"], folders...)
		anyFound = anyFound || found
		if _, listed := indexes[file]; !listed {
			indexes[file], s.Clips = len(s.Clips), append(s.Clips, Clip{Path: file, Group: r["group"]})
		}
		return s.label(&s.Clips[indexes[file]], r)
	})
	switch {
	case err != nil:
		return s, err
	case len(s.Clips) == 0 && o.Dataset != "":
		return s, fmt.Errorf(`%s: no row has %q in the column "dataset"`, path, o.Dataset)
	case len(s.Clips) == 0:
		return s, fmt.Errorf("%s: lists no clips", path)
	case !anyFound:
		return s, fmt.Errorf("%s: none of its clips exists, such as %s; name their folder with --clips", path, s.Clips[0].Path)
	}
	return s, nil
}

func (s *Set) label(c *Clip, r tsv.Row) error {
	_, hasStart := r["start_s"]
	if _, hasAccept := r["accept"]; !hasStart && !hasAccept {
		label := Normal(r["label"])
		if label == "" {
			return errors.New(`expected a verb in the column "label"`)
		}
		if c.Label != "" && c.Label != label {
			return fmt.Errorf("this clip is already labelled %q", c.Label)
		}
		c.Label = label
		return nil
	}
	s.Form = Timed
	start, errStart := strconv.ParseFloat(r["start_s"], 64)
	end, errEnd := strconv.ParseFloat(r["end_s"], 64)
	if valid := 0 <= start && start < end && end <= maxSeconds; errStart != nil || errEnd != nil || !valid {
		return fmt.Errorf(`expected seconds in "start_s" and a later time in "end_s", such as 1.5 and 4, not %q and %q`, r["start_s"], r["end_s"])
	}
	span := Span{Start: start, End: end}
	for verb := range strings.SplitSeq(r["accept"], "|") {
		span.Accept = append(span.Accept, Normal(verb))
	}
	if slices.Contains(span.Accept, "") {
		return errors.New(`expected verbs in the column "accept", such as walk|run, or - for none`)
	}
	c.Spans = append(c.Spans, span)
	return nil
}

// readGroups takes each clip's group from a table, whose paths start from the clips' folder or from its own.
func (s *Set) readGroups(path, folder string) error {
	// A clip may be a link to the file that the table names.
	identity := func(file string) string {
		if target, err := filepath.EvalSymlinks(file); err == nil {
			file = target
		}
		file, _ = filepath.Abs(file)
		return file
	}
	groups := map[string]string{}
	if err := readTable(path, func(r tsv.Row) error {
		if r["group"] == "" {
			return errors.New(`expected the name of the source video in the column "group"`)
		}
		file, _ := locate(r["file"], folder, filepath.Dir(path))
		groups[identity(file)] = r["group"]
		return nil
	}); err != nil {
		return err
	}
	for i, c := range s.Clips {
		if s.Clips[i].Group = groups[identity(c.Path)]; s.Clips[i].Group == "" {
			return fmt.Errorf("%s: has no row for %s", path, c.Path)
		}
	}
	return nil
}
