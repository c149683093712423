package decode

import (
	"math"
	"slices"
)

const (
	// binSeconds is long enough to even out the sizes of P- and B-frames.
	binSeconds = 0.5
	// A bin may hold maxLevel of a key frame. It may exceed the quietest by noiseShare of that, and by actorShare of a key frame.
	maxLevel, noiseShare, actorShare = 0.5, 0.25, 0.015
	// In a clean stream even a little stands out: the second part is at most cleanRatio times the quietest, and cleanBytes.
	cleanRatio, cleanBytes = 1, 100
	// settling widens that for the first bin, in which encoders refine the key frame.
	settling = 2.5
	// All these shrink in a group of over shortGroup seconds, since a smaller and slower actor can come and go in it.
	shortGroup = 2
)

// group is the packets from a key frame up to the next.
type group []header

// bins returns the bytes in each binSeconds of a group that ends at a timestamp, without the key frame's.
func (g group) bins(end int64, tick float64) []float64 {
	seconds := float64(end-g[0].pts) * tick
	bins := make([]float64, int(min(max(math.Round(seconds/binSeconds), 1), maxLullPackets)))
	for _, h := range g[1:] {
		if share := float64(h.pts-g[0].pts) / float64(end-g[0].pts); share > 0 && share < 1 {
			bins[int(share*float64(len(bins)))] += float64(h.size) * binSeconds * float64(len(bins)) / seconds
		}
	}
	return bins
}

// bytes leaves out the key frame's.
func (g group) bytes() (sum int) {
	for _, h := range g[1:] {
		sum += h.size
	}
	return sum
}

// mayBeQuiet is false once a group's packets, of so many bytes in all, are too many for quiet.
func (g group) mayBeQuiet(bytes int) bool {
	return float64(bytes) <= maxLevel*float64(g[0].size)*shortGroup/binSeconds
}

// quiet judges by a group's bins that nothing came and went in it. Whatever moves costs bytes, so they must be even,
// and like the quietest of the group before. They must also be small, since a constant bit rate is even whatever happens.
func (g group) quiet(bins []float64, before float64) bool {
	key, quietest := float64(g[0].size), min(slices.Min(bins), before)
	leeway := min(shortGroup/(float64(len(bins))*binSeconds), 1)
	for i, bin := range bins {
		spread := leeway * (noiseShare*quietest + min(actorShare*key, cleanRatio*quietest+cleanBytes))
		if i == 0 {
			spread *= settling
		}
		if bin > min(quietest+spread, leeway*maxLevel*key) {
			return false
		}
	}
	return true
}
