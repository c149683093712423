package nn

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func tensorFile(header string, data ...[]byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), slices.Concat(data...))
}

var layerFile = tensorFile(`{"__metadata__":{"format":"pt"},
	"net.0.weight":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]},
	"net.0.bias":{"dtype":"F16","shape":[1],"data_offsets":[8,10]},
	"steps":{"dtype":"I64","shape":[],"data_offsets":[10,18]}}`,
	Bytes([]float32{1.5, -2}), Halves([]float32{0.25}), Bytes([]int64{7}))

func openBytes(t *testing.T, data []byte) (*Safetensors, error) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return OpenSafetensors(path, "id")
}

func TestLayersBindToACheckpoint(t *testing.T) {
	file, err := openBytes(t, layerFile)
	require.NoError(t, err)
	linear := func(name string, out int) (*Graph, error) {
		return build(func(g *Graph) *Node { return g.Bind(file).At("net").Linear(name, g.Input(Float, 1, 2), out) })
	}
	g, err := linear("0", 1)
	require.NoError(t, err)
	assert.Equal(t, "net.0", g.Outputs[0].Name)
	for i, want := range [][]float32{{1.5, -2}, {0.25}} {
		values, err := g.Outputs[0].In[1+i].Op.(Constant).Load()
		require.NoError(t, err)
		assert.Equal(t, want, values)
	}
	_, err = linear("1", 1)
	require.EqualError(t, err, "net: the checkpoint has no tensor net.1.weight")
	_, err = linear("0", 3)
	require.EqualError(t, err, "net: tensor net.0.weight is [1 2], not [3 2]")
	_, err = file.Read("steps")
	require.ErrorContains(t, err, "situ reads F32, F16 and BF16")
}

func TestEveryCutOfACheckpointIsRefused(t *testing.T) {
	for length := range layerFile {
		_, err := openBytes(t, layerFile[:length])
		require.ErrorContains(t, err, "model.safetensors is not a whole safetensors file", length)
	}
}

// plain is a checkpoint of tensors that hold one value each.
type plain map[string]float32

func (plain) ID() string { return "plain" }

func (plain) Shape(name string) (Shape, bool) {
	if name == "conv.weight" {
		return Shape{1, 1, 1, 1}, true
	}
	return Shape{1}, true
}

func (p plain) Read(name string) ([]float32, error) { return []float32{p[name]}, nil }

func TestBatchNormFoldsIntoItsConvolution(t *testing.T) {
	c := plain{"conv.weight": 3, "bn.weight": 4, "bn.bias": 5, "bn.running_mean": 6, "bn.running_var": 0.25}
	g, err := build(func(g *Graph) *Node {
		return g.Bind(c).ConvNorm("conv", "bn", g.Input(Float, 1, 1, 1, 1), 1, Square(1, 1))
	})
	require.NoError(t, err)
	for i, want := range []float64{3 * 4 / 0.5, 5 - 6*4/0.5} {
		values, err := g.Outputs[0].In[1+i].Op.(Constant).Load()
		require.NoError(t, err)
		assert.InEpsilon(t, want, values[0], 1e-4)
	}
}

func TestRangesWidenAndSurviveEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranges, low, high := Ranges{}, math.Inf(1), math.Inf(-1)
		for _, v := range rapid.SliceOfN(rapid.Float32Range(-1000, 1000), 1, 9).Draw(t, "values") {
			ranges.Widen("layer", []float32{v, -1}, []float32{v, 1})
			low, high = min(low, float64(v)), max(high, float64(v))
		}
		data, err := ranges.Encode()
		require.NoError(t, err)
		decoded, err := DecodeRanges(data)
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{low, -1}, decoded["layer"].Low, 0.25)
		require.InDeltaSlice(t, []float64{high, 1}, decoded["layer"].High, 0.25)
	})
}

func FuzzSafetensors(f *testing.F) {
	f.Add(layerFile)
	for _, header := range []string{
		`null`, `{"a":null}`, `{"a":{"dtype":"F32","shape":[18446744073709551615,0],"data_offsets":[0,0]}}`,
		`{"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}}`, `{"a":{"dtype":"F32","shape":[1],"data_offsets":[4]}}`,
	} {
		f.Add(tensorFile(header, make([]byte, 4)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := readSafetensors(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "")
		if err != nil {
			return
		}
		for name := range file.tensors {
			shape, _ := file.Shape(name)
			if values, err := file.Read(name); err == nil {
				require.Len(t, values, shape.Size())
			}
		}
	})
}

func TestBFloats(t *testing.T) {
	assert.Equal(t, []float32{1, -3.140625}, FromBFloats([]byte{0x80, 0x3f, 0x49, 0xc0}))
}
