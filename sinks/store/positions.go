package store

import (
	"context"
	"database/sql"
	"errors"
	"hash/fnv"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Run names one file, or one connection to a camera or pipe.
type Run struct{ Source, ID string }

// Kind says what becomes of a run whose process has died.
type Kind string

// A File resumes, a Pipe is closed, and a Camera is closed and continued by a gap.
// A Job is a cluster's file, which another machine may finish.
const (
	File   Kind = "file"
	Job    Kind = "job"
	Pipe   Kind = "pipe"
	Camera Kind = "camera"
)

// Resumes reports whether a run of this kind goes on where it stopped.
func (k Kind) Resumes() bool { return k == File || k == Job }

// Position is how far a run has got.
type Position struct {
	Run
	Kind     Kind
	URI, Rev string
	// Next is the index of the next event.
	Next int
	// State is the reader's own.
	State []byte

	// The store sets these.
	Published bool
	Stored    time.Time
}

// Positions yields those of a source or, for "", of all. The latest comes first. They have no State.
func (s *Store) Positions(ctx context.Context, source string) iter.Seq2[Position, error] {
	return query(ctx, s, scanPosition, `SELECT source, run, kind, uri, rev, next, published, stored_ms, NULL
		FROM positions WHERE ?1 IN ('', source) ORDER BY stored_ms DESC`, source)
}

// Position returns a run's, or nil.
func (s *Store) Position(ctx context.Context, r Run) (*Position, error) {
	for p, err := range query(ctx, s, scanPosition, `SELECT source, run, kind, uri, rev, next, published, stored_ms, state
		FROM positions WHERE source = ? AND run = ?`, r.Source, r.ID) {
		return &p, err
	}
	return nil, nil
}

func scanPosition(rows *sql.Rows, p *Position) error {
	var stored int64
	err := rows.Scan(&p.Source, &p.ID, &p.Kind, &p.URI, &p.Rev, &p.Next, &p.Published, &stored, &p.State)
	p.Stored = time.UnixMilli(stored)
	return err
}

// ErrClaimed reports that a run is being read, by this process or another.
var ErrClaimed = errors.New("is being read by another run of situ with this store")

// Claim makes the caller the only one who may write a run's position, until it closes the claim or dies.
func (s *Store) Claim(r Run) (io.Closer, error) {
	file, err := os.OpenFile(filepath.Join(s.dir, "runs.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, s.fail(err)
	}
	// Each run locks one byte, far beyond the end of the empty file.
	place := fnv.New64a()
	_, _ = io.WriteString(place, r.Source+"\x00"+r.ID)
	err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(place.Sum64() >> 2), Len: 1})
	if err == nil {
		return file, nil
	}
	if _ = file.Close(); errors.Is(err, unix.EAGAIN) {
		return nil, ErrClaimed
	}
	return nil, s.fail(err)
}
