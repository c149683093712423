package rows

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/numpy"
	"situ/internal/testenv"
)

func read(t *testing.T, name string, arrays ...numpy.Source) ([]Frame, error) {
	return Read(testenv.SaveArrays(t, filepath.Join(t.TempDir(), name), arrays...), 10)
}

func TestReadsBothKindsOfFile(t *testing.T) {
	for _, name := range []string{"a.npy", "a.npz"} {
		frames, err := read(t, name, numpy.Floats("arr_0", []float32{1, 2, 3, 4}, 2, 2))
		require.NoError(t, err)
		assert.Equal(t, []Frame{{2.5, [][]float32{{1, 2}}}, {7.5, [][]float32{{3, 4}}}}, frames)
	}

	frames, err := read(t, "a.npz", numpy.Floats("features", []float32{1, 2, 3, 4}, 2, 2, 1), numpy.Floats("start", []float32{0, 2}, 2), numpy.Floats("end", []float32{2, 3}, 2))
	require.NoError(t, err)
	assert.Equal(t, []Frame{{1, [][]float32{{1}, {2}}}, {2.5, [][]float32{{3}, {4}}}}, frames)
	assert.Equal(t, frames[:1], Between(frames, 0, 2))
	assert.Equal(t, frames[1:], Between(frames, 8, 10))
}

func TestBadFiles(t *testing.T) {
	row := func(name string) numpy.Source { return numpy.Floats(name, []float32{1, 2}, 1, 2) }
	_, err := read(t, "a.npy", numpy.Floats("", []float32{1, 2}, 2))
	require.ErrorContains(t, err, "are [2], not [frames, dim]")
	_, err = read(t, "a.npz", row("one"), row("other"))
	require.ErrorContains(t, err, "the array features")
	_, err = read(t, "a.npz", row("features"), row("start"))
	require.ErrorContains(t, err, "a start and an end for each")
}

func TestPoolsWhatMatchesBest(t *testing.T) {
	frames, query := []Frame{{Regions: [][]float32{{0, 8}, {40, 40}}}, {Regions: [][]float32{{0, 4}, {2, 0}}}}, []float32{1, 0}
	assert.Equal(t, []float32{10.5, 13}, Pool(frames, nil, 0, 0))
	assert.Equal(t, []float32{1, 2}, Pool(frames, query, 1, 0))
	assert.Equal(t, []float32{21, 20}, Pool(frames, query, 0, 1))
	assert.Equal(t, []float32{2, 0}, Pool(frames, query, 1, 1))
}
