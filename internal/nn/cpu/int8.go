package cpu

import (
	"math"
	"slices"

	"situ/internal/nn"
)

// quantizer holds the choices that make a model int8. Its zero value leaves it in floating point.
type quantizer struct {
	ranges nn.Ranges
	// saturates is true where, without VNNI, products of bytes are summed in pairs in 16 bits.
	// Two neighbouring weights must then sum to no more than one may be.
	saturates bool
	// maps holds the range of each feature map that is kept as bytes.
	maps map[*nn.Node]nn.Range
	// rows holds the inputs of linear layers that have been quantized, since layers share them.
	rows map[*nn.Node]*channels
}

// channels is a linear layer's input as bytes q, where channel c stands for zero[c] + step[c]*q.
type channels struct {
	port
	zero, step []float32
}

// quantizable reports whether n is a layer that can run in int8, given a range.
func quantizable(n *nn.Node) bool {
	if n.Name == "" || !n.Batched {
		return false
	}
	conv, isConv := n.Op.(nn.Conv)
	return !isConv || conv.Groups == 1
}

func (q *quantizer) quantizes(n *nn.Node) bool {
	_, ok := q.ranges[n.Name]
	return ok && quantizable(n)
}

func (q *quantizer) planInt8(g *nn.Graph) {
	q.maps, q.rows = map[*nn.Node]nn.Range{}, map[*nn.Node]*channels{}
	for _, n := range g.Nodes {
		if _, isConv := n.Op.(nn.Conv); isConv && q.quantizes(n) {
			q.maps[n.In[0]] = q.ranges[n.Name]
		}
	}
}

// quantizeMap rounds a convolution's input for all its readers, so that residual sums stay in bytes too.
func (l *lowering) quantizeMap(n *nn.Node, x port) port {
	r, ok := l.maps[n]
	if !ok {
		return x
	}
	// Zero must be exact, because it is the padding.
	low, high := float32(0), max(r.High[0], 1e-6)
	if r.Low[0] < 0 {
		high = max(high, -r.Low[0])
		low = -high * 128 / 127
	}
	return l.fakeQuantize(x, l.scalar(low), l.scalar(high), l.scalar(low), l.scalar(high))
}

func (l *lowering) fakeQuantize(x port, limits ...port) port {
	return l.layer("opset1/FakeQuantize", `levels="256" auto_broadcast="numpy"`, x.shape, append([]port{x}, limits...)...)
}

// quantizeChannels gives each channel of a linear layer's input its own step. A few channels of a
// transformer are far wider than the rest: one step for all would erase the others, and a step
// that fits each would move the same imbalance into the weights. The geometric mean shares it.
func (l *lowering) quantizeChannels(layer *nn.Node) *channels {
	if known, ok := l.rows[layer.In[0]]; ok {
		return known
	}
	r := l.ranges[layer.Name]
	width := len(r.Low)
	spans := make([]float32, width)
	for c := range spans {
		spans[c] = r.High[c] - r.Low[c]
	}
	widest := max(slices.Max(spans), 1e-6)
	x := &channels{zero: make([]float32, width), step: make([]float32, width)}
	top := make([]float32, width)
	for c, span := range spans {
		covered := float32(math.Sqrt(float64(max(span, widest/1000) * widest)))
		x.step[c] = covered / 255
		// Whole steps from zero, which rectified channels mostly hold.
		x.zero[c] = x.step[c] * float32(math.Round(float64((r.Low[c]-(covered-span)/2)/x.step[c])))
		top[c] = x.zero[c] + covered
	}
	in := l.port(layer.In[0])
	shape := append(slices.Repeat([]int{1}, len(in.shape)-1), width)
	x.port = l.fakeQuantize(in, l.floats(x.zero, shape...), l.floats(top, shape...), l.scalar(0), l.scalar(255))
	l.rows[layer.In[0]] = x
	return x
}

// int8Weights rounds a layer's weights, with a scale for each output. For a linear layer it folds
// the input's steps into them, and returns a bias that makes up for the input's zeros.
func (l *lowering) int8Weights(layer *nn.Node, x *channels, shape nn.Shape) (weights, bias port) {
	outputs, width := shape[0], shape.Size()/shape[0]
	integers, integersAt := l.reserve("i8", shape...)
	scales, scalesAt := l.reserve("f32", append([]int{outputs}, slices.Repeat([]int{1}, len(shape)-1)...)...)
	var biasAt region
	if x != nil {
		bias, biasAt = l.reserve("f32", outputs)
	}
	l.fills = append(l.fills, func(memory []byte) error {
		values, err := layer.In[1].Op.(nn.Constant).Load()
		if err != nil {
			return err
		}
		scale, shift := make([]float32, outputs), make([]float32, outputs)
		if x != nil && len(layer.In) > 2 {
			if shift, err = layer.In[2].Op.(nn.Constant).Load(); err != nil {
				return err
			}
		}
		for o := range outputs {
			row, rounded := values[o*width:][:width], integersAt.in(memory)[o*width:][:width]
			if x == nil {
				scale[o] = roundRow(rounded, row, l.convPeak(row))
				continue
			}
			for c := range row {
				row[c] *= x.step[c]
			}
			scale[o] = roundRow(rounded, row, l.linearPeak(row))
			var offset float64
			for c, w := range rounded {
				offset += float64(int8(w)) * float64(x.zero[c]/x.step[c])
			}
			shift[o] += float32(offset) * scale[o]
		}
		copy(scalesAt.in(memory), nn.Bytes(scale))
		copy(biasAt.in(memory), nn.Bytes(shift))
		return nil
	})
	return l.elementwise("Multiply", l.toFloat(integers), scales), bias
}

func largest(row []float32) float32 {
	peak := float32(1e-12)
	for _, v := range row {
		if size := float32(math.Abs(float64(v))); size > peak {
			peak = size
		}
	}
	return peak
}

// convPeak allows for any two weights being neighbours, since the kernel chooses their order.
func (q *quantizer) convPeak(row []float32) float32 {
	if q.saturates {
		return 2 * largest(row)
	}
	return largest(row)
}

// linearPeak gains most of a bit from knowing the pairs: the largest weight seldom has a large neighbour.
func (q *quantizer) linearPeak(row []float32) float32 {
	peak := largest(row)
	for i := 1; q.saturates && i < len(row); i += 2 {
		peak = max(peak, float32(math.Abs(float64(row[i-1]+row[i]))))
	}
	return peak
}

// roundRow writes row as signed bytes, of which 127 stands for peak, and returns what each is worth.
func roundRow(dst []byte, row []float32, peak float32) float32 {
	factor := 127 / peak
	for i, v := range row {
		dst[i] = byte(int8(math.RoundToEven(float64(v * factor))))
	}
	return peak / 127
}
