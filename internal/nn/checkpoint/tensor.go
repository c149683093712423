package checkpoint

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"situ/internal/nn"
)

// maxElements bounds a storage, and maxRank a tensor's axes.
const maxElements, maxRank = 1 << 34, 32

// storage is the values that one or more tensors view.
type storage struct {
	// element is PyTorch's name for their type, such as Float, or else NumPy's.
	element string
	data    *io.SectionReader
}

// tensor is a strided view of a storage. Its offset and strides count elements.
type tensor struct {
	*storage
	offset         int
	shape, strides nn.Shape
}

func extents(o *object) (shape nn.Shape) {
	must(len(o.items) <= maxRank, errDamaged)
	for i := range o.items {
		shape = append(shape, count(o, i))
	}
	return shape
}

func count(o *object, index int) int {
	n := item[int64](o, index)
	must(n >= 0 && n <= maxElements, errDamaged)
	return int(n)
}

// rowMajor returns the strides of elements that lie in order.
func rowMajor(shape nn.Shape) nn.Shape {
	strides := make(nn.Shape, len(shape))
	for axis := range shape {
		strides[axis] = shape[axis+1:].Size()
	}
	return strides
}

// array reads NumPy's description of an array, which holds its bytes.
func array(shape, dtype *object, byColumn bool, data any) *tensor {
	element := item[string](as[*object](dtype.state), 1) + item[string](dtype, 0)
	if known, ok := map[string]string{"<f4": "Float", "<f2": "Half"}[element]; ok {
		element = known
	}
	raw, _ := data.(string)
	if call, ok := data.(*object); ok && call.class == "_codecs.encode" { // Python 3's bytes, before protocol 3.
		raw, _ = charmap.ISO8859_1.NewEncoder().String(item[string](call, 0))
	}
	t := &tensor{storage: &storage{element, io.NewSectionReader(strings.NewReader(raw), 0, int64(len(raw)))}, shape: extents(shape)}
	if t.strides = rowMajor(t.shape); byColumn {
		for axis := range t.shape {
			t.strides[axis] = t.shape[:axis].Size()
		}
	}
	return t
}

func (t *tensor) read() ([]float32, error) {
	if !slices.Contains([]string{"Float", "Half", "BFloat16"}, t.element) {
		return nil, fmt.Errorf("has type %s; situ reads 32-bit and 16-bit floats", t.element)
	}
	width, size, reach := elementBytes[t.element], 1.0, 1.0
	for axis, extent := range t.shape {
		size, reach = size*float64(extent), reach+float64(extent-1)*float64(t.strides[axis])
	}
	if size == 0 {
		return nil, nil
	}
	if t.data == nil || (float64(t.offset)+max(size, reach))*float64(width) > float64(t.data.Size()) {
		return nil, errCutOff
	}
	stored := make([]float32, int(reach))
	raw := nn.Bytes(stored)[:int(reach)*width]
	if _, err := t.data.ReadAt(raw, int64(t.offset*width)); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	switch t.element {
	case "Half":
		stored = nn.FromHalves(raw)
	case "BFloat16":
		stored = nn.FromBFloats(raw)
	}
	if slices.Equal(t.strides, rowMajor(t.shape)) {
		return stored, nil
	}
	return nn.Strided(stored, t.shape, t.strides), nil
}
