// Package numpy reads and writes NumPy's .npy files, and its .npz archives of them.
package numpy

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"situ/internal/nn"
)

const (
	magic = "\x93NUMPY"
	// maxMiB is the size of five hours of 2,048 floats at 25 a second.
	maxMiB = 4096
	// maxHeaderBytes is what NumPy allows.
	maxHeaderBytes = 10000
	maxTextBytes   = 1 << 20
)

// Array is numbers in row-major order. It has at least one, and all are finite.
type Array struct {
	Shape  nn.Shape
	Values []float32
}

// File is an .npz archive, or an .npy file, which is taken as an archive of one array with no name.
type File struct {
	members fs.FS
	// only is the member of an .npy file.
	only  string
	close func() error
}

// Open takes a file as an array if its name ends in .npy, and as an archive if not.
func Open(path string) (*File, error) {
	if strings.EqualFold(filepath.Ext(path), ".npy") {
		_, err := os.Stat(path)
		return &File{os.DirFS(filepath.Dir(path)), filepath.Base(path), func() error { return nil }}, err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	return &File{members: archive, close: archive.Close}, nil
}

// Close releases the file.
func (f *File) Close() error { return f.close() }

// Names lists the arrays, sorted.
func (f *File) Names() []string {
	if f.only != "" {
		return []string{""}
	}
	names, _ := fs.Glob(f.members, "*.npy") // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".npy")
	}
	return names
}

// Array reads an array of float16, float32, float64 or int64. If there is none of that name, the error is fs.ErrNotExist.
func (f *File) Array(name string) (Array, error) { return member(f, name, readArray) }

// Text reads an array that is one string.
func (f *File) Text(name string) (string, error) { return member(f, name, readText) }

func member[T any](f *File, name string, read func(io.Reader) (T, error)) (value T, err error) {
	path := name + ".npy"
	if f.only != "" && name == "" {
		path = f.only
	} else if !slices.Contains(f.Names(), name) {
		return value, fmt.Errorf("the array %s: %w", name, fs.ErrNotExist)
	}
	file, err := f.members.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if value, err = read(file); err != nil && name != "" {
		err = fmt.Errorf("the array %s: %w", name, err)
	}
	return value, err
}

type header struct {
	kind     string
	byColumn bool
	shape    nn.Shape
}

var (
	kindField  = regexp.MustCompile(`'descr': *'([^']*)'`)
	orderField = regexp.MustCompile(`'fortran_order': *(True|False)`)
	shapeField = regexp.MustCompile(`'shape': *\(([\dL, ]*)\)`)
	digits     = regexp.MustCompile(`\d+`)

	errForeign = errors.New("it is not a NumPy array of plain numbers")
)

func readHeader(r io.Reader) (h header, err error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return h, errForeign
	}
	length, width := make([]byte, 4), 4
	if version := start[len(magic)]; version == 1 {
		width = 2
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return h, errForeign
	}
	text := make([]byte, min(binary.LittleEndian.Uint32(length), maxHeaderBytes+1))
	_, err = io.ReadFull(r, text)
	kind, order, shape := kindField.FindSubmatch(text), orderField.FindSubmatch(text), shapeField.FindSubmatch(text)
	if err != nil || len(text) > maxHeaderBytes || kind == nil || order == nil || shape == nil {
		return h, errForeign
	}
	for _, field := range digits.FindAllString(string(shape[1]), -1) {
		extent, _ := strconv.Atoi(field) // One that is too great becomes the greatest int.
		h.shape = append(h.shape, extent)
	}
	h.kind, h.byColumn = string(kind[1]), string(order[1]) == "True"
	return h, nil
}

var widths = map[string]int{Float16: 2, Float32: 4, Float64: 8, Int64: 8}

func readArray(r io.Reader) (Array, error) {
	h, err := readHeader(r)
	if err != nil {
		return Array{}, err
	}
	width, size := widths[h.kind], 1.0
	for _, extent := range h.shape {
		size *= float64(extent)
	}
	switch {
	case width == 0:
		return Array{}, fmt.Errorf("its type is %q, not float16, float32, float64 or int64", h.kind)
	case !(size > 0):
		return Array{}, fmt.Errorf("it is empty, with the shape %v", h.shape)
	case size*float64(width) > maxMiB<<20:
		return Array{}, fmt.Errorf("it is over %d MiB, with the shape %v", maxMiB, h.shape)
	}
	// Memory grows with what is there, not with what the header claims.
	var values []float32
	for chunk := make([]byte, width*min(int(size), 1<<18)); len(values) < int(size); {
		n, err := io.ReadFull(r, chunk[:min(len(chunk), width*(int(size)-len(values)))])
		values = appendNumbers(values, h.kind, chunk[:n])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return Array{}, fmt.Errorf("it is cut off: it has %d values for the shape %v", len(values), h.shape)
		} else if err != nil {
			return Array{}, err
		}
	}
	// An archive checks a member's sum only at its end.
	if extra, err := r.Read(make([]byte, 1)); extra > 0 {
		return Array{}, fmt.Errorf("it has too many values for the shape %v", h.shape)
	} else if !errors.Is(err, io.EOF) {
		return Array{}, err
	}
	if slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
		return Array{}, errors.New("it has values that are not finite")
	}
	if h.byColumn {
		strides := make([]int, len(h.shape))
		for axis := range strides {
			strides[axis] = h.shape[:axis].Size()
		}
		values = nn.Strided(values, h.shape, strides)
	}
	return Array{h.shape, values}, nil
}

func appendNumbers(values []float32, kind string, raw []byte) []float32 {
	if kind == Float16 {
		return append(values, nn.FromHalves(raw)...)
	}
	from := len(values)
	values = append(values, make([]float32, len(raw)/widths[kind])...)
	added := values[from:]
	if kind == Float32 {
		copy(nn.Bytes(added), raw)
		return values
	}
	for i := range added {
		bits := binary.LittleEndian.Uint64(raw[8*i:])
		if added[i] = float32(int64(bits)); kind == Float64 {
			added[i] = float32(math.Float64frombits(bits))
		}
	}
	return values
}

func readText(r io.Reader) (string, error) {
	h, err := readHeader(r)
	if err != nil {
		return "", err
	}
	if !strings.HasPrefix(h.kind, "<U") || len(h.shape) > 0 {
		return "", errors.New("it is not one string")
	}
	raw, err := io.ReadAll(io.LimitReader(r, maxTextBytes+1))
	if len(raw) > maxTextBytes {
		return "", errors.New("it is too long")
	}
	text := make([]rune, len(raw)/4)
	copy(nn.Bytes(text), raw)
	return string(text), err
}
