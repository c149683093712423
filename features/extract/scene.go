package extract

import (
	"math"
	"math/rand/v2"
	"slices"
)

// scene makes up a clip, the same for each seed. Shapes of every size that hide each other have the edges and the spectrum
// of photographs. A few pass in front of the rest, which drifts. The contrast goes from dull to harsh, seed by seed.
func scene(seed, frames, side int) pictures {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	contrast, colour := [checkScenes]float64{50, 120, 200, 300}[seed%checkScenes], random.Float64()
	back, front := newSheet(side, 255), newSheet(side, 0)
	for range 2500 {
		back.drop(random, 1.5, contrast, colour)
	}
	for range 8 {
		front.drop(random, float64(side)/16, contrast, colour)
	}
	speed := func(most float64) float64 { return most * float64(side) * (2*random.Float64() - 1) }
	backX, backY, frontX, frontY := speed(0.01), speed(0.005), speed(0.04), speed(0.02)
	clip := make(pictures, frames)
	for k := range clip {
		t := float64(k)
		for y := range side {
			for x := range side {
				pixel := front.at(x+int(t*frontX), y+int(t*frontY))
				if pixel[3] == 0 {
					pixel = back.at(x+int(t*backX), y+int(t*backY))
				}
				clip[k] = append(clip[k], pixel[:3]...)
			}
		}
	}
	return clip
}

// sheet is a square of RGB and opacity, whose edges wrap around.
type sheet struct {
	side   int
	pixels [][4]byte
}

func newSheet(side int, opacity byte) sheet {
	return sheet{side, slices.Repeat([][4]byte{{128, 128, 128, opacity}}, side*side)}
}

func (s sheet) at(x, y int) *[4]byte {
	wrap := func(i int) int { return (i%s.side + s.side) % s.side }
	return &s.pixels[wrap(y)*s.side+wrap(x)]
}

// drop paints a shaded ellipse or bar, which may be striped. Each doubling of size covers as much of the sheet.
func (s sheet) drop(random *rand.Rand, smallest, contrast, colour float64) {
	centred := func() float64 { return random.Float64() - 0.5 }
	length := min(smallest*math.Pow(1-random.Float64(), -0.65), float64(s.side)/2)
	width, isBar := length*(0.1+0.9*random.Float64()), random.IntN(2) == 0
	sin, cos := math.Sincos(math.Pi / 2 * random.Float64() * float64(random.IntN(3)))
	light, shade, stripes, pitch := centred(), centred()/2, max(0, centred()-0.3)*3, 2*random.Float64()
	tint := [3]float64{colour * centred(), colour * centred(), colour * centred()}
	left, top, reach := random.IntN(s.side), random.IntN(s.side), int(length+width)
	for y := -reach; y <= reach; y++ {
		for x := -reach; x <= reach; x++ {
			along, across := float64(x)*cos+float64(y)*sin, float64(y)*cos-float64(x)*sin
			u, v := math.Abs(along/length), math.Abs(across/width)
			if max(u, v) > 1 || !isBar && u*u+v*v > 1 {
				continue
			}
			level, pixel := light+shade*across/width+stripes*math.Sin(pitch*along), s.at(left+x, top+y)
			for c := range tint {
				pixel[c] = byte(max(0, min(128+contrast*(level+tint[c]), 255)))
			}
			pixel[3] = 255
		}
	}
}
