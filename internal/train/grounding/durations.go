package grounding

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"situ/internal/train/jsonfile"
)

// animalKingdomDurations lies beside that set's annotations.
const animalKingdomDurations = "ak_vg_duration.json"

// Durations gives videos' lengths in seconds, by the keys of their names.
type Durations map[string]float64

func (d Durations) set(name, length string, perSecond float64) error {
	value, ok := seconds(length, perSecond)
	switch known := d[key(name)]; {
	case !ok || value <= 0:
		return fmt.Errorf("the video %.60q needs a length such as 30.5, within a month, not %.20q", name, length)
	case known > 0 && math.Abs(known-value) > 1:
		return fmt.Errorf("the video %.60q lasts both %g and %g s", name, known, value)
	}
	d[key(name)] = value
	return nil
}

// AddDurations reads tables such as Charades's, or Animal Kingdom's JSON. Given none, it looks for that beside the annotations.
func (a Annotations) AddDurations(paths ...string) error {
	beside := filepath.Join(filepath.Dir(a.Path), animalKingdomDurations)
	if _, err := os.Stat(beside); err == nil && len(paths) == 0 {
		paths = []string{beside}
	}
	for _, path := range paths {
		text, err := jsonfile.Text(path)
		if err != nil {
			return err
		}
		if err := a.Durations.parse(text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (d Durations) parse(data []byte) error {
	text := plainLines.Replace(string(data))
	if !jsonStart.MatchString(text) {
		return d.parseTable(text)
	}
	entries, err := jsonfile.Values([]byte(text))
	for i, entry := range entries {
		var length json.Number
		o := jsonfile.Open(entry)
		name := o.Required("vid")
		if o.Get("duration", "a number", &length); o.Err != nil {
			return fmt.Errorf("entry %d %w", i+1, o.Err)
		}
		if err := d.set(name, length.String(), 1); err != nil {
			return err
		}
	}
	return err
}

// parseTable passes over whatever comes before the header, which also tells the separator.
func (d Durations) parseTable(text string) error {
	column := func(cells []string, names ...string) int {
		return slices.IndexFunc(cells, func(cell string) bool { return slices.Contains(names, jsonfile.Fold(cell)) })
	}
	for _, separator := range ",\t;" {
		r, name, length := csv.NewReader(strings.NewReader(text)), -1, -1
		r.Comma, r.LazyQuotes, r.FieldsPerRecord = separator, true, -1
		for name < 0 || length < 0 {
			cells, err := r.Read()
			if err != nil {
				break
			}
			name, length = column(cells, "id", "vid", "video"), column(cells, "length", "duration")
		}
		if name >= 0 && length >= 0 {
			return d.addRows(r, name, length)
		}
	}
	return errors.New(`expected a table with the columns id and length, or JSON such as [{"vid": "hall", "duration": 30.5}]`)
}

func (d Durations) addRows(r *csv.Reader, name, length int) error {
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		if strings.TrimSpace(strings.Join(cells, "")) == "" {
			continue
		}
		if len(cells) <= max(name, length) {
			return fmt.Errorf("line %d: it has too few cells", line)
		}
		if err := d.set(cells[name], cells[length], 1); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}
