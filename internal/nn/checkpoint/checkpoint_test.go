package checkpoint

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/internal/nn"
)

// samples returns the files that scripts/reference_formats.py wrote, which all hold the same tensors.
func samples(t testing.TB) map[string][]byte {
	paths, _ := filepath.Glob("testdata/*.[ps]*")
	require.Len(t, paths, 11)
	all := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		all[path] = data
	}
	return all
}

func readBytes(data []byte) (File, error) {
	tensors, err := read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), string(data)+"\x00")
	return pickled{tensors: tensors}, err
}

func TestEveryFormatGivesTheSameTensors(t *testing.T) {
	want := make([]float32, 24)
	for i := range want {
		want[i] = float32(i) / 4
	}
	for path := range samples(t) {
		file, err := Open(path, "id")
		require.NoError(t, err)
		require.Equal(t, []string{"net.half", "net.steps", "net.strided", "net.weight"}, file.Names(), path)
		for _, name := range []string{"net.half", "net.strided", "net.weight"} {
			shape, _ := file.Shape(name)
			assert.Equal(t, nn.Shape{2, 3, 4}, shape, path)
			values, err := file.Read(name)
			require.NoError(t, err, path)
			assert.Equal(t, want, values, "%s of %s", name, path)
		}
		_, err = file.Read("net.steps")
		assert.ErrorContains(t, err, "tensor net.steps has type", path)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for path, data := range samples(t) {
		for length := 4; length < len(data) && !strings.HasSuffix(path, ".safetensors"); length++ {
			_, err := readBytes(data[:length])
			require.ErrorContains(t, err, "is cut off", "%d bytes of %s", length, path)
		}
	}
}

func TestOtherFilesAreToldApart(t *testing.T) {
	module, err := os.ReadFile("testdata/module.refused")
	require.NoError(t, err)
	marker := filepath.Join(t.TempDir(), "ran")
	for content, want := range map[string]string{
		"":                "is not a checkpoint",
		"<!DOCTYPE html>": "is not a checkpoint",
		"version https://git-lfs.github.com/spec/v1\n": "Git LFS",
		"\x1f\x8b\x08": "is an archive",
		string(module): "state_dict()",
		"\x80\x04\x8e\xff\xff\xff\xff\xff\xff\xff\x7f": "is cut off",
		"cos\nmkdir\n(S'" + marker + "'\ntR.":          "holds no dictionary of tensors",
		"}q\x00U\x01ah\x00s.":                          "holds no dictionary of tensors", // It contains itself.
		"(" + strings.Repeat("N", maxOperations):       "5 million",
	} {
		path := filepath.Join(t.TempDir(), "weights")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := Open(path, "")
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
	}
	assert.NoDirExists(t, marker)
}

func FuzzRead(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := readBytes(data)
		for _, name := range file.Names() {
			if values, err := file.Read(name); err == nil {
				shape, _ := file.Shape(name)
				require.Len(t, values, shape.Size())
			}
		}
	})
}
