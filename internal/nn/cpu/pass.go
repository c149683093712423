package cpu

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"

	processor "golang.org/x/sys/cpu"

	"situ/internal/nn"
)

// undivided holds a core for each precision, with all the threads in one lane.
var undivided = map[Precision]func() (ovCore, error){F32: oneLane(F32), BF16: oneLane(BF16)}

func oneLane(p Precision) func() (ovCore, error) {
	return sync.OnceValues(func() (ovCore, error) { return newCore(1, runtime.GOMAXPROCS(0), p) })
}

// pass reads and writes its caller's memory, so that weights and gradients are not copied.
type pass struct {
	program
	graph *nn.Graph
}

// Prepare implements nn.Trainer. Unless the precision is F32, it computes in BF16 where the processor has that.
func (e *Executor) Prepare(g *nn.Graph) (nn.Pass, error) {
	precision := BF16
	if g.Exact || e.precision == F32 || !processor.X86.HasAVX512BF16 {
		precision = F32
	}
	core, err := undivided[precision]()
	if err != nil {
		return nil, err
	}
	p := &pass{graph: g}
	if p.compiled, err = core.compile(lower(g, false, quantizer{}).model); err != nil {
		return nil, fmt.Errorf("compiling %s: %w", g.Name, err)
	}
	var request ovRequest
	if err := ov.createRequest(p.compiled, &request).err(); err != nil {
		p.Close()
		return nil, err
	}
	p.requests = []ovRequest{request}
	return p, nil
}

func (p *pass) Run(inputs [][]byte, outputs [][]float32) (err error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	lend := func(set func(ovRequest, uintptr, ovTensor) ovStatus, index int, n *nn.Node, memory []byte) error {
		var tensor ovTensor
		dims, element := wide(n.Shape), [...]int32{nn.Float: ovF32, nn.Int: ovI32, nn.Byte: ovU8}[n.Type]
		pinner.Pin(&memory[0])
		if err := ov.wrapTensor(element, int64(len(dims)), &dims[0], &memory[0], &tensor).err(); err != nil {
			return err
		}
		defer ov.freeTensor(tensor)
		return set(p.requests[0], uintptr(index), tensor).err()
	}
	for i, n := range p.graph.Inputs {
		err = cmp.Or(err, lend(ov.setInput, i, n, inputs[i]))
	}
	for i, n := range p.graph.Outputs {
		err = cmp.Or(err, lend(ov.setOutput, i, n, nn.Bytes(outputs[i])))
	}
	if err != nil {
		return err
	}
	return p.requests[0].run()
}
