package picture

import (
	"encoding/binary"
	"math"

	"situ/decode"
)

// Middle returns the middle square of a frame whose shorter side has been scaled to short, as packed RGB.
//
// It follows torchvision's Resize and CenterCrop on what PyAV decodes, since VGG16 can tell the difference: scaling before
// the conversion to RGB, as views do, moves its features by a cosine of up to 0.01.
func Middle(f *decode.Frame, short, side int) ([]byte, error) {
	extent := func(pixels int) int { return min(short*pixels/min(f.Width, f.Height), longest*short) }
	margin := func(pixels int) float64 { return math.RoundToEven(float64(extent(pixels)-side) / 2) }
	v := View{
		Frame: f, Width: side, Height: side, scaledWidth: extent(f.Width), scaledHeight: extent(f.Height),
		origin: Point{margin(f.Width), margin(f.Height)}, right: Point{1, 0},
	}
	square := make([]byte, 3*side*side)
	if f.Unscaled(func(image *decode.Image) { v.resample(square, image) }) {
		return square, nil
	}
	if err := (Views{v}).Draw(square); err != nil {
		return nil, err
	}
	return square, nil
}

// tent is the weights of the samples from first on, for one pixel along one axis.
type tent struct {
	first   int
	weights []uint64
}

// tents interpolates linearly, widened to antialias, for count pixels from start on. The weights of each sum to total.
func tents(samples, scaled, start, count int, total float64) []tent {
	scale := float64(samples) / float64(scaled)
	reach := max(scale, 1)
	all, weights := make([]tent, count), make([]uint64, 0, count*(int(2*reach)+2))
	for i := range all {
		centre := (float64(start+i) + 0.5) * scale
		first, end := max(int(centre-reach+0.5), 0), min(int(centre+reach+0.5), samples)
		height := func(sample int) float64 { return max(0, reach-math.Abs(float64(sample)+0.5-centre)) }
		var sum, sofar float64
		for sample := first; sample < end; sample++ {
			sum += height(sample)
		}
		var given uint64
		for sample := first; sample < end; sample++ {
			sofar += height(sample)
			due := uint64(sofar/sum*total + 0.5)
			weights, given = append(weights, due-given), due
		}
		all[i] = tent{first, weights[len(weights)-(end-first):]}
	}
	return all
}

// The precision of the weights down a column, and along a row.
const downBits, acrossBits = 8, 16

// resample draws a view that is cut from the scaled frame, given the unscaled one. It rounds only once.
func (v View) resample(dst []byte, image *decode.Image) {
	across := tents(image.Width, v.scaledWidth, int(v.origin.X), v.Width, 1<<acrossBits)
	left, last := across[0].first, across[v.Width-1]
	row := make([]uint16, (3*(last.first+len(last.weights)-left)+15)&^15)
	for y, down := range tents(image.Height, v.scaledHeight, int(v.origin.Y), v.Height, 1<<downBits) {
		sumDown(row, image.Pix[down.first*image.Stride+3*left:cap(image.Pix)], image.Stride, down.weights) // An image has room after its last row.
		sumAcross(dst[3*y*v.Width:], row, left, across)
	}
}

// sumDown weighs the rows that begin at pix, with four sums side by side in each word.
func sumDown(row []uint16, pix []byte, stride int, weights []uint64) {
	const even = 0x00ff00ff00ff00ff
	spread := func(sums *[8]uint16, a, b uint64) {
		sums[0], sums[2], sums[4], sums[6] = uint16(a), uint16(a>>16), uint16(a>>32), uint16(a>>48)
		sums[1], sums[3], sums[5], sums[7] = uint16(b), uint16(b>>16), uint16(b>>32), uint16(b>>48)
	}
	for x := 0; x < len(row); x += 16 {
		var a, b, c, d uint64
		at := x
		for _, weight := range weights {
			words := (*[16]byte)(pix[at : at+16])
			first, second := binary.LittleEndian.Uint64(words[:]), binary.LittleEndian.Uint64(words[8:])
			a, b = a+first&even*weight, b+first>>8&even*weight
			c, d, at = c+second&even*weight, d+second>>8&even*weight, at+stride
		}
		spread((*[8]uint16)(row[x:]), a, b)
		spread((*[8]uint16)(row[x+8:]), c, d)
	}
}

// sumAcross makes a pixel for each tent, from a row that begins at sample left.
func sumAcross(dst []byte, row []uint16, left int, across []tent) {
	const shift = downBits + acrossBits
	for x, t := range across {
		r, g, b, at := uint64(1<<shift/2), uint64(1<<shift/2), uint64(1<<shift/2), 3*(t.first-left)
		for _, weight := range t.weights {
			p := (*[3]uint16)(row[at : at+3])
			r, g, b, at = r+uint64(p[0])*weight, g+uint64(p[1])*weight, b+uint64(p[2])*weight, at+3
		}
		*(*[3]byte)(dst[3*x:]) = [3]byte{byte(r >> shift), byte(g >> shift), byte(b >> shift)}
	}
}
