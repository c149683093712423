package rows

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/testenv"
)

func read(t *testing.T, name string, content []byte) ([]Frame, error) {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return Read(path, 10)
}

func TestReadsBothKindsOfFile(t *testing.T) {
	frames, err := read(t, "a.npy", testenv.NPY("2, 2", []float32{1, 2, 3, 4}))
	require.NoError(t, err)
	assert.Equal(t, []Frame{{2.5, [][]float32{{1, 2}}}, {7.5, [][]float32{{3, 4}}}}, frames)

	frames, err = read(t, "a.npz", testenv.NPZ(t, map[string][]byte{
		"features": testenv.NPY("2, 2, 1", []float32{1, 2, 3, 4}), "start": testenv.NPY("2,", []float32{0, 2}), "end": testenv.NPY("2,", []float32{2, 3}),
	}))
	require.NoError(t, err)
	assert.Equal(t, []Frame{{1, [][]float32{{1}, {2}}}, {2.5, [][]float32{{3}, {4}}}}, frames)
	assert.Equal(t, frames[:1], Between(frames, 0, 2))
	assert.Equal(t, frames[1:], Between(frames, 8, 10))
}

func TestOtherTypes(t *testing.T) {
	for kind, raw := range map[string]string{"<f2": "\x00\x42", "<f8": "\x00\x00\x00\x00\x00\x00\x08\x40", "<i8": "\x03\x00\x00\x00\x00\x00\x00\x00"} {
		frames, err := read(t, "a.npy", append(bytes.Replace(testenv.NPY("1, 1", nil), []byte("<f4"), []byte(kind), 1), raw...))
		require.NoError(t, err)
		assert.Equal(t, [][]float32{{3}}, frames[0].Regions, kind)
	}
}

func TestBadFiles(t *testing.T) {
	good := testenv.NPY("1, 2", []float32{1, 2})
	for want, content := range map[string][]byte{
		"not a NumPy array":          []byte("1,2\n"),
		"1 values for the shape":     good[:len(good)-1],
		"Fortran's order":            bytes.Replace(good, []byte("False"), []byte("True"), 1),
		`its type is "|O8"`:          bytes.Replace(good, []byte("<f4"), []byte("|O8"), 1),
		"not finite":                 testenv.NPY("1, 1", []float32{float32(math.NaN())}),
		"are [2], not [frames, dim]": testenv.NPY("2,", []float32{1, 2}),
	} {
		_, err := read(t, "a.npy", content)
		assert.ErrorContains(t, err, want)
	}
	_, err := read(t, "a.npz", testenv.NPZ(t, map[string][]byte{"other": good}))
	require.ErrorContains(t, err, "the array features")
	_, err = read(t, "a.npz", testenv.NPZ(t, map[string][]byte{"features": good, "start": good}))
	require.ErrorContains(t, err, "a start and an end for each")
}

func TestPoolsWhatMatchesBest(t *testing.T) {
	frames, query := []Frame{{Regions: [][]float32{{0, 8}, {40, 40}}}, {Regions: [][]float32{{0, 4}, {2, 0}}}}, []float32{1, 0}
	assert.Equal(t, []float32{10.5, 13}, Pool(frames, nil, 0, 0))
	assert.Equal(t, []float32{1, 2}, Pool(frames, query, 1, 0))
	assert.Equal(t, []float32{21, 20}, Pool(frames, query, 0, 1))
	assert.Equal(t, []float32{2, 0}, Pool(frames, query, 1, 1))
}

func FuzzReadArray(f *testing.F) {
	f.Add(testenv.NPY("1, 2", []float32{1, 2}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := readArray(bytes.NewReader(data)); err == nil {
			require.Len(t, a.values, a.shape.Size())
		}
	})
}
