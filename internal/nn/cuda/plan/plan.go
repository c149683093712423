// Package plan turns a graph into the steps that a card runs: fused, channels last, in planned memory.
// It needs no card.
//
// A plan is for one item. In a batch of n, each buffer in the arena starts at n times its offset,
// and holds its n items one after another.
package plan

import (
	"fmt"
	"slices"

	"situ/internal/nn"
)

// Plan is a graph, ready for a card.
type Plan struct {
	Steps   []Step
	Inputs  []Input
	Outputs []*Buffer // Of float32.
	Weights []*Buffer
	// ArenaBytes is the working memory for each item, and WeightBytes that of all the weights.
	ArenaBytes, WeightBytes int
	// Source is the CUDA C++ of the steps' kernels.
	Source string
}

// Input is where an item's value goes.
type Input struct {
	Values *Buffer
	// Views is set for pictures. It holds nn.ViewBytes for each, which are zeros where Values has the picture.
	Views *Buffer
}

// Buffer is a stretch of the arena, or of the weights.
type Buffer struct {
	Offset, Bytes int
	// Load is set for weights.
	Load func() ([]byte, error)
}

// Ref is a place in a buffer, in bytes.
type Ref struct {
	Buffer *Buffer
	Offset int
}

// Step is one launch. It writes its first argument and reads the others.
type Step struct {
	// Name is for messages.
	Name string
	// Op is a Kernel, MatMul or Conv.
	Op   any
	Args []Ref
	// Batched steps do their work once for each item.
	Batched bool
}

// Kernel calls a function of Source with the step's arguments, and then the number of threads.
type Kernel struct {
	Function string
	Threads  int
}

// MatMul is y = x wᵀ + bias + residual, in rows. Its arguments are y, x, w, bias and perhaps the
// residual. Each of their rows starts at a multiple of 16 bytes.
type MatMul struct {
	Rows, In, Out int
	// XStride and ResidualStride are the elements from one row to the next.
	XStride, ResidualStride int
	Single, ReLU            bool
}

// Conv is a dense convolution in half precision, padded alike on both sides, with MatMul's arguments.
// Shapes are [N, C, H, W], and are stored with the channels last.
type Conv struct {
	nn.Window
	In, Out nn.Shape
	ReLU    bool
}

// planner lowers each node when its value is first needed, so that its consumer can absorb it instead.
type planner struct {
	*Plan
	source
	element element
	users   map[*nn.Node][]*nn.Node
	values  map[*nn.Node]tensor
	// projections lists, for each node, the linear layers that take it straight to attention.
	projections map[*nn.Node][]*nn.Node
	views       map[*nn.Node]tensor
}

// New plans a graph in half precision, or in single if it is Exact. The painter is as nn.CardPictures describes.
func New(g *nn.Graph, painter string) (*Plan, error) {
	p := &planner{
		Plan: &Plan{}, source: newSource(painter), element: half,
		users: map[*nn.Node][]*nn.Node{}, values: map[*nn.Node]tensor{}, views: map[*nn.Node]tensor{},
	}
	if g.Exact {
		p.element = single
	}
	for _, n := range g.Nodes {
		for _, in := range n.In {
			p.users[in] = append(p.users[in], n)
		}
		if isProduct(n) && !allConstant(n.In[1:]) {
			return nil, fmt.Errorf("%s: on a card, a layer's weights must be constants", g.Name)
		}
	}
	for _, n := range g.Outputs {
		p.users[n] = append(p.users[n], n)
	}
	p.findProjections(g)
	for _, n := range g.Inputs {
		p.input(n)
	}
	batched := slices.ContainsFunc(g.Inputs, func(n *nn.Node) bool { return n.Batched })
	for _, n := range g.Outputs {
		out := newTensor(single, batched, n.Shape)
		p.copy("output", out, p.value(n))
		p.Outputs = append(p.Outputs, out.buffer)
	}
	p.place()
	p.Source = p.text.String()
	return p.Plan, nil
}

func (p *planner) input(n *nn.Node) {
	t := newTensor(map[nn.Type]element{nn.Float: single, nn.Int: integer, nn.Byte: octet}[n.Type], n.Batched, n.Shape)
	in := Input{Values: t.buffer}
	switch {
	case n.Type == nn.Byte:
		p.views[n] = newTensor(octet, true, nn.Shape{n.Shape[0], nn.ViewBytes})
		in.Views = p.views[n].buffer
	case n.Type == nn.Float && p.element != single:
		t = p.copied("input", t)
	}
	p.Inputs, p.values[n] = append(p.Inputs, in), t
}

func (p *planner) step(name string, op any, args ...tensor) {
	s := Step{Name: name, Op: op, Batched: args[0].batched}
	for _, t := range args {
		s.Args = append(s.Args, Ref{t.buffer, t.offset * t.element.bytes})
	}
	p.Steps = append(p.Steps, s)
}

// private reports whether one operation alone reads n.
func (p *planner) private(n *nn.Node) bool { return len(p.users[n]) == 1 }
