//go:build cuda

package cuda

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"

	"situ/internal/nn"
)

const (
	// An output's distance from the reference's may be this share of its length. The first is a cosine of 0.999.
	halfTolerance, singleTolerance = 0.045, 0.001
	// faint is the size below which values count as zero.
	faint = 0.01
	// probes is how many different items an exam has. Change probeVersion with what they hold.
	probes, probeVersion = 2, "1"
)

var errMismatch = errors.New("its output differs from the CPU's")

// exam is a few items, and the reference's outputs for them.
type exam struct {
	staged    [probes]nn.Item
	want      [probes]nn.Result
	tolerance float64
}

func (e *Executor) newExam(p *program) (*exam, error) {
	x := &exam{tolerance: halfTolerance}
	if p.graph.Exact {
		x.tolerance = singleTolerance
	}
	items := make([]nn.Item, probes)
	for i := range items {
		for _, in := range p.graph.Inputs {
			items[i] = append(items[i], probe(in, i))
		}
		var err error
		if x.staged[i], err = p.stage(items[i], new(anyCard)); err != nil {
			return nil, err
		}
	}
	stored, err := e.cached("outputs", probeVersion+p.graph.Fingerprint(), func() (stored []byte, err error) {
		reference, err := e.options.Reference.Compile(p.graph)
		if err != nil {
			return nil, err
		}
		defer reference.Close()
		results, err := reference.Run(items...)
		for _, result := range results {
			stored = append(stored, nn.Bytes(slices.Concat(result...))...)
		}
		return stored, err
	})
	if err != nil {
		return nil, during("computing its outputs on the CPU", err)
	}
	for i := range x.want {
		for _, out := range p.graph.Outputs {
			values := make([]float32, out.Shape.Size())
			stored, x.want[i] = stored[copy(nn.Bytes(values), stored):], append(x.want[i], values)
		}
	}
	return x, nil
}

// stripes is Pictures of coloured waves. It is made in whole numbers, to be the same on every machine.
type stripes struct{ width, seed int }

func (s stripes) Draw(dst []byte) error {
	for i := range dst {
		c, x, y := i%3+1, i/3%s.width, i/3/s.width
		phase := x*(c+s.seed) + y*(4-c) + x*y/(40+30*s.seed) + 160*((x/48+y/64+s.seed)%2)
		dst[i] = byte(max(phase%510-255, 255-phase%510))
	}
	return nil
}

func probe(in *nn.Node, seed int) any {
	if in.Type == nn.Byte {
		return stripes{in.Shape[2], seed}
	}
	ids, values := make([]int32, in.Shape.Size()), make([]float32, in.Shape.Size())
	for i := range ids {
		ids[i] = int32((i*i + 7*i + 5*seed) % 23)
		values[i] = float32(ids[i]-11) / 8
	}
	if in.Type == nn.Int {
		return ids
	}
	return values
}

// probeAt varies the probes through a batch with no period, so that items that are mixed up show.
func probeAt(place int) int { return bits.OnesCount(uint(place)) % probes }

func (x *exam) jobs(size int) []*nn.Job {
	jobs := make([]*nn.Job, size)
	for i := range jobs {
		jobs[i] = &nn.Job{Item: x.staged[probeAt(i)]}
	}
	return jobs
}

// mark returns the largest error.
func (x *exam) mark(jobs []*nn.Job) (worst float64, err error) {
	for i, job := range jobs {
		for output, want := range x.want[probeAt(i)] {
			if worst = max(worst, miss(job.Result[output], want)); !(worst <= x.tolerance) {
				return worst, fmt.Errorf("%w by %.2g of its length, in output %d of item %d", errMismatch, worst, output, i)
			}
		}
	}
	return worst, nil
}

// miss is the distance between two outputs, as a share of the wanted one's length.
func miss(got, want []float32) float64 {
	var distance, length float64
	for i, v := range want {
		distance += float64(got[i]-v) * float64(got[i]-v)
		length += float64(v)*float64(v) + faint*faint
	}
	return math.Sqrt(distance / length)
}

// locate finds where a graph that fails its exam goes wrong, by examining its beginnings.
func (e *Executor) locate(g *nn.Graph) string {
	nodes := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *nn.Node) bool { return !n.Batched || len(n.In) == 0 })
	first := sort.Search(len(nodes)-1, func(i int) bool {
		beginning := *g
		beginning.Nodes, beginning.Outputs = g.Nodes[:slices.Index(g.Nodes, nodes[i])+1], nodes[i:i+1]
		p, err := e.compile(&beginning)
		if err == nil {
			p.Close()
		}
		return errors.Is(err, errMismatch)
	})
	n := nodes[first]
	return fmt.Sprintf("it goes wrong at node %d, %T%v %s, of shape %v", slices.Index(g.Nodes, n), n.Op, n.Op, n.Name, n.Shape)
}
