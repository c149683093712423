package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/sinks/internal/fixture"
	"situ/sinks/store"
)

func TestDeletedPicturesLeaveTheFile(t *testing.T) {
	dir := t.TempDir()
	s, err := store.Open(dir)
	require.NoError(t, err)
	for _, source := range []string{"hall", "yard"} {
		jpeg := bytes.Repeat([]byte("picture of "+source), 1000)
		require.NoError(t, s.Commit(t.Context(), store.Change{Live: new(fixture.Live(source, 0)), Sight: store.Sight{Picture: jpeg}}))
	}
	count, err := s.DeletePictures(t.Context(), func(source, _ string) bool { return source == "hall" })
	require.NoError(t, err)
	assert.EqualValues(t, 1, count)
	require.NoError(t, s.Close())

	file, err := os.ReadFile(filepath.Join(dir, "situ.db"))
	require.NoError(t, err)
	assert.False(t, bytes.Contains(file, []byte("picture of hall")))
	assert.True(t, bytes.Contains(file, []byte("picture of yard")))
}
