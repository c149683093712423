// Package motion compares small grey copies of frames: what changed, how the camera moved, and
// whether there was a cut. It looks at texture rather than brightness, so light may change.
package motion

import (
	"math"

	"situ/decode"
)

// longSide is the thumbnail's longer side, in pixels.
const longSide = 256

// Thumbnail stands for a frame, and outlives it.
type Thumbnail struct {
	// scale is thumbnail pixels for each of the frame's.
	scale float64
	// texture is each pixel's contrast with its surroundings, in 128ths; coarse is the same at a quarter of the size.
	texture, coarse plane
	// brightness is the mean, from 0 to 255.
	brightness float64
}

type plane struct {
	pix           []int16
	width, height int
}

func newPlane(width, height int) plane { return plane{make([]int16, width*height), width, height} }

// NewThumbnail shrinks a frame.
func NewThumbnail(f *decode.Frame) (*Thumbnail, error) {
	scale := longSide / float64(max(f.Width, f.Height))
	side := func(extent int) int { return max(4*blockSide, int(math.Round(float64(extent)*scale))) }
	image, err := f.RGB(side(f.Width), side(f.Height))
	if err != nil {
		return nil, err
	}
	return FromImage(image, scale), nil
}

// FromImage makes a thumbnail of a frame that has already been shrunk by scale.
func FromImage(image *decode.Image, scale float64) *Thumbnail {
	grey := newPlane(image.Width, image.Height)
	for y := range grey.height {
		row := image.Pix[y*image.Stride:]
		for x := range grey.width {
			grey.pix[y*grey.width+x] = (int16(row[3*x]) + 2*int16(row[3*x+1]) + int16(row[3*x+2])) / 4
		}
	}
	small, sum := grey.quarter(), 0
	for _, v := range small.pix {
		sum += int(v)
	}
	return &Thumbnail{scale, grey.contrast(), small.contrast(), float64(sum) / float64(len(small.pix))}
}

// LitAlike reports whether two frames are about as bright.
func LitAlike(a, b *Thumbnail) bool {
	return math.Abs(a.brightness-b.brightness) < 4+0.1*min(a.brightness, b.brightness)
}

func (p plane) quarter() plane {
	small := newPlane(p.width/4, p.height/4)
	for y := range 4 * small.height {
		for x := range 4 * small.width {
			small.pix[y/4*small.width+x/4] += p.pix[y*p.width+x]
		}
	}
	for i := range small.pix {
		small.pix[i] /= 16
	}
	return small
}

// contrast divides by the local brightness, which light multiplies.
func (p plane) contrast() plane {
	const radius, darkness = 4, 24 // darkness keeps the noise in shadows small.
	sums, out := p.sums(), newPlane(p.width, p.height)
	for y := range p.height {
		top, bottom := max(y-radius, 0), min(y+radius+1, p.height)
		for x := range p.width {
			left, right := max(x-radius, 0), min(x+radius+1, p.width)
			mean := float32(sums.over(left, top, right, bottom)) / float32((right-left)*(bottom-top))
			out.pix[y*p.width+x] = int16(128 * (float32(p.pix[y*p.width+x]) - mean) / (mean + darkness))
		}
	}
	return out
}

// sums is a summed-area table.
type sums struct {
	table  []int32
	stride int
}

func (p plane) sums() sums {
	s := sums{make([]int32, (p.width+1)*(p.height+1)), p.width + 1}
	for y := range p.height {
		var row int32
		above, out := s.table[y*s.stride+1:][:p.width], s.table[(y+1)*s.stride+1:][:p.width]
		for x, v := range p.pix[y*p.width:][:p.width] {
			row += int32(v)
			out[x] = above[x] + row
		}
	}
	return s
}

func (s sums) over(left, top, right, bottom int) int32 {
	return s.table[bottom*s.stride+right] - s.table[top*s.stride+right] - s.table[bottom*s.stride+left] + s.table[top*s.stride+left]
}
