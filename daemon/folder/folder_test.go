package folder

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsCompleteWhenClosedAndUnchanged(t *testing.T) {
	w, now := Watcher{Path: t.TempDir()}, time.Now()
	after := func(d time.Duration) []File {
		now = now.Add(d)
		files, err := w.Scan(now)
		require.NoError(t, err)
		return files
	}
	path := filepath.Join(w.Path, "a.mp4")
	assert.Empty(t, after(0))
	file, err := os.Create(path)
	require.NoError(t, err)
	_, err = file.WriteString("some")
	require.NoError(t, err)
	assert.Empty(t, after(0))
	assert.Empty(t, after(time.Hour), "it is still open")
	_, err = file.WriteString("more")
	require.NoError(t, err)
	require.NoError(t, file.Close())
	assert.Empty(t, after(time.Hour), "it has changed")
	assert.Empty(t, after(4*time.Second))
	complete := after(time.Second)
	require.Len(t, complete, 1)
	assert.True(t, w.Unchanged(complete[0]))

	require.NoError(t, os.Rename(path, filepath.Join(w.Path, "b.mp4")))
	assert.False(t, w.Unchanged(complete[0]))
	assert.Equal(t, complete[0].Mark(), after(0)[0].Mark())

	require.NoError(t, os.RemoveAll(w.Path))
	_, err = w.Scan(now)
	require.ErrorIs(t, err, fs.ErrNotExist)
}
