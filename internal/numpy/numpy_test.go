package numpy

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
)

func encoded(t testing.TB, s Source) []byte {
	var file bytes.Buffer
	require.NoError(t, Write(&file, s))
	return file.Bytes()
}

func open(t *testing.T, name string, content []byte) *File {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	file, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	return file
}

func TestEachType(t *testing.T) {
	for kind, raw := range map[string]string{Float16: "\x00\x42", Float32: "\x00\x00\x40\x40", Float64: "\x00\x00\x00\x00\x00\x00\x08\x40", Int64: "\x03\x00\x00\x00\x00\x00\x00\x00"} {
		const count = 1<<18 + 5 // More than is read at once.
		a, err := open(t, "a.npy", encoded(t, Source{"", kind, nn.Shape{count}, strings.NewReader(strings.Repeat(raw, count))})).Array("")
		require.NoError(t, err)
		assert.Equal(t, []float32{3, 3, 3, 3, 3, 3}, a.Values[count-6:], kind)
	}
}

func TestColumnOrderInTheSecondVersion(t *testing.T) {
	const text = "{'descr': '<f4', 'fortran_order': True, 'shape': (2L, 3L), }\n"
	a, err := readArray(strings.NewReader(magic + "\x02\x00" + string(nn.Bytes([]int32{int32(len(text))})) + text + string(nn.Bytes([]float32{1, 4, 2, 5, 3, 6}))))
	require.NoError(t, err)
	assert.Equal(t, Array{nn.Shape{2, 3}, []float32{1, 2, 3, 4, 5, 6}}, a)
}

func TestArchive(t *testing.T) {
	var content bytes.Buffer
	require.NoError(t, WriteArchive(&content, Text("meta", "caméra"), Floats("a", []float32{1, 2}, 2, 1)))
	file := open(t, "a.npz", content.Bytes())
	assert.Equal(t, []string{"a", "meta"}, file.Names())
	text, err := file.Text("meta")
	require.NoError(t, err)
	assert.Equal(t, "caméra", text)
	a, err := file.Array("a")
	require.NoError(t, err)
	assert.Equal(t, Array{nn.Shape{2, 1}, []float32{1, 2}}, a)
	_, err = file.Array("b")
	require.ErrorIs(t, err, fs.ErrNotExist)

	_, err = open(t, "a.npz", bytes.Replace(content.Bytes(), nn.Bytes([]float32{1, 2}), nn.Bytes([]float32{1, 3}), 1)).Array("a")
	require.ErrorContains(t, err, "checksum")
}

func TestBadFiles(t *testing.T) {
	good := encoded(t, Floats("", []float32{1, 2}, 1, 2))
	for want, content := range map[string][]byte{
		"not a NumPy array":      []byte("1,2\n"),
		"1 values for the shape": good[:len(good)-1],
		"too many values":        encoded(t, Floats("", []float32{1, 2}, 1)),
		`its type is "|O8"`:      bytes.Replace(good, []byte("<f4"), []byte("|O8"), 1),
		"not finite":             encoded(t, Floats("", []float32{float32(math.NaN())}, 1)),
		"is empty":               encoded(t, Floats("", nil, 0, 4)),
		"over 4096 MiB":          encoded(t, Floats("", nil, 1<<40, 1<<40)),
	} {
		_, err := open(t, "a.npy", content).Array("")
		assert.ErrorContains(t, err, want)
	}
}

func FuzzReadArray(f *testing.F) {
	f.Add(encoded(f, Floats("", []float32{1, 2}, 1, 2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := readArray(bytes.NewReader(data)); err == nil {
			require.Len(t, a.Values, a.Shape.Size())
		}
	})
}
