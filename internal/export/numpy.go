package export

import (
	"encoding/json"
	"io"
	"os"

	"situ/internal/numpy"
)

// writeNPZ keeps the notes in a member of their own.
func writeNPZ(w io.Writer, t *table) error {
	return numpy.WriteArchive(w, append(t.arrays(), numpy.Text("meta", t.notes.json()))...)
}

func readNPZ(path string) (n notes, err error) {
	file, err := numpy.Open(path)
	if err != nil {
		return n, err
	}
	defer file.Close()
	text, err := file.Text("meta")
	if err != nil {
		return n, err
	}
	return n, json.Unmarshal([]byte(text), &n)
}

func writeNPY(w io.Writer, t *table) error { return numpy.Write(w, t.arrays()[0]) }

// writeSidecar writes all that a .npy file has no room for.
func writeSidecar(w io.Writer, t *table) error {
	return json.NewEncoder(w).Encode(struct {
		notes
		Start []float64 `json:"start"`
		End   []float64 `json:"end"`
	}{t.notes, t.start, t.end})
}

func readSidecar(path string) (n notes, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return n, err
	}
	return n, json.Unmarshal(content, &n)
}
