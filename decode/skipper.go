package decode

import (
	"bytes"
	"slices"
	"time"

	"github.com/asticode/go-astiav"
)

// maxReorder is the most frames by which H.264 and HEVC may reorder.
const maxReorder = 16

// header is what is known of a packet without decoding it.
type header struct {
	pts, dts int64
	size     int
	key      bool
	unsound  bool // Damaged, or cut by an edit list: it may give no frame.
}

func headerOf(p *astiav.Packet) header {
	f := p.Flags()
	return header{p.Pts(), p.Dts(), p.Size(), f.Has(astiav.PacketFlagKey), f.Has(astiav.PacketFlagCorrupt) || f.Has(astiav.PacketFlagDiscard)}
}

// skipper proves, before decoding, that the cutter will have no use for a packet's frame. That takes two witnesses:
// an earlier frame in the same cell, which is sampled in its place, and a later one within a step,
// so that it is neither held over into another window nor the last.
type skipper struct {
	grid  grid
	clock *clock
	delay int // The most packets that can be between here and the clock.

	last      header
	recent    []int64 // Presentation timestamps of the latest packets.
	reordered bool    // Packets have come out of presentation order, so their timestamps do tell that order.
	wary      int     // Packets to go until the clock has dealt with the last irregular one.
}

// see takes each packet in decoding order, and reports whether it has the earlier witness.
func (s *skipper) see(h header) bool {
	if len(s.recent) > 0 && !s.follows(h) {
		s.wary, s.recent = s.delay, s.recent[:0]
	}
	s.wary = max(0, s.wary-1)
	if !usable(h.pts) {
		s.wary = s.delay
	}
	if !usable(h.pts) || h.unsound {
		return false
	}
	s.reordered = s.reordered || len(s.recent) > 0 && h.pts < s.last.pts
	if len(s.recent) > maxReorder {
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	s.last, s.recent = h, append(s.recent, h.pts)
	if s.wary > 0 || !s.clock.anchored {
		return false
	}
	t := s.clock.predict(h.pts)
	return t > 0 && slices.ContainsFunc(s.recent, func(pts int64) bool {
		return pts < h.pts && s.clock.predict(pts) >= s.grid.cell(t)
	})
}

// replaced reports whether the last packet seen has the later witness among those before it.
func (s *skipper) replaced() bool { return slices.ContainsFunc(s.recent, s.replaces) }

// replacedBy reports whether the packet after the last one seen is its later witness.
func (s *skipper) replacedBy(next header) bool { return s.follows(next) && s.replaces(next.pts) }

func (s *skipper) replaces(pts int64) bool {
	return pts > s.last.pts && pts-s.last.pts <= s.clock.ticks(min(time.Duration(s.grid), minPiece))
}

// follows reports whether h continues the packets before it, so that the clock will take it at its word.
func (s *skipper) follows(h header) bool {
	stride := s.clock.ticks(maxStride)
	return usable(h.pts) && !h.unsound && !slices.Contains(s.recent, h.pts) &&
		h.pts-s.last.pts <= stride && s.last.pts-h.pts <= stride &&
		(!usable(h.dts) || !usable(s.last.dts) || h.dts > s.last.dts)
}

// marksReferences reports whether the decoder can tell exactly which frames no other refers to.
func marksReferences(p *astiav.CodecParameters) bool {
	switch p.CodecID() {
	case astiav.CodecIDH264, astiav.CodecIDMpeg1Video, astiav.CodecIDMpeg2Video:
		return true
	case astiav.CodecIDHevc:
		// A "non-reference" picture may still serve a higher temporal layer.
		return hevcLayers(p.ExtraData()) == 1
	}
	return false
}

// hevcLayers reads the number of temporal layers from an hvcC record or Annex B parameter sets. 0 is unknown.
func hevcLayers(extra []byte) int {
	if len(extra) > 21 && extra[0] == 1 {
		return int(extra[21] >> 3 & 7)
	}
	if _, sps, _ := bytes.Cut(extra, []byte{0, 0, 1, 0x42, 1}); len(sps) > 0 {
		return int(sps[0]>>1&7) + 1
	}
	return 0
}
