package rows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"situ/internal/nn"
)

// maxArrayMiB is far above a clip's features at every frame.
const maxArrayMiB = 1024

type array struct {
	shape  nn.Shape
	values []float32
}

var (
	npyType  = regexp.MustCompile(`'descr': *'([^']*)'`)
	npyShape = regexp.MustCompile(`'shape': *\(([^)]*)\)`)
)

// readArray reads NumPy's .npy format.
func readArray(r io.Reader) (a array, err error) {
	data, err := io.ReadAll(io.LimitReader(r, maxArrayMiB<<20+1))
	if err != nil {
		return a, err
	}
	header, raw, _ := bytes.Cut(data[min(10, len(data)):], []byte("\n"))
	kind, extents := npyType.FindSubmatch(header), npyShape.FindSubmatch(header)
	switch {
	case len(data) > maxArrayMiB<<20:
		return a, fmt.Errorf("it is over %d MiB", maxArrayMiB)
	case !bytes.HasPrefix(data, []byte("\x93NUMPY")) || kind == nil || extents == nil:
		return a, errors.New("it is not a NumPy array")
	case !bytes.Contains(header, []byte("False")):
		return a, errors.New("it is in Fortran's order; save it with numpy.ascontiguousarray")
	}
	if a.values, err = numbers(string(kind[1]), raw); err != nil {
		return a, err
	}
	size := 1.0
	for _, field := range strings.Fields(strings.ReplaceAll(string(extents[1]), ",", " ")) {
		extent, _ := strconv.Atoi(field)
		a.shape, size = append(a.shape, extent), size*float64(max(extent, 0))
	}
	switch {
	case size == 0 || size != float64(len(a.values)):
		return a, fmt.Errorf("it has %d values for the shape %v", len(a.values), a.shape)
	case slices.ContainsFunc(a.values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }):
		return a, errors.New("it has values that are not finite")
	}
	return a, nil
}

func numbers(kind string, raw []byte) ([]float32, error) {
	switch kind {
	case "<f2":
		return nn.FromHalves(raw), nil
	case "<f4":
		values := make([]float32, len(raw)/4)
		copy(nn.Bytes(values), raw)
		return values, nil
	case "<f8", "<i8":
		values := make([]float32, len(raw)/8)
		for i := range values {
			bits := binary.LittleEndian.Uint64(raw[8*i:])
			if values[i] = float32(int64(bits)); kind == "<f8" {
				values[i] = float32(math.Float64frombits(bits))
			}
		}
		return values, nil
	}
	return nil, fmt.Errorf("its type is %q, not float16, float32, float64 or int64", kind)
}
