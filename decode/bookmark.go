package decode

import (
	"errors"
	"slices"
	"time"

	"github.com/asticode/go-astiav"
)

// ErrBookmark reports that the video is not as it was when a bookmark was made. Read it from its start.
var ErrBookmark = errors.New("the place to resume from cannot be found")

// Bookmark is a place between two windows of a file. The zero one is its start.
type Bookmark struct {
	// From is where the next window starts.
	From time.Duration
	// Entry is zero where decoding must begin with the first packet.
	Entry Entry
}

// Entry is a key frame at which decoding can begin, with the state of the clock there.
type Entry struct {
	// Packet counts the video's packets before it.
	Packet int64
	// Timestamp is its own, and At its time, both in ticks.
	Timestamp, At int64
	Reordered     bool
	// Paused is the state of the search for lulls.
	Paused int
}

// Resume makes Next go on from a bookmark, with just the windows that an unbroken reading gives. Call it first.
// Packets before the bookmark's entry are read, since no container's seeking is exact, but not decoded.
func (s *Source) Resume(b Bookmark) {
	s.from, s.decoder.entries.sought = b.From, b.Entry
	s.decoder.skipper.reordered, s.decoder.lull.paused = b.Entry.Reordered, b.Entry.Paused
}

// entries follows a file's key frames through the decoder.
type entries struct {
	packets int64
	// sought is where to begin, until its frame has come.
	sought Entry
	// sent holds the key packets that are in the decoder, and placed those whose frames have their times.
	sent, placed []Entry
}

// see counts a packet, and reports whether it is to be decoded.
func (e *entries) see(h header) bool {
	number := e.packets
	if e.packets++; number < e.sought.Packet {
		return false
	}
	if h.key && !h.unsound && usable(h.pts) {
		e.sent = append(e.sent[max(0, len(e.sent)-2*maxReorder):], Entry{Packet: number, Timestamp: h.pts})
	}
	return true
}

// seeking reports whether a frame comes before the one sought. At that one, it sets the clock.
func (e *entries) seeking(ts int64, c *clock) bool {
	if e.sought.Packet > 0 && ts == e.sought.Timestamp {
		c.at, e.sought = e.sought.At, Entry{}
	}
	return e.sought.Packet > 0
}

// lost reports whether the frame sought should have come by now.
func (e *entries) lost(delay int) bool {
	return e.sought.Packet > 0 && e.packets > e.sought.Packet+int64(delay)
}

// note takes the frame that the clock has just been given.
func (e *entries) note(ts int64, c *clock, reordered bool, paused int) {
	i := slices.IndexFunc(e.sent, func(sent Entry) bool { return sent.Timestamp == ts })
	if i < 0 {
		return
	}
	if c.doubted.frame == nil && c.origin+c.at == ts {
		e.placed = append(e.placed, Entry{e.sent[i].Packet, ts, c.at, reordered, paused})
	}
	e.sent = e.sent[i+1:]
}

// bookmark returns the place after a window. Its entry lies inside or before that window, so that
// the cutter has the same frame on display when the next one opens.
func (e *entries) bookmark(w *Window, c *clock) Bookmark {
	b := Bookmark{From: w.End}
	for i, entry := range slices.Backward(e.placed) {
		if c.duration(entry.At) < w.End {
			b.Entry, e.placed = entry, e.placed[i:]
			break
		}
	}
	return b
}

// isEntry reports whether a frame is whole without any before it. One that ends a gradual refresh is not.
func isEntry(f *astiav.Frame) bool {
	return f.Flags().Has(astiav.FrameFlagKey) && f.PictureType() == astiav.PictureTypeI
}
