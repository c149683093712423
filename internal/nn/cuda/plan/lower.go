package plan

import (
	"fmt"
	"slices"

	"situ/internal/nn"
)

func (p *planner) value(n *nn.Node) tensor {
	t, ok := p.values[n]
	if !ok {
		t = p.lower(n)
		p.values[n] = t
	}
	return t
}

func (p *planner) lower(n *nn.Node) tensor {
	switch op := n.Op.(type) {
	case nn.Constant:
		return p.weights(n.Shape, op.Load)
	case nn.Normalize:
		return p.normalize(n, op)
	case nn.Activation:
		return p.fuse(n.In[0], op)
	case nn.Add, nn.Conv, nn.Linear:
		return p.fuse(n, identity)
	case nn.Multiply:
		return p.multiply(n)
	case nn.MatMul:
		return p.matrices(n, op)
	case nn.Sum:
		return p.total(n, op)
	case nn.Softmax:
		return p.softmax(n, op)
	case nn.MaxPool:
		return p.maxPool(n, op)
	case nn.Attention:
		return p.attend(n, op)
	case nn.LayerNorm:
		return p.layerNorm(n, op)
	case nn.Reshape:
		return p.reshape(p.value(n.In[0]), n.Shape)
	case nn.Transpose:
		return p.value(n.In[0]).transpose(op.Order)
	case nn.Slice:
		return p.value(n.In[0]).slice(op.Axis, op.Start, n.Shape[op.Axis])
	case nn.Repeat, nn.Broadcast:
		return p.value(n.In[0]).broadcast(n.Shape, n.Batched)
	case nn.Concat:
		out := p.like(p.value(n.In[0]), n.Shape)
		p.join(n, out, func(to, part tensor) { p.copy("concat", to, part) })
		return out
	case nn.Pad:
		return p.pad(n, op)
	case nn.Gather:
		return p.gather(n)
	}
	panic(fmt.Sprintf("the CUDA executor lacks %T", n.Op))
}

// weights is a constant, in the graph's precision.
func (p *planner) weights(shape nn.Shape, load func() ([]float32, error)) tensor {
	t := newTensor(p.element, false, shape)
	t.buffer.Load = func() ([]byte, error) {
		values, err := load()
		if t.element == half {
			return nn.Halves(values), err
		}
		return nn.Bytes(values), err
	}
	return t
}

// like returns a new tensor whose axes lie in the same order as t's.
func (p *planner) like(t tensor, shape nn.Shape) tensor {
	order := t.layout()
	return newTensor(p.element, t.batched, permuted(shape, order)).transpose(inverse(order))
}

// sum writes f of the sum of up to two terms, which have out's shape.
func (p *planner) sum(name string, f nn.Activation, out tensor, terms ...tensor) {
	p.elementwise(name, "sum", f, out, terms...)
}

// elementwise calls a kernel that takes the same place in each tensor.
func (p *planner) elementwise(name, kernel string, f nn.Activation, out tensor, terms ...tensor) {
	args := append([]tensor{out}, terms...)
	for i := range args {
		args[i] = args[i].transpose(out.layout())
	}
	v, places := width(args...), ""
	for i, t := range args {
		places += fmt.Sprintf(", p%d + %s", i, t.at(fmt.Sprint("i * ", v)))
	}
	p.launch(name, out.shape.Size()/v, fmt.Sprintf("%s<%d, %s>(%s)", kernel, v, activations[f], places[2:]), args...)
}

func (p *planner) copy(name string, out, t tensor) { p.sum(name, identity, out, t) }

func (p *planner) copied(name string, t tensor) tensor {
	out := newTensor(p.element, t.batched, t.shape)
	p.copy(name, out, t)
	return out
}

// packed returns t with its elements in order, starting at an aligned place.
func (p *planner) packed(t tensor) tensor {
	if t.dense() && t.offset%wide == 0 {
		return t
	}
	return p.copied("pack", t)
}

// unitStride returns t with its last axis in one piece.
func (p *planner) unitStride(t tensor) tensor {
	if t.strides[t.last()] == 1 {
		return t
	}
	return p.copied("pack", t)
}

func (p *planner) reshape(t tensor, shape nn.Shape) tensor {
	view, ok := t.reshape(shape)
	if !ok {
		view, _ = p.copied("reshape", t).reshape(shape)
	}
	return view
}

// join calls write for each part of a Concat, with its place in out.
func (p *planner) join(concat *nn.Node, out tensor, write func(to, part tensor)) {
	axis, start := concat.Op.(nn.Concat).Axis, 0
	for _, part := range concat.In {
		write(out.slice(axis, start, part.Shape[axis]), p.value(part))
		start += part.Shape[axis]
	}
}

func (p *planner) pad(n *nn.Node, op nn.Pad) tensor {
	x := p.value(n.In[0])
	out := p.like(x, n.Shape)
	p.sum("clear", identity, out)
	inside := out
	for axis, before := range op.Before {
		inside = inside.slice(axis, before, x.shape[axis])
	}
	p.copy("pad", inside, x)
	return out
}

func (p *planner) gather(n *nn.Node) tensor {
	table, out := p.packed(p.value(n.In[0])), newTensor(p.element, n.Batched, n.Shape)
	v := width(table)
	p.launch("gather", n.Shape.Size()/v, fmt.Sprintf("gather<%d, %d, %d>(i, p0, p1, p2)", v, table.shape[0], table.shape[1]),
		out, table, p.value(n.In[1]))
	return out
}

// normalize draws the pictures that are on the card, and reads the others from their input.
func (p *planner) normalize(n *nn.Node, op nn.Normalize) tensor {
	in := n.In[0]
	out, constants := newTensor(p.element, n.Batched, in.Shape), ""
	for c := range op.Mean {
		constants += fmt.Sprintf("{%s, %s}, ", literal(op.Mean[c]), literal(1/op.Std[c]))
	}
	p.launch("pixels", in.Shape[:3].Size(), fmt.Sprintf("draw<%d, %d>(i, p0, p1, p2, {%s})", in.Shape[2], in.Shape[1], constants),
		out, p.value(in), p.views[in])
	return out.transpose(inverse(channelsLast(len(n.Shape))))
}

// layerNorm writes the parts of a concatenation straight to their places.
func (p *planner) layerNorm(n *nn.Node, op nn.LayerNorm) tensor {
	out, scale, shift := newTensor(p.element, n.Batched, n.Shape), p.value(n.In[1]), p.value(n.In[2])
	write := func(to, x tensor) {
		x = p.unitStride(x)
		p.launch("layer norm", x.outer().shape.Size()*warp, fmt.Sprintf("layer_norm<%d, %d>(p0 + %s, p1 + %s, p2, p3, %s)",
			width(to, x), n.Shape.Last(), to.outer().at("i / warp"), x.outer().at("i / warp"), literal(op.Epsilon)), to, x, scale, shift)
	}
	if concat, ok := n.In[0].Op.(nn.Concat); ok && concat.Axis < out.last() && p.private(n.In[0]) {
		p.join(n.In[0], out, write)
	} else {
		write(out, p.value(n.In[0]))
	}
	return out
}

// attend gives a warp 16 queries on the tensor cores, or else a thread one query.
func (p *planner) attend(n *nn.Node, op nn.Attention) tensor {
	args := []tensor{newTensor(p.element, n.Batched, n.Shape)}
	for _, in := range n.In {
		args = append(args, p.unitStride(p.value(in)))
	}
	queries, keys, depth := n.Shape[1], n.In[1].Shape[1], n.Shape[2]/op.Heads
	function, perHead := "attend_plainly", queries
	if p.element == half && slices.Contains([]int{32, 64, 128}, depth) && width(args[:4]...) == wide {
		function, perHead = "attend", roundUp(queries, 16)/16*warp
	}
	item, head := fmt.Sprint("i / ", perHead*op.Heads), fmt.Sprintf("i / %d %% %d", perHead, op.Heads)
	body := fmt.Sprintf("%s<%s, %d, %d, %d, %t>(i %% %d", function, p.element.name, queries, keys, depth, op.Causal, perHead)
	for i, t := range args[:4] {
		body += fmt.Sprintf(", {p%d + %s * %d + %s * %d, %d}", i, item, t.strides[0], head, depth, t.strides[1])
	}
	bias := "nullptr"
	if len(args) > 4 {
		bias = fmt.Sprintf("p4 + %s * %d", item, args[4].broadcast(args[4].shape, n.Batched).strides[0])
	}
	p.launch("attention", n.Shape[0]*op.Heads*perHead, fmt.Sprintf("%s, %s)", body, bias), args...)
	return args[0]
}

func (p *planner) maxPool(n *nn.Node, op nn.MaxPool) tensor {
	order := channelsLast(len(n.Shape))
	x, out := p.packed(p.value(n.In[0]).transpose(order)), newTensor(p.element, n.Batched, permuted(n.Shape, order))
	v := width(x)
	p.launch("max pool", n.Shape.Size()/v, fmt.Sprintf("max_pool<%d, %d, %s>(i, p0, p1)", v, n.Shape[1], windowType(op.Window, x.shape, out.shape)), out, x)
	return out.transpose(inverse(order))
}
