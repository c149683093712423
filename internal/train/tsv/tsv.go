// Package tsv reads tab-separated tables as editors and spreadsheets save them.
package tsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"situ/internal/train/jsonfile"
)

// Row holds the cells of one line by their columns' names.
type Row map[string]string

// Columns says how a table's first line is read.
type Columns struct {
	// Required are names in lower case, with _ between their words. Any case and spacing in the file matches them.
	Required []string
	// Aliases gives the columns that have a second name.
	Aliases map[string]string
}

// Read visits each row that is not empty. Errors start with the file and line.
func (c Columns) Read(path string, visit func(Row) error) error {
	text, err := jsonfile.Text(path)
	if err != nil {
		return err
	}
	if line, err := c.Parse(string(text), visit); err != nil {
		return fmt.Errorf("%s:%d: %w", path, line, err)
	}
	return nil
}

// Parse is Read of a text. It returns the line on which it stopped.
func (c Columns) Parse(text string, visit func(Row) error) (line int, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	var header []string
	for line = 1; text != ""; {
		cells, rest, err := split(text)
		switch {
		case err != nil, strings.Join(cells, "") == "":
		case header == nil:
			header, err = c.names(cells)
		default:
			row := Row{}
			for i, cell := range cells[:min(len(cells), len(header))] {
				row[header[i]] = cell
			}
			err = visit(row)
		}
		if err != nil {
			return line, err
		}
		line, text = line+strings.Count(text[:len(text)-len(rest)], "\n"), rest
	}
	return line, nil
}

var quoted = regexp.MustCompile(`^"((?:[^"]|"")*)"(?:[\t\n]|$)`)

// split takes the first row off a text. Unlike encoding/csv, it reads a cell that only starts with a quotation, as titles may.
func split(text string) (cells []string, rest string, err error) {
	for {
		end := strings.IndexAny(text, "\t\n") + 1
		if end == 0 {
			end = len(text)
		}
		cell := text[:end]
		if strings.HasPrefix(cell, `"`) {
			match := quoted.FindStringSubmatch(text)
			if match != nil {
				cell, end = strings.ReplaceAll(match[1], `""`, `"`), len(match[0])
			}
			if match == nil && strings.Count(cell, `"`) == 1 || strings.Contains(cell, "\t") && strings.Contains(cell, "\n") {
				return nil, "", errors.New("a quotation mark is not closed")
			}
		}
		if cells = append(cells, strings.TrimSpace(cell)); end == len(text) || text[end-1] == '\n' {
			return cells, text[end:], nil
		}
		text = text[end:]
	}
}

func (c Columns) names(cells []string) (names []string, err error) {
	seen := map[string]bool{}
	for _, cell := range cells {
		name := strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(cell), "_", " ")), "_")
		if alias, ok := c.Aliases[name]; ok {
			name = alias
		} else if i := slices.IndexFunc(c.Required, func(r string) bool { return jsonfile.Fold(r) == jsonfile.Fold(name) }); i >= 0 {
			name = c.Required[i]
		}
		if name != "" && seen[name] {
			return nil, fmt.Errorf("two columns mean %q", name)
		}
		names, seen[name] = append(names, name), true
	}
	for _, name := range c.Required {
		if !seen[name] {
			return nil, fmt.Errorf("the first line must name the columns, with tabs between them, and one must be %q", name)
		}
	}
	return names, nil
}
