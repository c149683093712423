package testenv

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// NPY writes an array of float32 as NumPy does. The shape is as in "5, 2".
func NPY(shape string, values []float32) []byte {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }\n", shape)
	data := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	data, _ = binary.Append(append(data, header...), binary.LittleEndian, values)
	return data
}

// NPZ gathers named arrays.
func NPZ(t testing.TB, arrays map[string][]byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, data := range arrays {
		w, err := archive.Create(name + ".npy")
		require.NoError(t, err)
		_, err = w.Write(data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}
