package cpu

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"situ/internal/nn"
)

// dynamic is the extent of an axis that is known only at run time.
const dynamic = -1

// model accumulates a network in OpenVINO's IR, version 11: XML, and the weights that it points into.
type model struct {
	layers, edges strings.Builder
	count         int
	size          int
	fills         []func(weights []byte) error
	// first is the first layer, which is the first input.
	first port
}

// port is a layer's first output.
type port struct {
	layer, index int
	shape        nn.Shape
}

// layer adds an operation of the given kind, such as "opset1/Add". OpenVINO infers types and shapes itself.
func (m *model) layer(kind, attributes string, shape nn.Shape, in ...port) port {
	version, operation, _ := strings.Cut(kind, "/")
	id := m.count
	m.count++
	fmt.Fprintf(&m.layers, `<layer id="%d" name="%s%[1]d" type="%[2]s" version="%s"><data %s/><input>`, id, operation, version, attributes)
	for i, from := range in {
		fmt.Fprintf(&m.layers, `<port id="%d"/>`, i)
		fmt.Fprintf(&m.edges, `<edge from-layer="%d" from-port="%d" to-layer="%d" to-port="%d"/>`, from.layer, from.index, id, i)
	}
	m.layers.WriteString("</input>")
	if operation != "Result" {
		fmt.Fprintf(&m.layers, `<output><port id="%d" precision="FP32"/></output>`, len(in))
	}
	m.layers.WriteString("</layer>\n")
	if id == 0 {
		m.first = port{id, 0, shape}
	}
	return port{id, len(in), shape}
}

// region is a constant's place in the weights.
type region struct{ offset, size int }

func (r region) in(weights []byte) []byte { return weights[r.offset : r.offset+r.size] }

// reserve adds a constant of "f32", "i64" or "i8", whose values a fill must write.
func (m *model) reserve(element string, shape ...int) (port, region) {
	const alignment = 64
	r := region{m.size, nn.Shape(shape).Size() * map[string]int{"f32": 4, "i64": 8, "i8": 1}[element]}
	m.size += (r.size + alignment - 1) / alignment * alignment
	attributes := fmt.Sprintf(`element_type="%s" shape="%s" offset="%d" size="%d"`, element, list(shape), r.offset, r.size)
	return m.layer("opset1/Const", attributes, shape), r
}

func (m *model) constant(element string, load func() ([]byte, error), shape ...int) port {
	p, r := m.reserve(element, shape...)
	m.fills = append(m.fills, func(weights []byte) error {
		raw, err := load()
		copy(r.in(weights), raw)
		return err
	})
	return p
}

func (m *model) floats(values []float32, shape ...int) port {
	return m.constant("f32", func() ([]byte, error) { return nn.Bytes(values), nil }, shape...)
}

func (m *model) scalar(value float32) port { return m.floats([]float32{value}) }

func (m *model) ints(values ...int) port {
	return m.constant("i64", func() ([]byte, error) { return nn.Bytes(wide(values)), nil }, len(values))
}

func (m *model) elementwise(operation string, x, y port) port {
	return m.layer("opset1/"+operation, `auto_broadcast="numpy"`, x.shape, x, y)
}

// reshape infers the last dynamic extent. Any before it keep the extent that x has there.
func (m *model) reshape(x port, shape ...int) port {
	target, copies := slices.Clone(shape), false
	for axis, extent := range shape {
		if extent == dynamic && slices.Contains(shape[axis+1:], dynamic) {
			target[axis], copies = 0, true
		}
	}
	return m.layer("opset1/Reshape", fmt.Sprintf(`special_zero="%t"`, copies), shape, x, m.ints(target...))
}

func (m *model) transpose(x port, order ...int) port {
	shape := make(nn.Shape, len(order))
	for i, axis := range order {
		shape[i] = x.shape[axis]
	}
	return m.layer("opset1/Transpose", "", shape, x, m.ints(order...))
}

// slice keeps as many as the first input is long, if end-start is dynamic.
func (m *model) slice(x port, axis, start, end int) port {
	stop := m.ints(end)
	if end-start == dynamic {
		extents := m.layer("opset3/ShapeOf", `output_type="i64"`, nn.Shape{len(m.first.shape)}, m.first)
		stop = m.elementwise("Add", m.slice(extents, 0, 1, 2), m.ints(start))
	}
	return m.layer("opset8/Slice", "", x.shape.With(axis, end-start), x, m.ints(start), stop, m.ints(1), m.ints(axis))
}

func (m *model) toFloat(x port) port {
	return m.layer("opset1/Convert", `destination_type="f32"`, x.shape, x)
}

func (m *model) xml() string {
	return `<net name="situ" version="11"><layers>` + m.layers.String() + "</layers><edges>" + m.edges.String() + "</edges></net>"
}

func (m *model) writeWeights(weights []byte) error {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for _, fill := range m.fills {
		group.Go(func() error { return fill(weights) })
	}
	return group.Wait()
}

func (m *model) save(xmlPath, weightsPath string) error {
	// Outside Go's heap, which would grow by as much again before it collected anything.
	weights, err := unix.Mmap(-1, 0, m.size+1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Munmap(weights) }()
	if err := m.writeWeights(weights); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(xmlPath, []byte(m.xml()), 0o600), os.WriteFile(weightsPath, weights, 0o600))
}

func list(values []int) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = strconv.Itoa(v)
	}
	return strings.Join(texts, ",")
}

func wide(values []int) []int64 {
	out := make([]int64, len(values))
	for i, v := range values {
		out[i] = int64(v)
	}
	return out
}
