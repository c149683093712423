package export

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
)

// writeSafetensors streams the features, which the library would hold in memory. The notes are the file's metadata.
func writeSafetensors(w io.Writer, t *table) error {
	header, parts, offset := map[string]any{"__metadata__": t.notes}, []io.Reader{}, int64(0)
	for _, a := range slices.Backward(t.arrays()) { // The widest type goes first, so that each is aligned.
		dtype := map[string]string{"<f4": "F32", "<f8": "F64"}[a.dtype]
		header[a.name] = map[string]any{"dtype": dtype, "shape": a.shape, "data_offsets": []int64{offset, offset + a.data.Size()}}
		parts, offset = append(parts, a.data), offset+a.data.Size()
	}
	encoded, err := json.Marshal(header)
	if err != nil {
		return err
	}
	encoded = append(encoded, strings.Repeat(" ", -len(encoded)&7)...)
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(encoded))), encoded...)); err != nil {
		return err
	}
	_, err = io.Copy(w, io.MultiReader(parts...))
	return err
}

func readSafetensors(path string) (notes, error) {
	file, err := os.Open(path)
	if err != nil {
		return notes{}, err
	}
	defer file.Close()
	var header struct {
		Notes notes `json:"__metadata__"`
	}
	err = json.NewDecoder(io.NewSectionReader(file, 8, maxNotes)).Decode(&header)
	return header.Notes, err
}
