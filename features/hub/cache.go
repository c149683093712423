// Package hub finds, downloads and checks pretrained models.
// It keeps them in Hugging Face's cache layout, so Python tools and situ share downloads.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Cache gives the folders of models. Its zero value uses Hugging Face's cache.
type Cache struct {
	// Dir, if set, is the user's own folder, holding ORG/NAME/ or NAME/. Nothing is then downloaded, unless Fill is set.
	Dir string
	// Fill adds to Dir the files that it lacks. None is ever replaced.
	Fill bool
	// Progress, if set, is called for each download. The writer receives size bytes in all,
	// or fewer on failure, and is then closed.
	Progress func(name string, size int64) io.WriteCloser
}

// Fetch returns the folder that holds m's files, each matching its checksum.
// Unless Dir is set, it first downloads those that are missing or damaged.
func (c Cache) Fetch(ctx context.Context, m Model) (dir string, err error) {
	repo, err := repoOf(m)
	if err != nil && c.Dir == "" {
		return "", fmt.Errorf("model %s: %w", m, err)
	}
	dir = c.folder(repo, m)
	for _, f := range m.Files {
		err := repo.verify(filepath.Join(dir, f.Name), f)
		switch {
		case err == nil:
		case c.Dir != "":
			err = c.fill(ctx, repo, m, f, err)
		case offline():
			err = fmt.Errorf("%w, and %w", err, errOffline)
		default:
			err = c.install(ctx, repo, m, f)
		}
		if err != nil {
			return "", fmt.Errorf("model %s: %w", m, err)
		}
	}
	return dir, nil
}

// Check returns nil if m is present and intact, and never downloads.
// The error is fs.ErrNotExist if a file is missing.
func (c Cache) Check(m Model) error {
	repo, err := repoOf(m)
	if err != nil && c.Dir == "" {
		return err
	}
	for _, f := range m.Files {
		if err := repo.verify(filepath.Join(c.folder(repo, m), f.Name), f); err != nil {
			return err
		}
	}
	return nil
}

func (c Cache) folder(repo repo, m Model) string {
	if c.Dir == "" {
		return repo.snapshot
	}
	long, short := filepath.Join(c.Dir, m.Repo), filepath.Join(c.Dir, path.Base(m.Repo))
	if !exists(long) && exists(short) {
		return short
	}
	return long
}

// install puts f in its blob and links the snapshot to it, holding the lock that Python takes for that blob.
func (c Cache) install(ctx context.Context, repo repo, m Model, f File) error {
	blob, link := filepath.Join(repo.blobs, f.SHA256), filepath.Join(repo.snapshot, f.Name)
	for _, dir := range []string{repo.locks, repo.blobs, filepath.Dir(link)} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return fmt.Errorf("%w; set HF_HOME to a folder that situ can write to", err)
		}
	}
	lock, err := lockFile(ctx, filepath.Join(repo.locks, f.SHA256+".lock"))
	if err != nil {
		return fmt.Errorf("waiting to download %s: %w", f.Name, err)
	}
	defer lock.Close()

	if repo.verify(link, f) == nil {
		return nil // The lock's last holder fetched it.
	}
	if repo.verify(blob, f) != nil {
		if err := c.downloadBlob(ctx, m, f, blob); err != nil {
			return fmt.Errorf("downloading %s: %w", f.Name, err)
		}
		repo.remember(blob, f)
	}
	target, err := filepath.Rel(filepath.Dir(link), blob)
	if err != nil {
		return err
	}
	if now, _ := os.Readlink(link); now == target {
		return nil // Another process may be opening it already.
	}
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, link)
}

func lockFile(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(name, flock.SetPermissions(0o664))
	_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
	return lock, err
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
