// Package nn describes networks as graphs, which executors run.
//
// A graph is written for one item: a picture, a clip or a sentence. An executor batches items by
// stacking them along axis 0 of every node that depends on an input, so no operation may mix
// values along that axis.
package nn

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Shape lists a tensor's extents, outermost first.
type Shape []int

// Size is the number of elements.
func (s Shape) Size() int {
	size := 1
	for _, extent := range s {
		size *= extent
	}
	return size
}

// Last is the innermost extent.
func (s Shape) Last() int { return s[len(s)-1] }

// With returns a copy that has another extent at axis.
func (s Shape) With(axis, extent int) Shape {
	s = slices.Clone(s)
	s[axis] = extent
	return s
}

// Type is the type of a tensor's elements.
type Type int

// Only inputs have a type other than Float.
const (
	Float Type = iota
	Int
	Byte
)

// Node is the result of one operation.
type Node struct {
	Op    Op
	In    []*Node
	Shape Shape
	Type  Type
	// Name is the checkpoint's name for a convolution or linear layer.
	Name string
	// Batched is true where the node depends on an input.
	Batched bool

	graph *Graph
}

// Graph is a network with its weights bound.
type Graph struct {
	Name string
	// Nodes holds what the outputs depend on, each node after its arguments.
	Nodes           []*Node
	Inputs, Outputs []*Node
	// Ranges lets an executor run the layers that it names in int8.
	Ranges Ranges
	// Exact asks for single precision, whatever the executor's setting.
	Exact bool

	// learning is true while a Learner takes gradients, which is when dropout applies.
	learning bool
}

// buildError carries a mismatch of shapes or weights from an operation up to Build.
type buildError struct{ error }

func check(ok bool, format string, args ...any) {
	if !ok {
		panic(buildError{fmt.Errorf(format, args...)})
	}
}

// Build makes a graph from the outputs that define returns. It reads no weights.
func Build(name string, define func(g *Graph) []*Node) (g *Graph, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case buildError:
			g, err = nil, fmt.Errorf("%s: %w", name, failure.error)
		default:
			panic(failure)
		}
	}()
	g = &Graph{Name: name}
	g.Outputs = define(g)
	g.Nodes = ordered(slices.Concat(g.Inputs, g.Outputs)...)
	return g, nil
}

// ordered lists some nodes and what they depend on, each after its arguments.
func ordered(roots ...*Node) (all []*Node) {
	seen := map[*Node]bool{}
	var visit func(nodes []*Node)
	visit = func(nodes []*Node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				visit(n.In)
				all = append(all, n)
			}
		}
	}
	visit(roots)
	return all
}

// Input adds an input. Programs take their inputs in the order of these calls.
func (g *Graph) Input(t Type, shape ...int) *Node {
	n := &Node{Op: Input{}, Shape: shape, Type: t, Batched: true, graph: g}
	g.Inputs = append(g.Inputs, n)
	return n
}

// Constant adds values that load returns when an executor needs them. Equal ids mean equal values.
func (g *Graph) Constant(id string, load func() ([]float32, error), shape ...int) *Node {
	return &Node{Op: Constant{ID: id, Load: load}, Shape: shape, graph: g}
}

// Literal adds values that are already at hand.
func (g *Graph) Literal(values []float32, shape ...int) *Node {
	check(len(values) == Shape(shape).Size(), "%d values do not fill %v", len(values), shape)
	sum := sha256.Sum256(Bytes(values))
	return g.Constant(hex.EncodeToString(sum[:]), func() ([]float32, error) { return slices.Clone(values), nil }, shape...)
}

// Fingerprint differs between any two graphs that compute different things.
func (g *Graph) Fingerprint() string {
	hash := sha256.New()
	index := make(map[*Node]int, len(g.Nodes))
	refer := func(nodes []*Node) {
		for _, n := range nodes {
			fmt.Fprint(hash, index[n], ",")
		}
	}
	for i, n := range g.Nodes {
		index[n] = i
		fmt.Fprintf(hash, "\n%T%v%v%v", n.Op, n.Op, n.Shape, n.Type)
		refer(n.In)
		if r, ok := g.Ranges[n.Name]; ok {
			hash.Write(Bytes(r.Low))
			hash.Write(Bytes(r.High))
		}
	}
	refer(g.Outputs)
	fmt.Fprint(hash, g.Exact)
	return hex.EncodeToString(hash.Sum(nil))
}

func derive(op Op, shape Shape, in ...*Node) *Node {
	batched := slices.ContainsFunc(in, func(n *Node) bool { return n.Batched })
	return &Node{Op: op, In: in, Shape: shape, Batched: batched, graph: in[0].graph}
}
