package plan

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"situ/internal/nn"
)

// Block is the threads in each block of a launch. Kernels share nothing beyond a warp.
const (
	Block = 128
	warp  = 32
)

var (
	//go:embed kernels/numbers.cuh
	numbers string
	//go:embed kernels/layers.cuh
	layers string
	//go:embed kernels/algebra.cuh
	algebra string
	//go:embed kernels/attention.cuh
	attention string
	//go:embed kernels/pictures.cuh
	pictures string
)

// source gathers kernels. Each is one call of a template, with its shapes and strides as constants.
type source struct {
	text      *strings.Builder
	functions map[string]string // By definition.
}

func newSource(painter string) source {
	s := source{&strings.Builder{}, map[string]string{}}
	s.text.WriteString(Library(painter))
	return s
}

// Library is the source that every plan's starts with. Its one kernel is render, in kernels/pictures.cuh.
func Library(painter string) string {
	return fmt.Sprintf("%s%s%s%s%s\nconstexpr int view_bytes = %d;\n%s", numbers, layers, algebra, attention, painter, nn.ViewBytes, pictures)
}

// launch adds a step in which thread i runs body. Its arguments are named p0, p1 and so on.
func (p *planner) launch(name string, threads int, body string, args ...tensor) {
	var parameters string
	for i, t := range args {
		parameters += fmt.Sprintf("%s *p%d, ", t.element.name, i)
	}
	definition := fmt.Sprintf("(%sunsigned long long threads) {\n\tunsigned i = thread();\n\tif (i < threads) %s;\n}\n", parameters, body)
	function, ok := p.functions[definition]
	if !ok {
		function = fmt.Sprint(body[:strings.IndexAny(body, "<(")], "_", len(p.functions))
		p.functions[definition] = function
		fmt.Fprintf(p.text, "\nextern \"C\" __global__ void %s%s", function, definition)
	}
	p.step(name, Kernel{function, threads}, args...)
}

// literal writes a float in C.
func literal(v float32) string { return strconv.FormatFloat(float64(v), 'e', -1, 32) + "f" }

// identity stands for no activation.
const identity nn.Activation = -1

var activations = map[nn.Activation]string{
	identity: "Identity", nn.ReLU: "ReLU", nn.ReLU6: "ReLU6", nn.GELU: "GELU", nn.QuickGELU: "QuickGELU", nn.Sigmoid: "Sigmoid",
	nn.Tanh: "Tanh", nn.Exp: "Exp", nn.Erf: "Erf", nn.InverseRoot: "InverseRoot", nn.Positive: "Positive",
}

// windowType is the template that places w over x, giving y. Both have their channels last.
func windowType(w nn.Window, x, y nn.Shape) string {
	var each []string
	for i, size := range w.Kernel {
		each = append(each, fmt.Sprintf("Axis<%d, %d, %d, %d, %d>", x[i+1], y[i+1], size, w.Stride[i], w.PadBefore[i]))
	}
	const most = 3
	return fmt.Sprintf("Window<%s%s>", strings.Repeat("Axis<1, 1, 1, 1, 0>, ", most-len(each)), strings.Join(each, ", "))
}
