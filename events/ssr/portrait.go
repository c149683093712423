package ssr

import (
	"math"

	"situ/features"
	"situ/features/picture"
	"situ/features/xclip"
	"situ/internal/nn"
)

// A portrait serves until the shares of its actors that change in each half second, averaged for each window and with
// ageing added, sum to maxWear; or until its region has moved by maxDrift of its side.
const maxWear, ageing, maxDrift = 0.4, 0.03, 0.25

// Portrait is an embedding of the main actors, which serves again while they keep nearly still.
type Portrait struct {
	Vector []float32
	Region picture.Square
	// Born is that of its lead. It has served up to Until.
	Born, Until, Wear float64
}

// portray embeds a region that holds a group.
func (n *Narrator) portray(w *features.Window, group []*actor, region picture.Square) ([]float32, error) {
	wear := ageing
	for _, a := range group {
		for _, s := range a.Since(w.Start) {
			wear += s.Change / xclip.Frames
		}
	}
	p := &n.portrait
	drift := (p.Region.Centre.Minus(region.Centre).Length() + math.Abs(p.Region.Side-region.Side)) / region.Side
	if w.Shortcuts && p.Vector != nil && p.Born == group[0].Born && p.Until == w.Start && drift < maxDrift && p.Wear+wear < maxWear {
		p.Until, p.Wear = w.End, p.Wear+wear
		return p.Vector, nil
	}
	vectors, err := w.Embed([xclip.Frames]picture.Square{region, region, region, region})
	if err != nil {
		return nil, err
	}
	vector := nn.Direction(vectors...)
	if !w.Reduced { // That one is of the whole scene.
		*p = Portrait{vector, region, group[0].Born, w.End, wear}
	}
	return vector, nil
}
