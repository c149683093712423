package cpu

import (
	"fmt"

	"situ/internal/nn"
)

// program is a compiled model with a request for each lane.
type program struct {
	compiled  ovCompiled
	requests  []ovRequest
	inputs    []nn.Shape
	outputs   int
	batch     int
	scheduler *nn.Scheduler
}

func (e *Executor) newProgram(compiled ovCompiled, g *nn.Graph, outputs, batch int) (*program, error) {
	p := &program{compiled: compiled, outputs: outputs, batch: batch, scheduler: e.scheduler}
	for _, input := range g.Inputs {
		p.inputs = append(p.inputs, input.Shape)
	}
	for range e.lanes {
		var request ovRequest
		if err := ov.createRequest(compiled, &request).err(); err != nil {
			p.Close()
			return nil, err
		}
		p.requests = append(p.requests, request)
	}
	return p, nil
}

func (p *program) Run(items ...nn.Item) ([]nn.Result, error) {
	for _, item := range items {
		if len(item) != len(p.inputs) {
			return nil, fmt.Errorf("the network takes %d inputs, not %d", len(p.inputs), len(item))
		}
	}
	return p.scheduler.Run(p, items)
}

func (p *program) MaxBatch() int { return p.batch }

func (p *program) RunBatch(lane int, jobs []*nn.Job) error {
	request := p.requests[lane]
	for index := range p.inputs {
		if err := p.write(request, index, jobs); err != nil {
			return err
		}
	}
	if err := request.run(); err != nil {
		return err
	}
	for index := range p.outputs {
		if err := read(request, index, jobs); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) write(request ovRequest, index int, jobs []*nn.Job) error {
	var tensor ovTensor
	if err := ov.input(request, uintptr(index), &tensor).err(); err != nil {
		return err
	}
	defer ov.freeTensor(tensor)
	dims := wide(p.inputs[index])
	dims[0] *= int64(len(jobs))
	if err := ov.setShape(tensor, int64(len(dims)), &dims[0]).err(); err != nil {
		return err
	}
	memory, err := tensor.bytes()
	if err != nil {
		return err
	}
	size := len(memory) / len(jobs)
	for i, job := range jobs {
		if err := nn.Fill(memory[i*size:][:size], job.Item[index]); err != nil {
			job.Err = err
			clear(memory[i*size:][:size])
		}
	}
	return nil
}

func read(request ovRequest, index int, jobs []*nn.Job) error {
	var tensor ovTensor
	if err := ov.output(request, uintptr(index), &tensor).err(); err != nil {
		return err
	}
	defer ov.freeTensor(tensor)
	memory, err := tensor.bytes()
	if err != nil {
		return err
	}
	size := len(memory) / len(jobs)
	for i, job := range jobs {
		values := make([]float32, size/4)
		copy(nn.Bytes(values), memory[i*size:])
		job.Result = append(job.Result, values)
	}
	return nil
}

func (p *program) Close() {
	defer releaseMemory()
	freeing.Lock()
	defer freeing.Unlock()
	for _, request := range p.requests {
		ov.freeRequest(request)
	}
	ov.freeCompiled(p.compiled)
}
