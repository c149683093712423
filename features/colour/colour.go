// Package colour names the colours of a part of a picture, as a witness would.
package colour

import (
	"math"
	"slices"

	"situ/decode"
	"situ/features/picture"
)

// Names lists the colours.
var Names = [...]string{"black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "beige"}

const (
	black = iota
	grey
	white
	red
	orange
	yellow
	green
	blue
	purple
	pink
	brown
	beige
)

// Palette holds the share of each of Names. Sums of palettes are palettes too.
type Palette [len(Names)]float64

// Add adds weight times other.
func (p *Palette) Add(weight float64, other Palette) {
	for i, share := range other {
		p[i] += weight * share
	}
}

// Fade multiplies every share.
func (p *Palette) Fade(factor float64) { p.Add(factor-1, *p) }

// Total is the sum of the shares.
func (p Palette) Total() (sum float64) {
	for _, share := range p {
		sum += share
	}
	return sum
}

// Likeness is 1 for equal palettes, and 0 for those with nothing in common.
func (p Palette) Likeness(other Palette) (sum float64) {
	for i := range p {
		sum += math.Sqrt(p[i] * other[i])
	}
	return sum / math.Sqrt(max(p.Total()*other.Total(), 1e-12))
}

// Name returns the main colour, "dark" or "light" where only that is plain, and otherwise nothing.
func (p Palette) Name() string {
	total := p.Total()
	// Folds and shine turn much of any colour black, grey or white.
	hue := red + slices.Index(p[red:], slices.Max(p[red:]))
	main := slices.Index(p[:], slices.Max(p[:]))
	switch {
	case total == 0:
		return ""
	case p[hue] > 0.4*total:
		return Names[hue]
	case p[main] > 0.6*total:
		return Names[main]
	case p[black] > 0.35*total && p[white]+p[beige] < 0.15*total:
		return "dark"
	case p[white]+p[beige] > 0.35*total && p[black] < 0.15*total:
		return "light"
	case main == grey:
		return Names[grey]
	}
	return ""
}

// Paint is the palette of a vehicle's body, whose glass, tyres and shadows are dark whatever its colour.
func (p Palette) Paint() Palette {
	p[black] *= 0.35
	p[grey] *= 0.5
	return p
}

// Light is what a picture's lighting does to colours.
type Light struct {
	// Gain multiplies each channel.
	Gain [3]float64
	// Monochrome marks a picture without colour, in which infrared may make any cloth look white.
	Monochrome bool
}

// Measure takes a picture's brightest parts to be nearer white than they look.
func Measure(image *decode.Image) Light {
	const step, power = 6, 6
	var sums [3]float64
	var count, coloured float64
	for y := 0; y < image.Height; y += step {
		for x := 0; x < image.Width; x += step {
			p := image.Pix[y*image.Stride+3*x:][:3]
			for c, v := range p {
				cube := float64(v) * float64(v) * float64(v)
				sums[c] += cube * cube
			}
			if count++; max(p[0], p[1], p[2])-min(p[0], p[1], p[2]) > 12 {
				coloured++
			}
		}
	}
	light := Light{Monochrome: coloured < count/200}
	for c := range sums {
		sums[c] = math.Pow(sums[c]/count, 1.0/power) + 1
	}
	mean := (sums[0] + sums[1] + sums[2]) / 3
	for c := range sums {
		light.Gain[c] = min(max(mean/sums[c], 0.8), 1.25) * min(max(170/mean, 1), 1.5)
	}
	return light
}

// Of returns the palette of a box, given in the image's pixels.
func (l Light) Of(image *decode.Image, box picture.Box) (p Palette) {
	const samples = 12
	for j := range samples {
		y := min(max(int(box.Top+box.Height()*(float64(j)+0.5)/samples), 0), image.Height-1)
		for i := range samples {
			x := min(max(int(box.Left+box.Width()*(float64(i)+0.5)/samples), 0), image.Width-1)
			rgb := image.Pix[y*image.Stride+3*x:]
			p[classify(float64(rgb[0])*l.Gain[0], float64(rgb[1])*l.Gain[1], float64(rgb[2])*l.Gain[2])] += 1.0 / (samples * samples)
		}
	}
	return p
}

func classify(r, g, b float64) int {
	value, chroma := max(r, g, b), max(r, g, b)-min(r, g, b)
	if chroma < 16+0.11*value {
		switch {
		case value < 65:
			return black
		case value > 130 && r >= g && r-b > 0.1*value:
			return beige
		case value < 175:
			return grey
		}
		return white
	}
	saturation := chroma / value
	switch hue := math.Mod(math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b)*180/math.Pi+360, 360); {
	case value < 45:
		return black
	case hue < 14 || hue >= 335:
		if saturation > 0.45 {
			return red
		}
		return either(value > 150, pink, brown)
	case hue < 70 && saturation < 0.42:
		return either(value > 120, beige, brown)
	case hue < 42:
		return either(value > 150, orange, brown)
	case hue < 70:
		return either(value > 120, yellow, green)
	case hue < 175:
		return green
	case hue < 255:
		return blue
	case hue < 300:
		return purple
	}
	return either(value > 150, pink, purple)
}

func either(bright bool, light, dark int) int {
	if bright {
		return light
	}
	return dark
}
