package store

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"
)

// reserve, or a tenth of a small disk, is left for gaps, sending and pruning, all of which write.
const reserve = 64 << 20

// ErrFull reports that the disk has no room. Nothing was changed, and the same call may work later.
var ErrFull = errors.New("the disk is full")

func isFull(err error) bool {
	var errno syscall.Errno
	failure, ok := errors.AsType[sqlite3.Error](err)
	if errno = failure.SystemErrno; !ok {
		errno, _ = errors.AsType[syscall.Errno](err)
	}
	return failure.Code == sqlite3.ErrFull || slices.Contains([]syscall.Errno{unix.ENOSPC, unix.EDQUOT, unix.EFBIG}, errno)
}

// Space is in bytes.
type Space struct {
	// Used is what the database holds, and Free what the disk has left.
	Used, Free int64
	// Full says that the disk is down to its reserve, so that events should wait.
	Full bool

	spare int64
}

// Disk is Space without Used, and asks nothing of the database.
func (s *Store) Disk() (Space, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.dir, &disk); err != nil {
		return Space{}, s.fail(err)
	}
	free := int64(disk.Bavail) * disk.Frsize
	return Space{Free: free, Full: free < min(reserve, int64(disk.Blocks)*disk.Frsize/10)}, nil
}

// Space measures the database and its disk. It is cheap.
func (s *Store) Space(ctx context.Context) (Space, error) {
	space, err := s.Disk()
	if err != nil {
		return space, err
	}
	err = s.readers.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&space.Used, &space.spare)
	return space, s.fail(err)
}
