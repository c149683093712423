package store_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/sinks/store"
)

func database(t *testing.T, dir string) *sql.DB {
	db, err := sql.Open("sqlite3", filepath.Join(dir, "situ.db"))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "odd ?#%41 name")
	s := open(t, dir)
	require.NoError(t, s.Commit(t.Context(), change("hall", 0)))
	require.Len(t, drain(t, s), 3)
	require.FileExists(t, filepath.Join(dir, "situ.db-wal"))
	require.NoError(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		return nil
	}))
}

func TestOtherFilesAreRefusedUnchanged(t *testing.T) {
	execute := func(dir, statement string) {
		db := database(t, dir)
		_, err := db.Exec(statement)
		require.NoError(t, err)
		require.NoError(t, db.Close())
	}
	for want, prepare := range map[string]func(dir string){
		"its format is version 99, and this situ reads version": func(dir string) {
			require.NoError(t, open(t, dir).Close())
			execute(dir, "PRAGMA user_version = 99")
		},
		"not situ's": func(dir string) { execute(dir, "CREATE TABLE recipes (name)") },
		"not a database": func(dir string) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "situ.db"), []byte("notes"), 0o600))
		},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "situ.db")
		prepare(dir)
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		_, err = store.Open(dir)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, before, after, want)
	}
}

// writer is another process, which opens a store when begin is closed and prints each index that it has committed.
type writer struct {
	*exec.Cmd
	begin     io.Closer
	committed *bufio.Scanner
}

func startWriter(t *testing.T, dir, source string, count int) writer {
	cmd := exec.CommandContext(t.Context(), os.Args[0], dir, source, strconv.Itoa(count))
	cmd.Env, cmd.Stderr = append(os.Environ(), "SITU_TEST_WRITER=1"), t.Output()
	begin, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	w := writer{cmd, begin, bufio.NewScanner(out)}
	require.True(t, w.committed.Scan(), "it says when it is ready")
	return w
}

func TestMain(m *testing.M) {
	if os.Getenv("SITU_TEST_WRITER") == "" {
		os.Exit(m.Run())
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	count, _ := strconv.Atoi(os.Args[3])
	if err := write(os.Args[1], os.Args[2], count); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(dir, source string, count int) error {
	s, err := store.Open(dir)
	if err != nil {
		return err
	}
	for i := range count {
		if err := s.Commit(context.Background(), change(source, i)); err != nil {
			return err
		}
		fmt.Println(i)
	}
	return s.Close()
}

func TestProcessesCreateAndShareAStore(t *testing.T) {
	const processes, count = 6, 10
	for range 8 {
		dir := filepath.Join(t.TempDir(), "new")
		var writers []writer
		for i := range processes {
			writers = append(writers, startWriter(t, dir, strconv.Itoa(i), count))
		}
		for _, w := range writers {
			w.begin.Close()
		}
		for _, w := range writers {
			require.NoError(t, w.Wait())
		}
		s := open(t, dir)
		assert.Len(t, collect(t, s.Records(t.Context())), processes*count)
		assert.Len(t, drain(t, s), 3*processes*count)
	}
}

func TestAKilledProcessLeavesWholeCommits(t *testing.T) {
	dir, reported := t.TempDir(), 0
	for i := range 10 {
		w := startWriter(t, dir, strconv.Itoa(i), 1_000_000)
		w.begin.Close()
		for n := 0; w.committed.Scan(); n++ {
			reported++
			if n == 7*i {
				require.NoError(t, w.Process.Kill())
			}
		}
		require.ErrorContains(t, w.Wait(), "killed")
	}
	s := open(t, dir)
	records := collect(t, s.Records(t.Context()))
	assert.GreaterOrEqual(t, len(records), reported)
	assert.Len(t, drain(t, s), 3*len(records))
	var integrity string
	require.NoError(t, database(t, dir).QueryRow("PRAGMA integrity_check").Scan(&integrity))
	assert.Equal(t, "ok", integrity)
}
