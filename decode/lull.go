package decode

import (
	"math"
	"slices"
	"time"

	"github.com/asticode/go-astiav"
)

const (
	// A lull lasts at most so long, and so many packets.
	longestLull, maxLullPackets = 20 * time.Second, 2400
	// minLullPackets is more than a decoder with eight threads takes in before it gives a frame, so that threads change no result.
	minLullPackets = 20
	// liveDelay is how long past its end a live window may wait for the key frame that ends a lull.
	liveDelay = 150 * time.Millisecond
	// pause is how many key frames pass without a trial, after one that has failed.
	pause = 3
)

// lull spares the decoding of packets in which nothing happens. They are held back until the next key frame, which
// is decoded alone. If they were quiet, and it shows the same picture, they are dropped and that picture is repeated.
// Otherwise they are decoded as if they had never been held.
type lull struct {
	alike func(a, b *Frame) bool
	// scout decodes lone key frames. It is opened when first needed.
	scout *astiav.CodecContext

	// tick is the seconds in a timestamp's unit.
	tick float64
	// group is the latest, so far. It is empty if it has too many packets, or irregular ones.
	group group
	// The group before it lasted for period ticks, and had so few bytes in a bin.
	period   int64
	quietest float64
	// start is the last frame, if a lull may begin with it.
	start stamped
	// paused counts down the key frames until the next trial.
	paused int

	// unsent is the key frame that ended the last lull, until the decoder is needed again.
	// Of what the decoder then gives, the frames up to told are not news.
	unsent  *astiav.Packet
	told    int64
	retells bool
}

// see takes each packet in decoding order.
func (l *lull) see(p *astiav.Packet) {
	switch h := headerOf(p); {
	case l.alike == nil:
	case bringsHeader(p): // The scout would not know it.
		l.alike = nil
	case h.unsound, !usable(h.pts):
		l.group = l.group[:0]
	case h.key:
		l.period, l.quietest = 0, math.Inf(1)
		if len(l.group) > 0 && h.pts > l.group[0].pts {
			l.period, l.quietest = h.pts-l.group[0].pts, slices.Min(l.group.bins(h.pts, l.tick))
		}
		l.group = append(l.group[:0], h)
	case len(l.group) == 0, len(l.group) == maxLullPackets:
		l.group = l.group[:0]
	default:
		l.group = append(l.group, h)
	}
}

// offer is lent each frame. An entry is a key frame at which decoding can begin.
func (l *lull) offer(s stamped, entry, opensLiveWindow bool) {
	l.start.frame.release()
	if l.start = (stamped{}); entry {
		l.paused = max(0, l.paused-1)
	}
	if l.alike != nil && l.paused == 0 && (entry || opensLiveWindow) {
		l.start = stamped{s.frame.retain(), s.ts, s.length}
	}
}

// stale reports whether a frame of the decoder's was told during a lull.
func (l *lull) stale(ts int64) bool {
	stale := l.retells && ts <= l.told && (float64(l.told)-float64(ts))*l.tick < maxStride.Seconds()
	l.retells = stale && ts < l.told
	return stale
}

func (l *lull) close() {
	l.start.frame.release()
	if l.scout != nil {
		l.scout.Free()
	}
	if l.unsent != nil {
		l.unsent.Free()
	}
}

// passLull emits the frames of a lull that begins here, with the key frame that ends it, and reports whether there was one.
func (d *decoder) passLull(emit func(*Frame)) bool {
	l, start := &d.lull, d.lull.start
	l.start = stamped{}
	defer start.frame.release()
	if start.frame == nil || l.alike == nil || !d.skippable || !d.inOrder() || d.clock.doubted.frame != nil {
		return false
	}
	held, times := d.holdQuiet(start.ts)
	if times == nil {
		return false
	}
	end := d.in.peek(held)
	if !d.scoutKey(end) {
		l.paused = pause + 1
		return false
	}
	last := d.stamp()
	last.frame = d.frame()
	if last.ts != end.Pts() || !l.alike(start.frame, last.frame) {
		last.frame.release()
		l.paused = pause + 1
		return false
	}
	if l.unsent != nil {
		l.unsent.Free()
	}
	l.unsent, l.told, l.retells = end.Clone(), last.ts, true
	for range held + 1 {
		p, _ := d.in.read()
		d.admit(p)
		d.skipper.see(headerOf(p))
	}
	for _, ts := range times {
		d.clock.add(stamped{start.frame.again(), ts, start.length}, emit)
	}
	d.frames++
	d.place(last, true, emit)
	return true
}

// holdQuiet reads on to the next key frame, for as long as the packets may be a lull. It returns how
// many come before that, and the timestamps of the frames between from and it; or none, if they are not.
func (d *decoder) holdQuiet(from int64) (held int, times []int64) {
	l := &d.lull
	if len(l.group) == 0 || l.group[0].pts > from {
		return 0, nil
	}
	limit := l.group[0].pts + d.clock.ticks(longestLull)
	if d.in.info.Live {
		limit = from + d.clock.ticks(WindowLength-d.clock.now()%WindowLength+liveDelay)
		if l.group[0].pts+l.period > limit {
			return 0, nil
		}
	}
	g := slices.Clone(l.group)
	bytes := g.bytes()
	for ; g.mayBeQuiet(bytes) && len(g) < maxLullPackets; held++ {
		d.in.watchdog.restart()
		p := d.in.peek(held)
		if p == nil || p.Size() == 0 || bringsHeader(p) {
			break
		}
		h := headerOf(p)
		if h.unsound || h.pts > limit || h.pts < g[0].pts-d.clock.ticks(maxStride) {
			break
		}
		if h.key {
			if h.pts <= from || len(g) < minLullPackets || !g.quiet(g.bins(h.pts, l.tick), l.quietest) {
				break
			}
			return held, between(append(g, h), from, d.clock.ticks(maxStride))
		}
		g, bytes = append(g, h), bytes+h.size
	}
	return 0, nil
}

// between returns in order the timestamps after from, without that of the last packet. It returns none unless
// they rise by at most a stride at a time, and the last packet's is the latest.
func between(packets []header, from, stride int64) []int64 {
	times := []int64{from}
	for _, h := range packets {
		if h.pts > from {
			times = append(times, h.pts)
		}
	}
	slices.Sort(times)
	for i, ts := range times[1:] {
		if ts == times[i] || ts-times[i] > stride {
			return nil
		}
	}
	if len(times) < 3 || times[len(times)-1] != packets[len(packets)-1].pts {
		return nil
	}
	return times[1 : len(times)-1]
}

// scoutKey decodes a key frame alone into scratch, and reports whether that is a whole picture.
func (d *decoder) scoutKey(p *astiav.Packet) bool {
	l := &d.lull
	if l.scout == nil {
		var err error
		if l.scout, err = d.openCodec(1, nil); err != nil {
			l.alike = nil
			return false
		}
	}
	defer flush(l.scout)
	if l.scout.SendPacket(p) != nil || l.scout.SendPacket(nil) != nil || l.scout.ReceiveFrame(d.scratch) != nil {
		return false
	}
	whole := isEntry(d.scratch) && !frameOf(d.scratch).damaged()
	if !whole {
		d.scratch.Unref()
	}
	return whole
}

// wake has the decoder begin again at the key frame that ended the last lull.
func (d *decoder) wake(emit func(*Frame)) {
	if p := d.lull.unsent; p != nil {
		d.lull.unsent = nil
		defer p.Free()
		flush(d.codec)
		skipUnreferenced(d.codec, false)
		d.decode(p, emit)
	}
}
