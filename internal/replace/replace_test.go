package replace

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSweepTakesOnlyWhatWasPending(t *testing.T) {
	dir := t.TempDir()
	path, users := filepath.Join(dir, "model"), filepath.Join(dir, ".model2")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	require.NoError(t, os.WriteFile(users, nil, 0o600))
	files := func() []string {
		names, err := filepath.Glob(filepath.Join(dir, "*"))
		require.NoError(t, err)
		return names
	}
	require.ErrorIs(t, File(path, func(io.Writer) error {
		require.Len(t, files(), 3)
		Sweep(path) // As the next run would, had this one been killed here.
		assert.Equal(t, []string{users, path}, files())
		return io.ErrShortWrite
	}), io.ErrShortWrite)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(content))
}
