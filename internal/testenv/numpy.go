package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/internal/numpy"
)

// SaveArrays writes one array to an .npy file, or several to an .npz file, and returns the path.
func SaveArrays(t testing.TB, path string, arrays ...numpy.Source) string {
	file, err := os.Create(path)
	require.NoError(t, err)
	if filepath.Ext(path) == ".npy" {
		require.NoError(t, numpy.Write(file, arrays[0]))
	} else {
		require.NoError(t, numpy.WriteArchive(file, arrays...))
	}
	require.NoError(t, file.Close())
	return path
}
