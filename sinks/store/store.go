// Package store keeps events, their vectors and the outbox in one SQLite database.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	_ "github.com/mattn/go-sqlite3" // The "sqlite3" driver.

	"situ/sinks"
)

const (
	// formatVersion is the database's user_version.
	formatVersion = 3
	// applicationID is "situ" in ASCII.
	applicationID = 0x73697475
	// lockTimeout is how long to wait for another process's write.
	lockTimeout = time.Minute
	// maxReaders bounds memory: each connection caches up to 2 MB of pages.
	maxReaders = 12
)

// formats holds, for each version, the script that makes it from the one before.
//
//go:embed formats
var formats embed.FS

// Store is safe for concurrent use, and several processes may share its folder.
type Store struct {
	dir string
	// writer has one connection, so that this process's writes queue fairly and do not poll SQLite's lock.
	writer  *sql.DB
	readers *sql.DB
	// unsettled is a receipt that has yet to be recorded.
	unsettled atomic.Pointer[sinks.Receipt]
}

// Open opens the store in dir, and creates what is missing.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir}
	if s.writer, err = s.connect(1, "_txlock=immediate&_synchronous=FULL&_foreign_keys=1&_stmt_cache_size=32"); err != nil {
		return nil, s.fail(err)
	}
	if s.readers, err = s.connect(maxReaders, "_query_only=1&_stmt_cache_size=32"); err != nil {
		return nil, s.fail(errors.Join(err, s.writer.Close()))
	}
	if err := s.prepare(); err != nil {
		_ = s.Close()
		return nil, s.fail(err)
	}
	return s, nil
}

// Exists reports whether dir may hold a store. If that cannot be told, Open says why.
func Exists(dir string) bool {
	_, err := os.Stat((&Store{dir: dir}).path())
	return !errors.Is(err, fs.ErrNotExist)
}

// Close closes the database. Close a relay before its store.
func (s *Store) Close() error {
	return s.fail(errors.Join(s.readers.Close(), s.writer.Close()))
}

func (s *Store) path() string { return filepath.Join(s.dir, "situ.db") }

func (s *Store) fail(err error) error {
	if err == nil {
		return nil
	}
	if isFull(err) {
		err = ErrFull
	}
	return fmt.Errorf("store %s: %w", s.path(), err)
}

func (s *Store) connect(connections int, options string) (*sql.DB, error) {
	options += fmt.Sprintf("&mode=rw&_busy_timeout=%d", lockTimeout.Milliseconds())
	db, err := sql.Open("sqlite3", (&url.URL{Scheme: "file", Path: s.path(), RawQuery: options}).String())
	if err == nil {
		db.SetMaxOpenConns(connections)
	}
	return db, err
}

// prepare creates the database, or checks its format and brings that up to date.
func (s *Store) prepare() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	// SQLite does not wait when two processes switch a new database to WAL at once: one fails.
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock, err := s.lock(ctx, "open.lock")
	if err != nil {
		return err
	}
	defer lock.Close()

	// SQLite gives its other files this one's mode. An existing file must not be opened here:
	// closing it would drop every lock that this process holds on it.
	if f, err := os.OpenFile(s.path(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}

	var application, version, objects int
	err = s.writer.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	switch {
	case err != nil:
		return err
	case objects > 0 && application != applicationID:
		return errors.New("this database is not situ's; choose another data folder")
	case version > formatVersion:
		return fmt.Errorf("its format is version %d, and this situ reads version %d; upgrade situ, or choose another data folder",
			version, formatVersion)
	}
	// The limit shrinks a log that grew while a long read held up checkpoints.
	settings := "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216"
	if objects == 0 {
		version, settings = 0, "PRAGMA auto_vacuum = INCREMENTAL; "+settings
	}
	if _, err = s.writer.ExecContext(ctx, settings); err != nil || version == formatVersion {
		return err
	}
	var b batch
	for next := version + 1; next <= formatVersion; next++ {
		script, err := formats.ReadFile(fmt.Sprintf("formats/%d.sql", next))
		if err != nil {
			return err
		}
		b.add(string(script))
	}
	b.add(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, formatVersion))
	return s.transact(ctx, b.run)
}

// lock waits for a lock that all users of the folder share. The kernel frees it if its holder dies.
func (s *Store) lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(s.dir, name))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for %s: %w", name, err)
	}
	return lock, nil
}
