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
	// These, times a code's scale and the query's length, are the standard errors of timesCode and of roughly.
	codeError, roughError = 0.64, 0.97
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
	planes [3][dim / 64]uint64
	step   float32
	// rough is the scale by which the last plane alone, its signs, stands for it.
	rough float32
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
			p.planes[b][i/64] |= level >> b & 1 << (i % 64)
		}
	}
	p.step, p.rough = p.step/shrinkage, p.length*p.length/max(blas.Sasum(dim, v[:], 1), 1e-12)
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
	return float32(7*dim/2-distance(code, &p.planes[0])-2*distance(code, &p.planes[1])-4*distance(code, &p.planes[2])) * p.step
}

// roughly is timesCode in a third of the time.
func (p *probe) roughly(code *[codeBytes]byte) float32 {
	return float32(dim-2*distance(code, &p.planes[2])) * p.rough
}

// distance counts the bits that differ. It is most of a query's work, so it is unrolled.
func distance(code *[codeBytes]byte, plane *[dim / 64]uint64) int {
	le := binary.LittleEndian
	return bits.OnesCount64(le.Uint64(code[0:])^plane[0]) + bits.OnesCount64(le.Uint64(code[8:])^plane[1]) +
		bits.OnesCount64(le.Uint64(code[16:])^plane[2]) + bits.OnesCount64(le.Uint64(code[24:])^plane[3]) +
		bits.OnesCount64(le.Uint64(code[32:])^plane[4]) + bits.OnesCount64(le.Uint64(code[40:])^plane[5]) +
		bits.OnesCount64(le.Uint64(code[48:])^plane[6]) + bits.OnesCount64(le.Uint64(code[56:])^plane[7])
}
