package cpu

import (
	"fmt"
	"slices"
	"sync"

	"situ/internal/nn"
)

// Stretch implements nn.Stretcher. The length must be axis 1 of the first input.
func (e *Executor) Stretch(short, long *nn.Graph) (nn.Stretched, error) {
	g, err := merge(short, long)
	if err != nil {
		return nil, err
	}
	whole, err := e.compile(g)
	if err != nil {
		return nil, err
	}
	return &stretched{whole: whole}, nil
}

// merge makes short's extents dynamic where long has others, and returns it.
func merge(short, long *nn.Graph) (*nn.Graph, error) {
	unlike := fmt.Errorf("%s differs between its lengths in more than the length", short.Name)
	if len(short.Nodes) != len(long.Nodes) || len(short.Inputs[0].Shape) < 2 {
		return nil, unlike
	}
	lengths := [2]int{short.Inputs[0].Shape[1], long.Inputs[0].Shape[1]}
	for i, n := range short.Nodes {
		other := long.Nodes[i]
		if fmt.Sprintf("%T%[1]v", n.Op) != fmt.Sprintf("%T%[1]v", other.Op) || len(n.Shape) != len(other.Shape) {
			return nil, unlike
		}
		n.Shape = slices.Clone(n.Shape) // Nodes share them.
		for axis, extent := range other.Shape {
			if [2]int{n.Shape[axis], extent} == lengths {
				n.Shape[axis] = dynamic
			} else if n.Shape[axis] != extent {
				return nil, unlike
			}
		}
	}
	return short, nil
}

// stretched shares one program's requests among lengths, as a lane runs only one batch at a time.
type stretched struct {
	whole *program
	// views holds a *program for each length, so that only items of one length share a batch.
	views sync.Map
}

func (s *stretched) Run(length int, items ...nn.Item) ([]nn.Result, error) {
	view := *s.whole
	view.inputs = nil
	for _, shape := range s.whole.inputs {
		if axis := slices.Index(shape, dynamic); axis >= 0 {
			shape = shape.With(axis, length)
		}
		view.inputs = append(view.inputs, shape)
	}
	shared, _ := s.views.LoadOrStore(length, &view)
	return shared.(*program).Run(items...)
}

func (s *stretched) Close() { s.whole.Close() }
