// Package replace writes a file that is too large to hold, so that it appears whole or not at all.
package replace

import (
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
)

// File replaces a file with what write gives it, or else leaves it as it was. It sweeps first, so a path must have one writer.
func File(path string, write func(io.Writer) error) error {
	Sweep(path)
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // It follows a failure, or does nothing.
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Sweep removes what a writer of path left behind when it was killed. What it cannot remove costs only space.
func Sweep(path string) {
	pending := regexp.MustCompile(`^\.` + regexp.QuoteMeta(filepath.Base(path)) + `\d{9,}$`)
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if pending.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}
