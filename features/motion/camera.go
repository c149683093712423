package motion

import (
	"math"
	"slices"

	"situ/features/picture"
)

// Kind says what the camera did between two frames.
type Kind int

// A camera that pans shifts the whole picture alike. One that travels or zooms does not.
const (
	Fixed Kind = iota
	Pans
	Travels
	Cut
)

// Camera is the camera's motion between two frames.
type Camera struct {
	Kind Kind
	// Shift is how far a pan moved the scenery, in the frame's pixels.
	Shift picture.Point
}

const (
	// blockSide and reach, the furthest that a block is looked for, are in coarse pixels.
	blockSide, reach = 6, 10
	// A block has texture, or fine grain, if its contrasts average this much. It matches if they differ by less than this share.
	minTexture, minGrain, maxMismatch = 2.5, 1, 0.4
	maxFineMismatch                   = 0.55
	// Shares of the textured blocks that make a camera fixed, and that rule out a cut.
	fixedShare, sameShare = 0.25, 0.15
	// spanShare is how much of the picture's width must change when the camera moves.
	spanShare = 0.75
)

// Between finds the camera's motion, by looking for blocks of one frame in the next.
func Between(before, after *Thumbnail) Camera {
	if before == after {
		return Camera{}
	}
	a, b := before.coarse, after.coarse
	if a.width != b.width || a.height != b.height {
		return Camera{Kind: Cut}
	}
	blocks, still := changedBlocks(before, after)
	columns := map[int]bool{}
	for _, at := range blocks {
		columns[at[0]] = true
	}
	// On a plain ground a passing thing is all the texture there is, but it does not span the picture.
	if float64(still) >= fixedShare*float64(still+len(blocks)) || float64(len(columns)) < spanShare*float64(a.width/blockSide) {
		return Camera{}
	}
	var xs, ys []float64
	for _, at := range blocks {
		dx, dy, coarse := a.search(b, at[0], at[1], 0, 0, blockSide, reach)
		if coarse >= maxMismatch {
			continue
		}
		// A coarse block often matches by chance; its fine grain does not.
		dx, dy, fine := before.texture.search(after.texture, 4*at[0], 4*at[1], 4*dx, 4*dy, 4*blockSide, 2)
		if fine < maxFineMismatch || coarse < maxMismatch/2 {
			xs, ys = append(xs, float64(dx)), append(ys, float64(dy))
		}
	}
	if len(xs) == 0 || float64(len(xs)+still) < sameShare*float64(len(blocks)) {
		return Camera{Kind: Cut}
	}
	shift, agree := picture.Point{X: median(xs), Y: median(ys)}, 0
	for i := range xs {
		if shift.Minus(picture.Point{X: xs[i], Y: ys[i]}).Length() <= 1+shift.Length()/5 {
			agree++
		}
	}
	switch {
	case float64(agree) < 0.4*float64(len(blocks)):
		return Camera{Kind: Travels}
	case shift == picture.Point{}:
		return Camera{}
	default:
		return Camera{Pans, shift.Times(1 / after.scale)}
	}
}

// changedBlocks returns the corners of the textured blocks that differ, and counts those that do not.
func changedBlocks(before, after *Thumbnail) (changed [][2]int, still int) {
	var corners [][2]int
	var differences, grains []float64
	for y := 0; y+blockSide <= before.coarse.height; y += blockSide {
		for x := 0; x+blockSide <= before.coarse.width; x += blockSide {
			mismatch, grain := before.texture.mismatch(after.texture, 4*x, 4*y, 0, 0, 4*blockSide)
			corners, differences, grains = append(corners, [2]int{x, y}), append(differences, mismatch*grain), append(grains, grain)
		}
	}
	// What even the calmest blocks show is noise, as at night.
	noise := slices.Sorted(slices.Values(differences))[len(differences)/6]
	for i, at := range corners {
		coarse, texture := before.coarse.mismatch(after.coarse, at[0], at[1], 0, 0, blockSide)
		if grains[i] >= minGrain && differences[i] < grains[i]*maxMismatch/2 || texture >= minTexture && coarse < maxMismatch/2 && differences[i] < 2*noise {
			still++
		} else if texture >= minTexture {
			changed = append(changed, at)
		}
	}
	return changed, still
}

// search returns the offset, within radius of (dx, dy), at which q best matches a block of p.
func (p plane) search(q plane, x, y, dx, dy, side, radius int) (bestX, bestY int, best float64) {
	best = math.Inf(1)
	for j := dy - radius; j <= dy+radius; j++ {
		for i := dx - radius; i <= dx+radius; i++ {
			if x+i < 0 || y+j < 0 || x+i+side > q.width || y+j+side > q.height {
				continue
			}
			// Along a straight edge every offset matches, and the smallest is the likeliest.
			mismatch, _ := p.mismatch(q, x, y, i, j, side)
			if mismatch += 0.002*math.Abs(float64(i)) + 0.002*math.Abs(float64(j)); mismatch < best {
				bestX, bestY, best = i, j, mismatch
			}
		}
	}
	return bestX, bestY, best
}

// mismatch is 0 for equal blocks, and about 0.7 for unrelated ones. texture is their mean contrast.
func (p plane) mismatch(q plane, x, y, dx, dy, side int) (mismatch, texture float64) {
	var difference, size int32
	for row := y; row < y+side; row++ {
		other := q.pix[(row+dy)*q.width+x+dx:][:side]
		for i, v := range p.pix[row*p.width+x:][:side] {
			difference += abs(v - other[i])
			size += abs(v) + abs(other[i])
		}
	}
	return float64(difference) / float64(size+1), float64(size) / float64(2*side*side)
}

func abs(v int16) int32 { return int32(max(v, -v)) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
