package nn

import (
	"fmt"
	"math"
	"slices"
)

// Checkpoint is a set of named tensors.
type Checkpoint interface {
	// ID differs between checkpoints whose values differ.
	ID() string
	Shape(name string) (Shape, bool)
	Read(name string) ([]float32, error)
}

// Scope binds layers to the tensors under one prefix of a checkpoint, named as PyTorch names them.
type Scope struct {
	graph      *Graph
	checkpoint Checkpoint
	prefix     string
}

// Bind returns the scope of a whole checkpoint.
func (g *Graph) Bind(c Checkpoint) Scope { return Scope{graph: g, checkpoint: c} }

// At descends into a module, such as At("layers", 3).
func (s Scope) At(path ...any) Scope {
	for _, name := range path {
		s.prefix += fmt.Sprint(name, ".")
	}
	return s
}

// Weight returns a tensor, which must have the given shape.
func (s Scope) Weight(name string, shape ...int) *Node {
	name = s.prefix + name
	if p, ok := s.checkpoint.(*Parameters); ok {
		return p.bind(s.graph, name, shape)
	}
	found, ok := s.checkpoint.Shape(name)
	check(ok, "the checkpoint has no tensor %s", name)
	check(slices.Equal(found, shape), "tensor %s is %v, not %v", name, found, shape)
	load := func() ([]float32, error) { return s.checkpoint.Read(name) }
	return s.graph.Constant(s.checkpoint.ID()+"/"+name, load, shape...)
}

// Linear applies a linear layer that has a bias.
func (s Scope) Linear(name string, x *Node, out int) *Node {
	layer := s.At(name)
	return s.Label(name, x.Linear(layer.Weight("weight", out, x.Shape.Last()), layer.Weight("bias", out)))
}

// LayerNorm applies a layer norm.
func (s Scope) LayerNorm(name string, x *Node, epsilon float32) *Node {
	layer, width := s.At(name), x.Shape.Last()
	return derive(LayerNorm{epsilon}, x.Shape, x, layer.Weight("weight", width), layer.Weight("bias", width))
}

// ConvNorm applies a convolution without a bias and a frozen batch norm, folded into one operation.
func (s Scope) ConvNorm(conv, norm string, x *Node, out int, w Window) *Node {
	const epsilon = 1e-5
	weights := s.At(conv).Weight("weight", append(Shape{out, x.Shape[1]}, w.Kernel...)...)
	stat := func(name string) *Node { return s.At(norm).Weight(name, out) }
	gamma, beta, mean, variance := stat("weight"), stat("bias"), stat("running_mean"), stat("running_var")
	scale := func(v [][]float32, channel int) float32 {
		return v[1][channel] / float32(math.Sqrt(float64(v[2][channel])+epsilon))
	}
	folded := Combine("scaled", weights.Shape, func(v [][]float32) []float32 {
		row := len(v[0]) / out
		for channel := range out {
			factor := scale(v, channel)
			for i := range row {
				v[0][channel*row+i] *= factor
			}
		}
		return v[0]
	}, weights, gamma, variance)
	bias := Combine("shifted", beta.Shape, func(v [][]float32) []float32 {
		for channel := range out {
			v[0][channel] -= v[3][channel] * scale(v, channel)
		}
		return v[0]
	}, beta, gamma, variance, mean)
	return s.Label(conv, x.Conv(Conv{w, 1}, folded, bias))
}

// Label names a convolution or linear layer, so that it can be given an int8 range.
func (s Scope) Label(name string, layer *Node) *Node {
	layer.Name = s.prefix + name
	return layer
}

// Combine returns a constant that f computes from other constants' values, which it may change.
// The name stands for f in fingerprints.
func Combine(name string, shape Shape, f func(values [][]float32) []float32, parts ...*Node) *Node {
	constants := make([]Constant, len(parts))
	for i, part := range parts {
		constants[i] = part.Op.(Constant)
		check(constants[i].learnt == nil, "%s weights cannot be learnt", name)
	}
	return parts[0].graph.Constant(fmt.Sprint(name, constants), func() ([]float32, error) {
		values := make([][]float32, len(parts))
		for i, c := range constants {
			var err error
			if values[i], err = c.Load(); err != nil {
				return nil, err
			}
		}
		return f(values), nil
	}, shape...)
}

// Attention applies a multi-head attention layer with q_proj, k_proj, v_proj and out_proj.
func (s Scope) Attention(name string, op Attention, queries, keys, values *Node) *Node {
	layer, width := s.At(name), queries.Shape.Last()
	q, k, v := layer.Linear("q_proj", queries, width), layer.Linear("k_proj", keys, width), layer.Linear("v_proj", values, width)
	return layer.Linear("out_proj", q.Attend(op, k, v, nil), width)
}
