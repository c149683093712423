package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"situ/features/extract"
	"situ/internal/nn"
	"situ/internal/numpy"
)

const (
	schema = "situ.features-file/1"
	// maxNotes bounds what is read of a file to find whose it is.
	maxNotes = 1 << 20
)

// notes says what a file of features was made from.
type notes struct {
	Schema string `json:"schema"`
	// Video is an absolute path, and Run the hash of its content that records have too.
	Video string `json:"video"`
	Run   string `json:"run"`
	extract.Description
}

func (n notes) json() string {
	text, _ := json.Marshal(n) // It has only strings.
	return string(text)
}

// Format is the files that hold one model's features of one video. The first has the features, and the last the notes.
type Format []struct {
	extension string
	write     func(io.Writer, *table) error
	read      func(path string) (notes, error)
}

// Formats has each by its name.
var Formats = map[string]Format{
	"npz":         {{".npz", writeNPZ, readNPZ}},
	"npy":         {{".npy", writeNPY, nil}, {".json", writeSidecar, readSidecar}},
	"safetensors": {{".safetensors", writeSafetensors, readSafetensors}},
}

// table gathers one model's vectors. They wait in a nameless file, so that a long video takes no more memory than a short one.
type table struct {
	notes      notes
	rows       *os.File
	dim        int
	start, end []float64
}

func newTable(dir string, n notes) (*table, error) {
	rows, err := os.CreateTemp(dir, ".situ-")
	if err != nil {
		return nil, err
	}
	return &table{notes: n, rows: rows}, os.Remove(rows.Name())
}

func (t *table) add(v extract.Vector) error {
	t.dim, t.start, t.end = len(v.Values), append(t.start, v.Start.Seconds()), append(t.end, v.End.Seconds())
	_, err := t.rows.Write(nn.Bytes(v.Values))
	return err
}

func (t *table) arrays() []numpy.Source {
	count := len(t.start)
	return []numpy.Source{
		{Name: "features", Type: numpy.Float32, Shape: nn.Shape{count, t.dim}, Data: io.NewSectionReader(t.rows, 0, int64(4*count*t.dim))},
		{Name: "start", Type: numpy.Float64, Shape: nn.Shape{count}, Data: bytes.NewReader(nn.Bytes(t.start))},
		{Name: "end", Type: numpy.Float64, Shape: nn.Shape{count}, Data: bytes.NewReader(nn.Bytes(t.end))},
	}
}

// save writes the files at base, with a suffix after their extensions. Each appears whole or not at all.
func (f Format) save(t *table, base, suffix string) error {
	if err := os.MkdirAll(filepath.Dir(base), 0o777); err != nil {
		return err
	}
	var written []*renameio.PendingFile
	for _, part := range f {
		file, err := renameio.NewPendingFile(base+part.extension+suffix, renameio.WithTempDir(filepath.Dir(base)), renameio.WithPermissions(0o666))
		if err != nil {
			return err
		}
		defer file.Cleanup() //nolint:errcheck // It follows a failure, or does nothing.
		if err := part.write(file, t); err != nil {
			return err
		}
		written = append(written, file)
	}
	// Old features must never be found beside new notes.
	if len(f) > 1 {
		if err := os.Remove(base + f[0].extension + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range slices.Backward(written) {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}

// errForeign is about a file that is in the way.
var errForeign = errors.New("is there already, and is not from situ or is damaged")

// inspect returns the notes at base, or none if no file is there, and whether the features are there too.
func (f Format) inspect(base string) (n notes, whole bool, err error) {
	last := f[len(f)-1]
	_, missing := os.Lstat(base + f[0].extension)
	if _, err := os.Lstat(base + last.extension); err != nil && missing != nil {
		return n, false, nil //nolint:nilerr // Whatever is wrong with the place, writing will tell.
	}
	if n, err = last.read(base + last.extension); err != nil || n.Schema != schema {
		if missing != nil {
			return notes{}, false, fmt.Errorf("%s%s %w", base, last.extension, errForeign)
		}
		return notes{}, false, fmt.Errorf("%s%s %w", base, f[0].extension, errForeign)
	}
	return n, missing == nil, nil
}
