package cpu

import (
	"fmt"
	"math"
	"slices"

	"situ/internal/nn"
)

// lowering translates one graph into OpenVINO's operations.
type lowering struct {
	*model
	ports map[*nn.Node]port
	// batches makes axis 0 of batched nodes dynamic; otherwise the model takes one item.
	batches bool
	quantizer
}

func lower(g *nn.Graph, batches bool, q quantizer) *lowering {
	l := &lowering{model: &model{}, ports: map[*nn.Node]port{}, batches: batches, quantizer: q}
	l.planInt8(g)
	for _, input := range g.Inputs {
		l.port(input)
	}
	for _, output := range g.Outputs {
		l.result(l.port(output))
	}
	return l
}

func (l *lowering) result(p port) { l.layer("opset1/Result", "", nil, p) }

// port lowers a node when it is first needed, so that quantized layers never load their weights as floats.
func (l *lowering) port(n *nn.Node) port {
	p, ok := l.ports[n]
	if !ok {
		p = l.quantizeMap(n, l.translate(n))
		l.ports[n] = p
	}
	return p
}

func (l *lowering) shape(n *nn.Node) nn.Shape {
	if n.Batched && l.batches {
		return n.Shape.With(0, dynamic)
	}
	return n.Shape
}

func (l *lowering) translate(n *nn.Node) port {
	in := func(i int) port { return l.port(n.In[i]) }
	shape := l.shape(n)
	switch op := n.Op.(type) {
	case nn.Input:
		element := map[nn.Type]string{nn.Float: "f32", nn.Int: "i32", nn.Byte: "u8"}[n.Type]
		return l.layer("opset1/Parameter", fmt.Sprintf(`shape="%s" element_type="%s"`, list(shape), element), shape)
	case nn.Constant:
		return l.weights(n, shape...)
	case nn.Normalize:
		x := l.toFloat(l.transpose(in(0), 0, 3, 1, 2))
		var scale, shift [3]float32
		for c := range scale {
			scale[c], shift[c] = 1/op.Std[c], -op.Mean[c]/op.Std[c]
		}
		return l.elementwise("Add", l.elementwise("Multiply", x, l.floats(scale[:], 1, 3, 1, 1)), l.floats(shift[:], 1, 3, 1, 1))
	case nn.Conv:
		return l.conv(n, op)
	case nn.MaxPool:
		return l.layer("opset1/MaxPool", window(op.Window)+fmt.Sprintf(` kernel="%s" rounding_type="floor"`, list(op.Kernel)), shape, in(0))
	case nn.Linear:
		return l.linear(n)
	case nn.Attention:
		return l.attention(n, op)
	case nn.LayerNorm:
		attributes := fmt.Sprintf(`eps="%g" normalize_variance="true" eps_mode="INSIDE_SQRT"`, op.Epsilon)
		x := l.layer("opset6/MVN", attributes, shape, in(0), l.ints(len(shape)-1))
		return l.elementwise("Add", l.elementwise("Multiply", x, in(1)), in(2))
	case nn.Activation:
		return l.activation(op, in(0))
	case nn.Add:
		return l.elementwise("Add", in(0), in(1))
	case nn.Multiply:
		return l.elementwise("Multiply", in(0), in(1))
	case nn.MatMul:
		return l.layer("opset1/MatMul", fmt.Sprintf(`transpose_a="%t" transpose_b="%t"`, op.TransposeA, op.TransposeB), shape, in(0), in(1))
	case nn.Sum:
		return l.layer("opset1/ReduceSum", `keep_dims="true"`, shape, in(0), l.ints(op.Axis))
	case nn.Softmax:
		kind := map[bool]string{false: "opset1/SoftMax", true: "opset5/LogSoftmax"}[op.Log]
		return l.layer(kind, fmt.Sprintf(`axis="%d"`, len(shape)-1), shape, in(0))
	case nn.Broadcast:
		return l.layer("opset3/Broadcast", `mode="numpy"`, shape, in(0), l.ints(shape...))
	case nn.Reshape:
		return l.reshape(in(0), shape...)
	case nn.Transpose:
		return l.transpose(in(0), op.Order...)
	case nn.Concat:
		return l.layer("opset1/Concat", fmt.Sprintf(`axis="%d"`, op.Axis), shape, in(0), in(1))
	case nn.Slice:
		return l.slice(in(0), op.Axis, op.Start, op.Start+shape[op.Axis])
	case nn.Pad:
		return l.layer("opset1/Pad", `pad_mode="constant"`, shape, in(0), l.ints(op.Before...), l.ints(op.After...))
	case nn.Gather:
		return l.layer("opset8/Gather", `batch_dims="0"`, shape, in(0), in(1), l.ints(0))
	case nn.Repeat:
		like := l.layer("opset3/ShapeOf", `output_type="i64"`, nn.Shape{len(n.In[1].Shape)}, in(1))
		target := l.layer("opset1/Concat", `axis="0"`, nil, l.slice(like, 0, 0, 1), l.ints(shape[1:]...))
		return l.layer("opset3/Broadcast", `mode="numpy"`, shape, in(0), target)
	default:
		panic(fmt.Sprintf("the CPU executor lacks %T", op))
	}
}

// weights lowers a constant in a shape that suits its consumer.
func (l *lowering) weights(n *nn.Node, shape ...int) port {
	return l.constant("f32", func() ([]byte, error) {
		values, err := n.Op.(nn.Constant).Load()
		return nn.Bytes(values), err
	}, shape...)
}

func window(w nn.Window) string {
	return fmt.Sprintf(`strides="%s" pads_begin="%s" pads_end="%s" auto_pad="explicit"`, list(w.Stride), list(w.PadBefore), list(w.PadAfter))
}

// Convolves implements nn.Convolver.
func (*Executor) Convolves() {}

func (l *lowering) conv(n *nn.Node, op nn.Conv) port {
	ones := slices.Repeat([]int{1}, len(op.Kernel))
	kind, shape := "opset1/Convolution", n.In[1].Shape
	if op.Groups > 1 {
		kind, shape = "opset1/GroupConvolution", append(nn.Shape{op.Groups}, shape.With(0, shape[0]/op.Groups)...)
	}
	var weights port
	switch _, constant := n.In[1].Op.(nn.Constant); {
	case l.quantizes(n):
		weights, _ = l.int8Weights(n, nil, shape)
	case constant:
		weights = l.weights(n.In[1], shape...)
	default:
		weights = l.port(n.In[1])
	}
	y := l.layer(kind, window(op.Window)+fmt.Sprintf(` dilations="%s"`, list(ones)), l.shape(n), l.port(n.In[0]), weights)
	if len(n.In) < 3 {
		return y
	}
	return l.elementwise("Add", y, l.weights(n.In[2], append([]int{1, n.Shape[1]}, ones...)...))
}

func (l *lowering) linear(n *nn.Node) port {
	product := func(x, weights port) port {
		return l.layer("opset1/MatMul", `transpose_a="false" transpose_b="true"`, l.shape(n), x, weights)
	}
	if l.quantizes(n) {
		x := l.quantizeChannels(n)
		if l.saturates {
			return l.pointwise(n, x)
		}
		weights, bias := l.int8Weights(n, x, n.In[1].Shape)
		return l.elementwise("Add", product(x.port, weights), bias)
	}
	y := product(l.port(n.In[0]), l.port(n.In[1]))
	if len(n.In) < 3 {
		return y
	}
	return l.elementwise("Add", y, l.port(n.In[2]))
}

// pointwise is an int8 linear layer as a 1x1 convolution. Without VNNI, OpenVINO's kernel for that is twice as fast.
func (l *lowering) pointwise(n *nn.Node, x *channels) port {
	outputs, width := n.In[1].Shape[0], n.In[1].Shape[1]
	rows := x.shape.Size() / width
	weights, bias := l.int8Weights(n, x, nn.Shape{outputs, width, 1, 1})
	maps := l.transpose(l.reshape(x.port, 1, 1, rows, width), 0, 3, 1, 2)
	y := l.layer("opset1/Convolution", `auto_pad="explicit" strides="1,1" pads_begin="0,0" pads_end="0,0" dilations="1,1"`, nn.Shape{1, outputs, 1, rows}, maps, weights)
	y = l.elementwise("Add", y, l.reshape(bias, 1, outputs, 1, 1))
	return l.reshape(l.transpose(y, 0, 2, 3, 1), l.shape(n)...)
}

func (l *lowering) attention(n *nn.Node, op nn.Attention) port {
	depth := n.Shape[2] / op.Heads
	split := func(i int) port {
		x := l.port(n.In[i])
		return l.transpose(l.reshape(x, x.shape[0], x.shape[1], op.Heads, depth), 0, 2, 1, 3)
	}
	q, k, v := split(0), split(1), split(2)
	queries, keys := q.shape[2], k.shape[2]
	scores := l.layer("opset1/MatMul", `transpose_a="false" transpose_b="true"`, q.shape.With(3, keys), q, k)
	scores = l.elementwise("Multiply", scores, l.scalar(float32(1/math.Sqrt(float64(depth)))))
	if op.Causal {
		scores = l.elementwise("Add", scores, l.floats(nn.CausalMask(queries, keys), 1, 1, queries, keys))
	}
	if len(n.In) > 3 {
		scores = l.elementwise("Add", scores, l.reshape(l.port(n.In[3]), q.shape[0], 1, 1, keys))
	}
	scores = l.layer("opset1/SoftMax", `axis="3"`, scores.shape, scores)
	mixed := l.layer("opset1/MatMul", `transpose_a="false" transpose_b="false"`, q.shape, scores, v)
	return l.reshape(l.transpose(mixed, 0, 2, 1, 3), l.shape(n)...)
}

func (l *lowering) activation(f nn.Activation, x port) port {
	switch f {
	case nn.ReLU:
		return l.layer("opset1/ReLU", "", x.shape, x)
	case nn.ReLU6:
		return l.layer("opset1/Clamp", `min="0" max="6"`, x.shape, x)
	case nn.GELU:
		return l.layer("opset7/Gelu", `approximation_mode="ERF"`, x.shape, x)
	case nn.QuickGELU:
		return l.layer("opset4/Swish", "", x.shape, x, l.scalar(1.702))
	case nn.Sigmoid:
		return l.layer("opset1/Sigmoid", "", x.shape, x)
	case nn.Tanh:
		return l.layer("opset1/Tanh", "", x.shape, x)
	case nn.Exp:
		return l.layer("opset1/Exp", "", x.shape, x)
	case nn.Erf:
		return l.layer("opset1/Erf", "", x.shape, x)
	case nn.InverseRoot:
		return l.elementwise("Power", x, l.scalar(-0.5))
	case nn.Positive:
		return l.toFloat(l.elementwise("Greater", x, l.scalar(0)))
	default:
		panic(fmt.Sprintf("the CPU executor lacks activation %d", f))
	}
}
