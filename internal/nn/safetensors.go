package nn

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

const maxHeaderBytes = 100 << 20

// Safetensors is a checkpoint whose tensors are read one at a time, when they are needed.
type Safetensors struct {
	id      string
	data    *io.SectionReader
	tensors map[string]*safetensors.TensorInfo
}

// OpenSafetensors reads a file's header. The id, such as a checksum, must identify its contents.
// The file closes when the checkpoint and the graphs that are bound to it become garbage.
func OpenSafetensors(path, id string) (*Safetensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	s, err := readSafetensors(io.NewSectionReader(file, 0, info.Size()), id)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole safetensors file: %w", path, err)
	}
	return s, nil
}

func readSafetensors(file *io.SectionReader, id string) (*Safetensors, error) {
	var length uint64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	if length > min(maxHeaderBytes, uint64(file.Size()-8)) {
		return nil, errors.New("its header is too long")
	}
	var header safetensors.Metadata
	if err := json.NewDecoder(io.LimitReader(file, int64(length))).Decode(&header); err != nil {
		return nil, err
	}
	start := 8 + int64(length)
	s := &Safetensors{id: id, data: io.NewSectionReader(file, start, file.Size()-start), tensors: header.Tensors()}
	for name, t := range s.tensors {
		size := float64(t.DType.Size())
		for _, extent := range t.Shape {
			size *= float64(extent)
		}
		from, to := t.DataOffsets[0], t.DataOffsets[1]
		if from > to || to > uint64(s.data.Size()) || float64(to-from) != size {
			return nil, fmt.Errorf("tensor %s is cut short", name)
		}
	}
	return s, nil
}

// ID implements Checkpoint.
func (s *Safetensors) ID() string { return s.id }

// Names lists the tensors, sorted.
func (s *Safetensors) Names() []string { return slices.Sorted(maps.Keys(s.tensors)) }

// Shape implements Checkpoint.
func (s *Safetensors) Shape(name string) (Shape, bool) {
	t, ok := s.tensors[name]
	if !ok {
		return nil, false
	}
	shape := make(Shape, len(t.Shape))
	for i, extent := range t.Shape {
		shape[i] = int(extent)
	}
	return shape, true
}

// Read implements Checkpoint.
func (s *Safetensors) Read(name string) ([]float32, error) {
	shape, ok := s.Shape(name)
	if !ok {
		return nil, fmt.Errorf("the checkpoint has no tensor %s", name)
	}
	t := s.tensors[name]
	stored := io.NewSectionReader(s.data, int64(t.DataOffsets[0]), int64(t.DataOffsets[1]-t.DataOffsets[0]))
	switch t.DType {
	case safetensors.F32:
		values := make([]float32, shape.Size())
		_, err := io.ReadFull(stored, Bytes(values))
		return values, err
	case safetensors.F16:
		raw, err := io.ReadAll(stored)
		return FromHalves(raw), err
	case safetensors.BF16:
		raw, err := io.ReadAll(stored)
		return FromBFloats(raw), err
	default:
		return nil, fmt.Errorf("tensor %s has type %s; situ reads F32, F16 and BF16", name, t.DType)
	}
}

// Stored is a tensor to be written: float32, or float64 if it is Wide.
type Stored struct {
	Name  string
	Wide  bool
	Shape Shape
	Data  io.Reader
}

// WriteSafetensors streams tensors in their order, which the library cannot. The metadata must encode as a JSON object of strings.
func WriteSafetensors(w io.Writer, metadata any, tensors []Stored) error {
	header, parts, offset := map[string]any{"__metadata__": metadata}, []io.Reader{}, 0
	for _, t := range tensors {
		dtype, end := "F32", offset+4*t.Shape.Size()
		if t.Wide {
			dtype, end = "F64", offset+8*t.Shape.Size()
		}
		header[t.Name] = map[string]any{"dtype": dtype, "shape": append([]int{}, t.Shape...), "data_offsets": []int{offset, end}}
		parts, offset = append(parts, t.Data), end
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

// Strided returns, in order, the elements of a tensor that lies in values with the given strides.
func Strided(values []float32, shape Shape, strides []int) []float32 {
	out := make([]float32, shape.Size())
	for i := range out {
		from := 0
		for axis, rest := len(shape)-1, i; axis >= 0; axis, rest = axis-1, rest/shape[axis] {
			from += rest % shape[axis] * strides[axis]
		}
		out[i] = values[from]
	}
	return out
}

// Bytes views numbers as their bytes, which are little-endian on every supported machine.
func Bytes[T float32 | float64 | int32 | int64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// Halves encodes values as little-endian float16.
func Halves(values []float32) []byte {
	raw := make([]byte, 2*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint16(raw[2*i:], float16.Fromfloat32(v).Bits())
	}
	return raw
}

// FromBFloats decodes little-endian bfloat16, which is the upper half of a float32.
func FromBFloats(raw []byte) []float32 {
	values := make([]float32, len(raw)/2)
	for i := range values {
		values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
	}
	return values
}

// FromHalves decodes little-endian float16.
func FromHalves(raw []byte) []float32 {
	values := make([]float32, len(raw)/2)
	for i := range values {
		values[i] = float16.Frombits(binary.LittleEndian.Uint16(raw[2*i:])).Float32()
	}
	return values
}
