package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// fill mends a fault of f in the user's folder, if it may. The result is a plain file, so the folder can be moved.
func (c Cache) fill(ctx context.Context, repo repo, m Model, f File, fault error) error {
	switch missing := errors.Is(fault, fs.ErrNotExist); {
	case !c.Fill && missing:
		return fmt.Errorf("%w; situ models fetch --models DIR fills a folder", fault)
	case !c.Fill:
		return fault
	case !missing:
		return fmt.Errorf("%w; delete it to have it fetched again", fault)
	}
	name, cached := filepath.Join(c.folder(repo, m), f.Name), filepath.Join(repo.snapshot, f.Name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	switch {
	case repo.snapshot != "" && repo.verify(cached, f) == nil:
		return copyFile(name, cached)
	case offline():
		return fmt.Errorf("%w, and %w", fault, errOffline)
	}
	if err := c.downloadBlob(ctx, m, f, name); err != nil {
		return fmt.Errorf("downloading %s: %w", f.Name, err)
	}
	return nil
}

// copyFile's copy appears only when it is whole.
func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	pending, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := io.Copy(pending, source); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
