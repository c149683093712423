package plan

import (
	"fmt"

	"situ/internal/nn"
)

// These are the operations of which gradients are made.

func (p *planner) multiply(n *nn.Node) tensor {
	x := p.value(n.In[0])
	out := p.like(x, n.Shape)
	p.elementwise("multiply", "times", identity, out, x, p.value(n.In[1]).broadcast(n.Shape, n.Batched))
	return out
}

func (p *planner) total(n *nn.Node, op nn.Sum) tensor {
	x, out := p.value(n.In[0]), newTensor(p.element, n.Batched, n.Shape)
	p.launch("total", n.Shape.Size(),
		fmt.Sprintf("total<%d, %d>(p0 + i, p1 + %s)", x.shape[op.Axis], x.strides[op.Axis], x.slice(op.Axis, 0, 1).at("i")), out, x)
	return out
}

func (p *planner) softmax(n *nn.Node, op nn.Softmax) tensor {
	x, out := p.unitStride(p.value(n.In[0])), newTensor(p.element, n.Batched, n.Shape)
	p.launch("softmax", x.outer().shape.Size()*warp,
		fmt.Sprintf("softmax<%d, %t>(p0 + %s, p1 + %s)", n.Shape.Last(), op.Log, out.outer().at("i / warp"), x.outer().at("i / warp")), out, x)
	return out
}

// matrices leaves one product to the library. In a stack of them, which are attention's and small, a thread takes an element.
func (p *planner) matrices(n *nn.Node, op nn.MatMul) tensor {
	last := len(n.Shape) - 1
	operand := func(i int, transposed bool) tensor {
		order := axes(len(n.Shape))
		if transposed {
			order[last-1], order[last] = last, last-1
		}
		return p.value(n.In[i]).transpose(order)
	}
	a := operand(0, op.TransposeA)
	if last == 1 {
		return p.byLibrary(p.matrix(a), operand(1, !op.TransposeB))
	}
	b, out := operand(1, op.TransposeB), newTensor(p.element, n.Batched, n.Shape)
	first := func(t tensor, axis int) string { return t.slice(axis, 0, 1).broadcast(n.Shape, n.Batched).at("i") }
	p.launch("matrices", n.Shape.Size(), fmt.Sprintf("dot<%d, %d, %d>(p0 + i, p1 + %s, p2 + %s)",
		a.shape[last], a.strides[last], b.strides[last-1], first(a, last), first(b, last-1)), out, a, b)
	return out
}

// byLibrary computes x wᵀ, where x is a matrix already.
func (p *planner) byLibrary(x, w tensor) tensor {
	used := w.shape[0]
	if rows := roundUp(used, wide); !w.dense() || w.offset != 0 || rows != used || w.shape[1] != x.shape[1] {
		padded := newTensor(p.element, false, nn.Shape{rows, x.shape[1]})
		p.sum("clear", identity, padded)
		p.copy("pack", padded.slice(0, 0, used).slice(1, 0, w.shape[1]), w)
		w = padded
	}
	op := MatMul{Rows: x.shape[0], In: x.shape[1], Out: w.shape[0], XStride: x.strides[0], Single: p.element == single}
	out := newTensor(p.element, false, nn.Shape{op.Rows, op.Out})
	p.step("matrices", op, out, x, w, p.biases(op.Out, nil))
	return out.slice(1, 0, used)
}
