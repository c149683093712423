package nn

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"io"
	random "math/rand/v2"
	"slices"
)

// Parameters is a checkpoint that learns. It takes each tensor from its base when a graph first binds it.
// It is not safe for concurrent use.
type Parameters struct {
	base  Checkpoint
	fresh Initialiser
	id    string
	all   []*parameter
	named map[string]*parameter
}

// parameter is one tensor. The last three are made when they are first needed.
type parameter struct {
	name                           string
	shape                          Shape
	values, gradient, mean, square []float32
}

// Initialiser gives the first values of a tensor that the base lacks in that shape, or nil if it should have been there.
type Initialiser func(name string, shape Shape) []float32

// NewParameters starts from a base, which may be nil.
func NewParameters(base Checkpoint, fresh Initialiser) *Parameters {
	return &Parameters{base: base, fresh: fresh, id: rand.Text(), named: map[string]*parameter{}}
}

// Normal draws count values. They depend on the seed and the name alone, and not on what was drawn before.
func Normal(seed uint64, name string, count int, deviation float64) []float32 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	source, values := random.New(random.NewPCG(seed, hash.Sum64())), make([]float32, count)
	for i := range values {
		values[i] = float32(source.NormFloat64() * deviation)
	}
	return values
}

func (p *Parameters) bind(g *Graph, name string, shape Shape) *Node {
	t, ok := p.named[name]
	if !ok {
		t = &parameter{name: name, shape: shape, values: p.first(g, name, shape)}
		p.all, p.named[name] = append(p.all, t), t
	}
	check(slices.Equal(t.shape, shape), "tensor %s is %v, not %v", name, t.shape, shape)
	load := func() ([]float32, error) { return p.Read(name) }
	return &Node{Op: Constant{ID: p.id + "/" + name, Load: load, learnt: t}, Shape: shape, graph: g}
}

func (p *Parameters) first(g *Graph, name string, shape Shape) []float32 {
	var found Shape
	if p.base != nil {
		found, _ = p.base.Shape(name)
	}
	if !slices.Equal(found, shape) {
		if values := p.fresh(name, shape); values != nil {
			return values
		}
		check(p.base != nil, "tensor %s has no first values", name)
	}
	values, err := g.Bind(p.base).Weight(name, shape...).Op.(Constant).Load()
	check(err == nil, "reading %s: %w", name, err)
	return values
}

// ID implements Checkpoint. It changes with the values.
func (p *Parameters) ID() string { return p.id }

// Shape implements Checkpoint.
func (p *Parameters) Shape(name string) (Shape, bool) {
	if t, ok := p.named[name]; ok {
		return t.shape, true
	}
	return nil, false
}

// Read implements Checkpoint.
func (p *Parameters) Read(name string) ([]float32, error) {
	if t, ok := p.named[name]; ok {
		return slices.Clone(t.values), nil
	}
	return nil, fmt.Errorf("the checkpoint has no tensor %s", name)
}

// Save writes the values as safetensors, which PyTorch can load.
func (p *Parameters) Save(w io.Writer) error {
	var tensors []Stored
	for _, t := range p.all {
		tensors = append(tensors, Stored{Name: t.name, Shape: t.shape, Data: bytes.NewReader(Bytes(t.values))})
	}
	return WriteSafetensors(w, map[string]string{"format": "pt"}, tensors)
}

// WriteValues writes the bare values, for ReadValues of parameters that the same network has bound.
func (p *Parameters) WriteValues(w io.Writer) (err error) {
	for _, t := range p.all {
		_, failure := w.Write(Bytes(t.values))
		err = cmp.Or(err, failure)
	}
	return err
}

// ReadValues reads what WriteValues wrote.
func (p *Parameters) ReadValues(r io.Reader) (err error) {
	p.id = rand.Text()
	for _, t := range p.all {
		_, failure := io.ReadFull(r, Bytes(t.values))
		err = cmp.Or(err, failure)
	}
	return err
}

// Gradient returns a tensor's gradient, as summed since the last step.
func (p *Parameters) Gradient(name string) []float32 { return p.named[name].slope() }

func (t *parameter) slope() []float32 {
	if t.gradient == nil {
		t.gradient = make([]float32, len(t.values))
	}
	return t.gradient
}
