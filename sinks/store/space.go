package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"

	"situ/config"
)

const (
	// reserve, or a tenth of a small disk, is left for gaps, sending and pruning, all of which write.
	reserve = 64 << 20
	// pruneEvents and vacuumPages bound one transaction, and so how long it holds up commits.
	pruneEvents, vacuumPages = 256, 128
	// Up to spareBytes of free pages are kept in the file, since the outbox would soon ask for them again.
	spareBytes = 4 << 20
)

// ResumeEvents is how many of an unfinished file's last events retention spares.
const ResumeEvents = 16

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

// Prune deletes the oldest events until the limits hold, and returns how many. It spares each that has
// a message in the outbox, or still lacks its relations. Then it gives free space back to the disk.
func (s *Store) Prune(ctx context.Context, limits config.Retention) (deleted int64, err error) {
	for {
		space, err := s.Space(ctx)
		if err != nil {
			return deleted, err
		}
		var before time.Time
		bytes := int64(math.MaxInt64)
		if excess := space.Used - limits.MaxSize; limits.MaxSize > 0 && excess > 0 {
			before, bytes = time.Unix(1<<40, 0), excess/2+1 // Rows take more room than their values do.
		} else if limits.MaxAge > 0 {
			before = time.Now().Add(-limits.MaxAge)
		}
		count, err := s.deleteOldest(ctx, before, bytes)
		if err != nil {
			return deleted, err
		}
		if deleted += count; count == 0 {
			return deleted, s.shrink(ctx, min(spareBytes, cmp.Or(limits.MaxSize, math.MaxInt64)/10))
		}
	}
}

// deleteOldest deletes some of what was stored before a time, and stops at the event that makes up the bytes.
func (s *Store) deleteOldest(ctx context.Context, before time.Time, bytes int64) (deleted int64, err error) {
	if before.IsZero() {
		return 0, nil
	}
	// Rows are sought outside the transaction, since a long backlog makes for a long search.
	removable := fmt.Sprintf(`final AND stored_ms < ?1 AND seq < ifnull((SELECT min(seq) FROM outbox), 1 << 62) AND NOT EXISTS (
		SELECT 1 FROM positions p WHERE p.source = events.source AND p.run = events.run AND kind IN ('file', 'job') AND idx >= next - %d)`, ResumeEvents)
	var rows string
	err = s.readers.QueryRowContext(ctx, `WITH oldest AS (
		SELECT rowid AS number, stored_ms, octet_length(record) + (SELECT total(length(vectors)) FROM features WHERE id = events.id)
			+ (SELECT total(length(value)) FROM evidence WHERE id = events.id) + (SELECT total(length(jpeg)) FROM pictures WHERE id = picture) AS size
		FROM events WHERE `+removable+` ORDER BY stored_ms LIMIT ?2
	), summed AS (SELECT number, sum(size) OVER (ORDER BY stored_ms, number) - size AS older FROM oldest)
	SELECT json_group_array(number) FROM summed WHERE older < ?3`, before.UnixMilli(), pruneEvents, bytes).Scan(&rows)
	if err != nil || rows == "[]" {
		return 0, s.fail(err)
	}
	err = s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec(`DELETE FROM events NOT INDEXED WHERE `+removable+` AND rowid IN (SELECT value FROM json_each(?2))`, before.UnixMilli(), rows)
		if err == nil {
			deleted, err = result.RowsAffected()
		}
		return err
	})
	return deleted, s.fail(err)
}

// shrink leaves so many bytes of free pages in the file. It waits for a backlog to drain first, unless the disk is full.
func (s *Store) shrink(ctx context.Context, keep int64) error {
	for last := int64(-1); ; {
		space, err := s.Space(ctx)
		if err != nil || space.spare == last || space.spare <= keep && !space.Full {
			return err
		}
		if oldest, newest, err := s.Bounds(ctx); err != nil || newest-oldest > 10_000 && !space.Full {
			return err
		}
		began := time.Now()
		if last, err = space.spare, s.vacuum(ctx); err != nil {
			return s.fail(err)
		}
		time.Sleep(time.Since(began)) // Another process's writer only polls for the lock.
	}
}

func (s *Store) vacuum(ctx context.Context) error {
	// Each row of the result is one page given back, so all must be read.
	rows, err := s.writer.QueryContext(ctx, fmt.Sprintf("PRAGMA incremental_vacuum(%d)", vacuumPages))
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more; {
		more = rows.Next()
	}
	if err = rows.Err(); err == nil {
		_, err = s.writer.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
	return err
}
