package export

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// npyPreamble is the magic and the version of the format, which the header's length follows.
const npyPreamble = "\x93NUMPY\x01\x00"

// writeArray writes NumPy's .npy.
func writeArray(w io.Writer, dtype string, shape []int, data io.Reader) error {
	const alignment = 64
	var extents string
	for _, extent := range shape {
		extents += fmt.Sprint(extent, ",")
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", dtype, extents)
	header += strings.Repeat(" ", alignment-1-(len(npyPreamble)+2+len(header))%alignment) + "\n"
	start := append(binary.LittleEndian.AppendUint16([]byte(npyPreamble), uint16(len(header))), header...)
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(start), data))
	return err
}

// writeNPZ keeps the notes in a member of their own, which NumPy reads as a string.
func writeNPZ(w io.Writer, t *table) error {
	archive, notes := zip.NewWriter(w), []rune(t.notes.json())
	for _, a := range append(t.arrays(), array{"meta", fmt.Sprint("<U", len(notes)), nil, littleEndian(notes)}) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.name + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err != nil {
			return err
		}
		if err := writeArray(member, a.dtype, a.shape, a.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

func readNPZ(path string) (n notes, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return n, err
	}
	defer archive.Close()
	member, err := archive.Open("meta.npy")
	if err != nil {
		return n, err
	}
	defer member.Close()
	content, err := io.ReadAll(io.LimitReader(member, maxNotes))
	if err != nil {
		return n, err
	}
	_, raw, _ := bytes.Cut(content[min(len(content), len(npyPreamble)+2):], []byte("\n"))
	text := make([]rune, len(raw)/4)
	if _, err := binary.Decode(raw, binary.LittleEndian, text); err != nil {
		return n, err
	}
	return n, json.Unmarshal([]byte(string(text)), &n)
}

func writeNPY(w io.Writer, t *table) error {
	features := t.arrays()[0]
	return writeArray(w, features.dtype, features.shape, features.data)
}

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
