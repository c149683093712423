package search

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/gonum"

	"situ/features/xclip"
)

// An event is indexed by the signs of its difference from its page's centre, after a fixed rotation, as in
// RaBitQ (Gao and Long 2024). Its product with a query can then be estimated without bias, and with a known error.
const (
	dim       = xclip.Dim
	codeBytes = dim / 8
	// codeError times a code's scale and the query's length is the estimate's standard error.
	codeError = 0.64
)

var blas gonum.Implementation

// flips is a part of the summaries' format.
var flips = func() (signs [dim]float32) {
	random := rand.NewPCG(1, 1)
	for i := range signs {
		signs[i] = (float32(random.Uint64()>>63)*2 - 1) / float32(math.Sqrt(dim))
	}
	return signs
}()

// rotate spreads a vector evenly over the axes, by Hadamard's transform.
func rotate(vector []float32) (v [dim]float32) {
	for i, value := range vector[:dim] {
		v[i] = value * flips[i]
	}
	for half := 1; half < dim; half *= 2 {
		for start := 0; start < dim; start += 2 * half {
			low, high := v[start:start+half], v[start+half:][:half]
			for i, a := range low {
				low[i], high[i] = a+high[i], a-high[i]
			}
		}
	}
	return v
}

// encode returns the signs of a rotated difference, and the scale by which they stand for it.
func encode(difference *[dim]float32) (code [codeBytes]byte, scale float32) {
	for i, value := range difference {
		code[i/8] |= byte(^math.Float32bits(value)>>31) << (i % 8)
	}
	return code, blas.Sdot(dim, difference[:], 1, difference[:], 1) / max(blas.Sasum(dim, difference[:], 1), 1e-12)
}

// probe is a query's direction, rotated, in the forms that the index multiplies.
type probe struct {
	length float32
	// fine times fineUnit is the direction.
	fine     [dim]int32
	fineUnit float32
	// planes holds it in three bits a value, in steps of step.
	planes [dim / 64][3]uint64
	step   float32
}

func newProbe(direction []float32) *probe {
	const gaussianStep, shrinkage = 0.586, 0.9626 // The best for eight levels, and how much of a direction they keep.
	v := rotate(direction)
	p := &probe{length: max(blas.Snrm2(dim, v[:], 1), 1e-12)}
	p.fineUnit, p.step = p.length/(1<<16), gaussianStep*p.length/float32(math.Sqrt(dim))
	for i, value := range v {
		p.fine[i] = int32(math.Round(float64(value / p.fineUnit)))
		level := uint64(min(max(math.Floor(float64(value/p.step))+4, 0), 7))
		for b := range 3 {
			p.planes[i/64][b] |= level >> b & 1 << (i % 64)
		}
	}
	p.step /= shrinkage
	return p
}

// timesCentre multiplies by signed bytes.
func (p *probe) timesCentre(centre *[dim]byte) float32 {
	var a, b, c, d int32
	for i := 0; i < dim; i += 4 {
		a += p.fine[i] * int32(int8(centre[i]))
		b += p.fine[i+1] * int32(int8(centre[i+1]))
		c += p.fine[i+2] * int32(int8(centre[i+2]))
		d += p.fine[i+3] * int32(int8(centre[i+3]))
	}
	return float32(a+b+c+d) * p.fineUnit
}

// timesCode multiplies by a code's signs.
func (p *probe) timesCode(code *[codeBytes]byte) float32 {
	var low, middle, high int
	for i := range p.planes {
		word, planes := binary.LittleEndian.Uint64(code[8*i:]), &p.planes[i]
		low += bits.OnesCount64(word ^ planes[0])
		middle += bits.OnesCount64(word ^ planes[1])
		high += bits.OnesCount64(word ^ planes[2])
	}
	return float32(7*dim/2-low-2*middle-4*high) * p.step
}
