//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"situ/internal/nn"
	"situ/internal/nn/cuda/plan"
)

// pass is a plan with an arena of its own, which borrows a lane's stream and libraries.
type pass struct {
	batch
	borrowed *lane
	// unchecked is the graph, until a run has matched the reference's.
	unchecked *nn.Graph
}

// Prepare implements nn.Trainer, in single precision and on the first card. The first run must match the reference's.
func (e *Executor) Prepare(g *nn.Graph) (nn.Pass, error) {
	exact, card := *g, e.Cards[0]
	exact.Exact = true
	steps, err := plan.New(&exact, e.options.Painter)
	if err != nil {
		return nil, err
	}
	borrowed := card.lanes[0]
	own := &lane{desk: &desk{stream: borrowed.stream}, libraries: borrowed.libraries}
	p := &pass{batch{&loaded{card: card, plan: steps}, own, 1}, borrowed, &exact}
	card.loading.Lock()
	err = card.do(func() (err error) {
		if p.module, err = card.module(steps.Source); err != nil {
			return err
		}
		if own.memory, err = cu.MemAlloc(int64(steps.ArenaBytes)); err != nil {
			return during("allocating working memory", err)
		}
		return during("uploading weights", p.uploadWeights())
	})
	card.loading.Unlock()
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("%s on the GPU: %w", g.Name, err)
	}
	return p, nil
}

func (p *pass) Run(inputs [][]byte, outputs [][]float32) error {
	p.borrowed.Lock()
	defer p.borrowed.Unlock()
	err := p.card.work(func() error {
		if err := p.upload(inputs); err != nil {
			return during("uploading", err)
		}
		if err := p.enqueue(func() error { return nil }); err != nil {
			return err
		}
		return p.download(outputs)
	})
	if err != nil || p.unchecked == nil {
		return err
	}
	return p.check(inputs, outputs)
}

func (p *pass) upload(inputs [][]byte) (err error) {
	send := func(to *plan.Buffer, data []byte) {
		err = cmp.Or(err, cu.MemcpyHtoD(p.address(to), unsafe.Pointer(&data[0]), int64(to.Bytes)))
	}
	for i, in := range p.plan.Inputs {
		if send(in.Values, inputs[i]); in.Views != nil {
			send(in.Views, make([]byte, in.Views.Bytes))
		}
	}
	return cmp.Or(err, cu.NoStream.Synchronize())
}

func (p *pass) download(outputs [][]float32) error {
	for i, out := range p.plan.Outputs {
		from := p.address(out)
		for part := range slices.Chunk(nn.Bytes(outputs[i]), stagingBytes) {
			if err := cmp.Or(p.borrowed.download(p.borrowed.pinned[:len(part)], from), p.lane.stream.Synchronize()); err != nil {
				return err
			}
			from += cu.DevicePtr(copy(part, p.borrowed.pinned))
		}
	}
	return nil
}

func (p *pass) check(inputs [][]byte, got [][]float32) error {
	trainer, ok := p.card.executor.options.Reference.(nn.Trainer)
	if !ok {
		return errors.New("the reference cannot train")
	}
	reference, err := trainer.Prepare(p.unchecked)
	if err != nil {
		return err
	}
	defer reference.Close()
	want := make([][]float32, len(got))
	for i := range want {
		want[i] = make([]float32, len(got[i]))
	}
	if err := reference.Run(inputs, want); err != nil {
		return err
	}
	for i := range want {
		if distance := miss(got[i], want[i]); !(distance <= singleTolerance) {
			return fmt.Errorf("%s on the GPU: %w by %.2g of its length, in output %d", p.unchecked.Name, errMismatch, distance, i)
		}
	}
	p.unchecked = nil
	return nil
}

func (p *pass) Close() {
	p.free()
	_ = p.card.do(func() error { return cu.MemFree(p.lane.memory) })
}
