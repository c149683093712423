package export

import (
	"encoding/json"
	"io"
	"os"
	"slices"

	"situ/internal/nn"
	"situ/internal/numpy"
)

// writeSafetensors makes the notes the file's metadata.
func writeSafetensors(w io.Writer, t *table) error {
	var tensors []nn.Stored
	for _, a := range slices.Backward(t.arrays()) { // The widest type goes first, so that each is aligned.
		tensors = append(tensors, nn.Stored{Name: a.Name, Wide: a.Type == numpy.Float64, Shape: a.Shape, Data: a.Data})
	}
	return nn.WriteSafetensors(w, t.notes, tensors)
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
