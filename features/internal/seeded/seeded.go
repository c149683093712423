// Package seeded gives tests the checkpoints that scripts/reference_features.py made from a seed, and the vectors
// that the authors' code computes for the sample clip.
package seeded

import (
	"compress/gzip"
	"embed"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
)

//go:embed testdata
var files embed.FS

// Reference is one checkpoint's.
type Reference struct {
	// Tensors is empty where the weights are real.
	Tensors []Tensor
	// Rows holds some of the vectors as float16, by their numbers.
	Rows map[int][]byte
}

// Tensor is filled with values that lie within Spread of Centre.
type Tensor struct {
	Name           string
	Shape          []uint64
	Centre, Spread float32
}

// Load reads a reference, such as "c3d-pickle".
func Load(t testing.TB, name string) (r Reference) {
	t.Helper()
	file, err := files.Open("testdata/" + name + ".json.gz")
	require.NoError(t, err)
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	require.NoError(t, json.NewDecoder(text).Decode(&r))
	return r
}

// Write saves tensors as safetensors, and returns the path. bench/classic.py makes the same values.
func Write(t testing.TB, tensors ...Tensor) string {
	t.Helper()
	views := map[string]safetensors.TensorView{}
	for _, tensor := range tensors {
		size, seed := uint64(1), crc32.ChecksumIEEE([]byte(tensor.Name))
		for _, extent := range tensor.Shape {
			size *= extent
		}
		values := make([]float32, size)
		for i := range values {
			x := seed + uint32(i)
			for _, factor := range [...]uint32{0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D} {
				x *= factor
				x ^= x >> 15
			}
			values[i] = (float32(x>>8)/(1<<23)-1)*tensor.Spread + tensor.Centre
		}
		var err error
		views[tensor.Name], err = safetensors.NewTensorView(safetensors.F32, tensor.Shape, nn.Bytes(values))
		require.NoError(t, err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "seeded.safetensors"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, safetensors.SerializeToWriter(views, nil, file))
	return file.Name()
}
