// Package picture says which pixels of a frame a network sees, and draws them.
package picture

import (
	"math"

	"situ/decode"
	"situ/internal/nn"
)

// ImageNet is the normalisation that X-CLIP and DETR were trained with.
var ImageNet = nn.Normalize{
	Mean: [3]float32{0.485 * 255, 0.456 * 255, 0.406 * 255},
	Std:  [3]float32{0.229 * 255, 0.224 * 255, 0.225 * 255},
}

// Past this ratio of sides, a frame is squeezed rather than scaled to a huge strip.
const longest = 16

// View is a rectangle of a frame, at the size of a network's input. What lies outside the frame is black.
type View struct {
	Frame         *decode.Frame
	Width, Height int
	// The frame is first scaled, with antialiasing, to this size.
	scaledWidth, scaledHeight int
	// In the scaled frame: the view's top left corner, and the step of one of its pixels to the right.
	// A step down is that step turned clockwise.
	origin, right Point
}

// Stretch views the whole frame.
func Stretch(f *decode.Frame, width, height int) View {
	return View{Frame: f, Width: width, Height: height, scaledWidth: width, scaledHeight: height, right: Point{1, 0}}
}

// Centre views the largest square in the middle of the frame.
func Centre(f *decode.Frame, side int) View {
	scale := float64(side) / float64(min(f.Width, f.Height))
	width, height := min(scaled(f.Width, scale), longest*side), min(scaled(f.Height, scale), longest*side)
	return View{
		Frame: f, Width: side, Height: side, scaledWidth: width, scaledHeight: height,
		origin: Point{float64((width - side) / 2), float64((height - side) / 2)}, right: Point{1, 0},
	}
}

// Square is a region of a frame. Angle turns it clockwise, in radians.
type Square struct {
	Centre      Point
	Side, Angle float64
}

// Region views a square of the frame, and more beside it where width and height differ.
func Region(f *decode.Frame, s Square, width, height int) View {
	side := min(width, height)
	// Halve the frame until interpolation skips no pixel. Regions of one frame then share its few sizes.
	scale := 1.0
	for s.Side*scale >= 2*float64(side) && scale > 1.0/32 {
		scale /= 2
	}
	v := View{Frame: f, Width: width, Height: height, scaledWidth: scaled(f.Width, scale), scaledHeight: scaled(f.Height, scale)}
	sin, cos := math.Sincos(s.Angle)
	step := s.Side * scale / float64(side)
	v.right = Point{cos * step, sin * step}
	v.origin = s.Centre.Times(scale).Minus(v.inScaled(Point{float64(width) / 2, float64(height) / 2}))
	return v
}

// Bounds returns the box that a frame fills.
func Bounds(f *decode.Frame) Box { return Box{Right: float64(f.Width), Bottom: float64(f.Height)} }

func scaled(extent int, scale float64) int { return max(1, int(math.Round(float64(extent)*scale))) }

func (v View) inScaled(p Point) Point {
	return Point{v.origin.X + p.X*v.right.X - p.Y*v.right.Y, v.origin.Y + p.X*v.right.Y + p.Y*v.right.X}
}

// InFrame maps a position in the view to the displayed frame.
func (v View) InFrame(p Point) Point {
	p = v.inScaled(p)
	return Point{p.X * float64(v.Frame.Width) / float64(v.scaledWidth), p.Y * float64(v.Frame.Height) / float64(v.scaledHeight)}
}
