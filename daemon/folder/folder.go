// Package folder finds the videos in a folder that have been completely written.
// It polls, since the kernel tells nothing of what other machines write to a shared folder.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"situ/decode"
)

// A file must go unchanged for the first of these where the kernel says that nobody is writing it, and otherwise for the second.
const settleClosed, settleUnknown = 5 * time.Second, 30 * time.Second

// File is a video that is complete.
type File struct {
	// Name is its path under the folder.
	Name string
	// Identity is the file's for all its life, under any name. Version changes when it is written or touched.
	Identity, Version string
	modified          time.Time
}

// Mark tells a file, as it is now, from all others.
func (f File) Mark() string { return f.Identity + f.Version }

// Watcher remembers what a folder held. It is not safe for concurrent use.
type Watcher struct {
	Path string
	// Settle, if set, is how long each file must go unchanged.
	Settle time.Duration

	seen map[string]sighting
}

type sighting struct {
	since    time.Time
	complete bool
}

// Scan returns every complete video, the oldest first, and the first part of the folder that cannot be read.
func (w *Watcher) Scan(now time.Time) (complete []File, failure error) {
	seen := make(map[string]sighting, len(w.seen))
	for name, err := range decode.Videos(w.Path) {
		var file File
		if err == nil {
			file, err = w.look(name)
		}
		if err != nil {
			// A file may leave at any moment, but the folder should not.
			if !errors.Is(err, decode.ErrNoVideos) && (name == "." || !errors.Is(err, fs.ErrNotExist)) {
				failure = cmp.Or(failure, err)
			}
			continue
		}
		s, known := w.seen[file.Mark()]
		if !known {
			s.since = now
		}
		if s.complete = s.complete || w.settled(name, now.Sub(s.since)); s.complete {
			complete = append(complete, file)
		}
		seen[file.Mark()] = s
	}
	w.seen = seen
	slices.SortStableFunc(complete, func(a, b File) int { return a.modified.Compare(b.modified) })
	return complete, failure
}

// Unchanged reports whether a file is still as Scan found it.
func (w *Watcher) Unchanged(f File) bool {
	now, err := w.look(f.Name)
	return err == nil && now.Mark() == f.Mark()
}

func (w *Watcher) look(name string) (File, error) {
	var s unix.Statx_t
	path := filepath.Join(w.Path, name)
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &s); err != nil {
		return File{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if s.Size == 0 || s.Mode&unix.S_IFMT != unix.S_IFREG {
		return File{}, fs.ErrNotExist // It has yet to be written, or is a link to something else.
	}
	// Inodes are used again, so the time of birth is part of the identity.
	born, modified := time.Unix(s.Btime.Sec, int64(s.Btime.Nsec)), time.Unix(s.Mtime.Sec, int64(s.Mtime.Nsec))
	return File{name, fmt.Sprintf("%d %d ", s.Ino, born.UnixNano()), fmt.Sprint(s.Size, modified.UnixNano()), modified}, nil
}

func (w *Watcher) settled(name string, unchanged time.Duration) bool {
	if unchanged < cmp.Or(w.Settle, settleClosed) {
		return false
	}
	open, known := openForWriting(filepath.Join(w.Path, name))
	return !open && (known || unchanged >= cmp.Or(w.Settle, settleUnknown))
}

// openForWriting asks for a read lease, which the kernel refuses while any process may write. That takes the
// file's owner or CAP_LEASE, and a local file system: network ones refuse for reasons of their own.
func openForWriting(path string) (open, known bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false, false
	}
	defer file.Close() // This ends the lease.
	var system unix.Statfs_t
	remote := []int64{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC}
	if unix.Fstatfs(int(file.Fd()), &system) != nil || slices.Contains(remote, system.Type) {
		return false, false
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	open = errors.Is(err, unix.EAGAIN)
	return open, open || err == nil
}
