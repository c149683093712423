package nn

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// PyTorch's defaults.
const (
	beta1, beta2 = 0.9, 0.999
	adamEpsilon  = 1e-8
)

// ErrDiverged says that a loss or a gradient was not a finite number. The weights are as they were.
var ErrDiverged = errors.New("training diverged")

// AdamW is the optimiser of Loshchilov and Hutter, computed as PyTorch does. It keeps its moments in the Parameters.
type AdamW struct {
	// Decay applies to matrices and filters, and not to biases or norms.
	Decay float64
	// Clip, unless it is 0, is the greatest length of the whole gradient.
	Clip float64
}

// Step applies the gradients, and clears them. Steps count from 1.
func (a AdamW) Step(p *Parameters, step int, rate float64) error {
	pieces := p.pieces()
	squares := make([]float64, len(pieces))
	inParallel(len(pieces), func(i int) { squares[i] = float64(Dot(pieces[i].gradient, pieces[i].gradient)) })
	length, scale := math.Sqrt(floats.Sum(squares)), 1.0
	if math.IsNaN(length) || math.IsInf(length, 0) {
		return ErrDiverged
	}
	if a.Clip > 0 {
		scale = min(1, a.Clip/(length+1e-6))
	}
	stride, unbias := rate/(1-math.Pow(beta1, float64(step))), 1/math.Sqrt(1-math.Pow(beta2, float64(step)))
	inParallel(len(pieces), func(i int) {
		kept := 1.0
		if len(pieces[i].shape) > 1 {
			kept -= rate * a.Decay
		}
		pieces[i].update(float32(scale), float32(kept), float32(stride), float32(unbias))
	})
	p.id = rand.Text()
	return nil
}

func (t parameter) update(scale, kept, stride, unbias float32) {
	// A moment that fades below this is dropped, before it becomes a subnormal number, which some processors are slow with.
	const faded = 1e-30
	values, means, squares := t.values[:len(t.gradient)], t.mean[:len(t.gradient)], t.square[:len(t.gradient)]
	for i, g := range t.gradient {
		if g == 0 && means[i]*means[i] < faded { // As for most words of a vocabulary.
			values[i], means[i], squares[i] = values[i]*kept, 0, squares[i]*beta2
			continue
		}
		g *= scale
		mean, square := beta1*means[i]+(1-beta1)*g, beta2*squares[i]+(1-beta2)*g*g
		values[i] = values[i]*kept - stride*mean/(float32(math.Sqrt(float64(square)))*unbias+adamEpsilon)
		means[i], squares[i] = mean, square
	}
	clear(t.gradient)
}

// pieces cuts the tensors into parts that fit a core's cache.
func (p *Parameters) pieces() (pieces []parameter) {
	const size = 1 << 16
	for _, t := range p.all {
		if t.mean == nil {
			t.mean, t.square = make([]float32, len(t.values)), make([]float32, len(t.values))
		}
		for from := 0; from < len(t.values); from += size {
			to := min(from+size, len(t.values))
			pieces = append(pieces, parameter{t.name, t.shape, t.values[from:to], t.slope()[from:to], t.mean[from:to], t.square[from:to]})
		}
	}
	return pieces
}

// ForgetMoments readies the parameters for a new run of steps.
func (p *Parameters) ForgetMoments() {
	for _, t := range p.all {
		t.mean, t.square = nil, nil
	}
}

// WriteMoments writes the optimiser's state.
func (p *Parameters) WriteMoments(w io.Writer) error { return p.moveMoments(w.Write) }

// ReadMoments reads what WriteMoments wrote.
func (p *Parameters) ReadMoments(r io.Reader) error {
	return p.moveMoments(func(to []byte) (int, error) { return io.ReadFull(r, to) })
}

func (p *Parameters) moveMoments(move func([]byte) (int, error)) (err error) {
	for _, piece := range p.pieces() {
		_, first := move(Bytes(piece.mean))
		_, second := move(Bytes(piece.square))
		err = cmp.Or(err, first, second)
	}
	return err
}

func inParallel(count int, f func(i int)) {
	var group sync.WaitGroup
	workers := min(count, runtime.GOMAXPROCS(0))
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < count; i += workers {
				f(i)
			}
		})
	}
	group.Wait()
}
