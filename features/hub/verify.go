package hub

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// verify checks that the file at name is f. It hashes a file once, until its size or time changes.
func (r repo) verify(name string, f File) error {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case err != nil:
		return err
	case info.Size() != f.Size:
		return fmt.Errorf("%s is incomplete or from another revision: it has %d bytes, not %d", name, info.Size(), f.Size)
	case exists(r.stamp(name, f)):
		return nil
	}
	sum, err := checksum(name)
	if err != nil {
		return err
	}
	if sum != f.SHA256 {
		return fmt.Errorf("%s is damaged or from another revision: its SHA-256 is %s, not %s", name, sum, f.SHA256)
	}
	r.remember(name, f)
	return nil
}

// remember notes that the file at name is f. Where the cache is read-only, the file is hashed each time.
func (r repo) remember(name string, f File) {
	if stamp := r.stamp(name, f); stamp != "" && os.MkdirAll(r.locks, 0o777) == nil {
		_ = os.WriteFile(stamp, nil, 0o666)
	}
}

// stamp names the empty file whose presence says that name, as it is now, was found to be f.
// Stamps lie among the locks, which Hugging Face's tools ignore. It is empty if there can be none.
func (r repo) stamp(name string, f File) string {
	key := stampOf(name, f.SHA256)
	if key == "" || r.locks == "" {
		return ""
	}
	return filepath.Join(r.locks, key+".verified")
}

// stampOf hashes a claim with a file's place, size and time. It is empty if there is no such file.
func stampOf(name, claim string) string {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return ""
	}
	info, err := os.Stat(target)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, claim, target, info.Size(), info.ModTime().UnixNano())))
}

func checksum(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
