package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"situ/decode"
	"situ/internal/nn/checkpoint"
)

// Weights is an open checkpoint.
type Weights struct {
	checkpoint.File
	// Name tells it from all others, as records show it.
	Name string
}

// IsURL tells a checkpoint's URL from its path.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// OpenFile opens a checkpoint that is not on the hub, given its path or URL. Downloads and checksums are kept under cacheDir.
func (c Cache) OpenFile(ctx context.Context, location, cacheDir string) (Weights, error) {
	name, err := c.place(location, cacheDir)
	if err != nil {
		return Weights{}, err
	}
	if IsURL(location) && (c.Dir == "" || c.Fill) && !exists(name) {
		if err := c.downloadFile(ctx, location, name); err != nil {
			return Weights{}, fmt.Errorf("downloading %s: %w", decode.Redact(location), err)
		}
	}
	sum, err := rememberedChecksum(name, cacheDir)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%s: %w", name, failure.Err)
	}
	if err != nil {
		return Weights{}, err
	}
	file, err := checkpoint.Open(name, sum)
	return Weights{file, fmt.Sprintf("%s@sha256:%.12s", filepath.Base(name), sum)}, err
}

// CheckFile returns nil if OpenFile has nothing to download.
func (c Cache) CheckFile(location, cacheDir string) error {
	name, err := c.place(location, cacheDir)
	if err == nil {
		_, err = os.Stat(name)
	}
	return err
}

// place returns where a checkpoint lies once it is here.
func (c Cache) place(location, cacheDir string) (string, error) {
	if !IsURL(location) {
		return location, nil
	}
	u, err := url.Parse(location)
	if err != nil || !filepath.IsLocal(path.Base(u.Path)) || path.Base(u.Path) == "." {
		return "", errors.New("the URL of the weights does not name a file")
	}
	if c.Dir != "" {
		return filepath.Join(c.Dir, path.Base(u.Path)), nil
	}
	return filepath.Join(cacheDir, "checkpoints", fmt.Sprintf("%.8x", sha256.Sum256([]byte(location))), path.Base(u.Path)), nil
}

// downloadFile has no checksum to go by, so it keeps what opens as a checkpoint.
func (c Cache) downloadFile(ctx context.Context, source, name string) error {
	if offline() {
		return errors.New("HF_HUB_OFFLINE forbids it")
	}
	mode := fs.FileMode(0o700)
	if c.Fill {
		mode = 0o777 // The service's user will read it.
	}
	if err := os.MkdirAll(filepath.Dir(name), mode); err != nil {
		return err
	}
	lock, err := lockFile(ctx, name+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(name) {
		return nil // The lock's last holder fetched it.
	}
	r := remote{url: source, name: filepath.Base(name)}
	if r.size, err = r.measure(ctx); err != nil {
		return err
	}
	return c.download(ctx, r, name, func(part string) error {
		if _, err := checkpoint.Open(part, ""); err != nil {
			return errors.New(strings.Replace(err.Error(), part, "what the server sent", 1))
		}
		return nil
	})
}

// rememberedChecksum hashes a file once, until its size or time changes.
func rememberedChecksum(name, cacheDir string) (string, error) {
	info, err := os.Stat(name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file: name the checkpoint itself", name)
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	note := filepath.Join(cacheDir, "checkpoints", stampOf(absolute, "")+".sha256")
	if sum, _ := os.ReadFile(note); len(sum) == 2*sha256.Size {
		return string(sum), nil
	}
	sum, err := checksum(name)
	if err == nil && os.MkdirAll(filepath.Dir(note), 0o700) == nil {
		_ = renameio.WriteFile(note, []byte(sum), 0o600) // Without it, the next start hashes the file too.
	}
	return sum, err
}
