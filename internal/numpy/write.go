package numpy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"time"

	"situ/internal/nn"
)

// NumPy's names for the types.
const (
	Float16 = "<f2"
	Float32 = "<f4"
	Float64 = "<f8"
	Int64   = "<i8"
)

// Source is an array to be written once. Its bytes are streamed, so they need not fit in memory.
type Source struct {
	// Name is for an archive.
	Name, Type string
	Shape      nn.Shape
	Data       io.Reader
}

// Floats makes a source of float32.
func Floats(name string, values []float32, shape ...int) Source {
	return Source{name, Float32, shape, bytes.NewReader(nn.Bytes(values))}
}

// Text makes a source that NumPy reads as a string.
func Text(name, text string) Source {
	runes := []rune(text)
	return Source{name, fmt.Sprint("<U", len(runes)), nil, bytes.NewReader(nn.Bytes(runes))}
}

// Write writes an .npy file.
func Write(w io.Writer, s Source) error {
	const alignment, preamble = 64, magic + "\x01\x00"
	var extents string
	for _, extent := range s.Shape {
		extents += fmt.Sprint(extent, ",")
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", s.Type, extents)
	text += strings.Repeat(" ", alignment-1-(len(preamble)+2+len(text))%alignment) + "\n"
	start := append(binary.LittleEndian.AppendUint16([]byte(preamble), uint16(len(text))), text...)
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(start), s.Data))
	return err
}

// WriteArchive writes an .npz file. Equal arrays give equal bytes.
func WriteArchive(w io.Writer, sources ...Source) error {
	archive := zip.NewWriter(w)
	for _, s := range sources {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: s.Name + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err != nil {
			return err
		}
		if err := Write(file, s); err != nil {
			return err
		}
	}
	return archive.Close()
}
