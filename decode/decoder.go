package decode

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/asticode/go-astiav"
)

const (
	// maxPixels is the area of the largest picture: 8192x8192.
	maxPixels = 8192 * 8192
	// maxAutoThreads is the most threads that FFmpeg picks by itself.
	maxAutoThreads = 16
	// maxLostTail is the most packets at the end that may give no frame before the source counts as damaged.
	maxLostTail = 25
)

// decoder turns an input's packets into timed frames.
type decoder struct {
	in      *input
	codec   *astiav.CodecContext
	scratch *astiav.Frame
	clock   clock
	skipper skipper
	entries entries
	lull    lull
	card    nvdec
	// epoch is the sender's clock at time 0, by its latest report.
	epoch time.Time

	intraOnly bool // Packets stand alone.
	skippable bool
	untimed   bool // A raw stream, whose timestamps are FFmpeg's guesses.

	frames int // Decoded so far.
	lost   int // Failures since the last frame.
}

func newDecoder(in *input, o Options, name string) (*decoder, error) {
	p := in.stream.CodecParameters()
	if err := checkSize(p.Width(), p.Height()); err != nil {
		return nil, err
	}
	if tick := in.stream.TimeBase().Float64(); tick <= 0 || tick > time.Hour.Seconds() {
		return nil, errHeader
	}
	if astiav.FindDecoder(p.CodecID()) == nil {
		return nil, fault(fmt.Sprintf("the video's codec (%s) is not supported", p.CodecID().Name()))
	}
	d := &decoder{in: in, scratch: astiav.AllocFrame(), card: nvdec{source: name}}
	d.clock.base = in.stream.TimeBase()
	d.skipper = skipper{grid: grid(o.Step), clock: &d.clock, delay: 2*maxReorder + max(o.Threads, maxAutoThreads)}
	d.intraOnly = isIntraOnly(p.CodecID())
	d.untimed = !d.intraOnly && in.format.InputFormat().Flags().Has(astiav.IOFormatFlagNotimestamps)
	d.skippable = d.intraOnly || !d.untimed && marksReferences(p) && !isInterlaced(p)

	var err error
	if d.codec, err = d.openCodec(o.Threads, o.Cards); err != nil {
		d.scratch.Free()
		d.card.close()
		return nil, fault(fmt.Sprintf("the video's %s header is damaged or not supported", p.CodecID().Name()))
	}
	if !d.intraOnly && d.card.lease == nil && o.Sketch.Draw == nil {
		d.lull = lull{alike: o.Alike, tick: d.clock.base.Float64()}
	}
	return d, nil
}

func (d *decoder) openCodec(threads int, cards Cards) (*astiav.CodecContext, error) {
	p := d.in.stream.CodecParameters()
	kind := astiav.FindDecoder(p.CodecID())
	codec := astiav.AllocCodecContext(kind)
	err := p.ToCodecContext(codec)
	if err == nil {
		if d.card.attach(cards, codec, p) {
			threads = 1 // Each would take another of the card's few surfaces.
		}
		codec.SetThreadCount(threads)
		configureDecoder(codec, d.clock.base)
		err = codec.Open(kind, nil)
	}
	if err != nil {
		d.card.use(codec.Free)
		return nil, err
	}
	return codec, nil
}

func checkSize(width, height int) error {
	if width*height > maxPixels {
		return fault(fmt.Sprintf("the picture is %dx%d, and the largest supported is 8192x8192", width, height))
	}
	return nil
}

// advance decodes until there is a new frame, and lends to emit each frame whose time is known.
// At the end it emits all the rest, and returns io.EOF or what broke the source.
func (d *decoder) advance(emit func(*Frame)) error {
	if d.passLull(emit) {
		return nil
	}
	d.wake(emit)
	for before := d.frames; d.frames == before; {
		p, err := d.in.read()
		if err != nil {
			return d.finish(err, emit)
		}
		// An empty packet would end the decoder's work.
		if p.Size() == 0 {
			continue
		}
		if !d.admit(p) {
			d.in.watchdog.restart()
			continue
		}
		if d.entries.lost(d.skipper.delay) {
			return ErrBookmark
		}
		unwanted := d.unwanted(headerOf(p))
		if unwanted && d.intraOnly {
			continue
		}
		skipUnreferenced(d.codec, unwanted)
		d.card.use(func() { d.decode(p, emit) })
	}
	return nil
}

// admit takes note of a packet, and reports whether it comes after the place to resume from.
func (d *decoder) admit(p *astiav.Packet) bool {
	d.date(p)
	d.lull.see(p)
	return d.entries.see(headerOf(p))
}

// date takes the sender's clock from a packet that is in step with ours.
func (d *decoder) date(p *astiav.Packet) {
	if sent := producerTime(p); !sent.IsZero() && d.clock.anchored && usable(p.Pts()) {
		if t := d.clock.predict(p.Pts()); (t - d.clock.now()).Abs() < maxStride {
			d.epoch = sent.Add(-t)
		}
	}
}

// unwanted reports whether the packet's frame is sure not to be sampled.
func (d *decoder) unwanted(h header) bool {
	if !d.skipper.see(h) || !d.skippable || !d.inOrder() {
		return false
	}
	if d.skipper.replaced() {
		return true
	}
	p := d.in.peek(0)
	if p == nil || p.Size() == 0 {
		return false
	}
	next := headerOf(p)
	return d.skipper.replacedBy(next) && (next.key || !d.intraOnly)
}

// inOrder reports whether packets' timestamps tell the order of display. Some muxers number B-frames as they come.
func (d *decoder) inOrder() bool { return d.skipper.reordered || !reorders(d.codec) }

// decode sends a packet, or nil to drain, and takes all the frames that are ready. It survives damage.
func (d *decoder) decode(p *astiav.Packet, emit func(*Frame)) {
	if d.codec.SendPacket(p) != nil {
		d.lost++
	}
	for failures := 0; failures < d.skipper.delay; {
		switch err := d.codec.ReceiveFrame(d.scratch); {
		case err == nil:
			d.take(emit)
		case errors.Is(err, astiav.ErrEagain), errors.Is(err, astiav.ErrEof):
			return
		default:
			d.lost++
			failures++
		}
	}
}

// take moves the frame just decoded to the clock.
func (d *decoder) take(emit func(*Frame)) {
	av := d.scratch
	d.frames, d.lost = d.frames+1, 0
	if av.Flags().Has(astiav.FrameFlagInterlaced) && !d.intraOnly {
		d.skippable = false // A packet may be one field of a frame.
	}
	s := d.stamp()
	if d.lull.stale(s.ts) || d.entries.seeking(s.ts, &d.clock) {
		av.Unref()
		return
	}
	entry := isEntry(av) && d.inOrder()
	s.frame = d.frame()
	d.place(s, entry, emit)
}

// place gives a frame to the clock. An entry is one at which decoding can begin.
func (d *decoder) place(s stamped, entry bool, emit func(*Frame)) {
	paused, window := d.lull.paused, d.clock.now()/WindowLength
	defer s.frame.retain().release()
	d.clock.add(s, emit)
	if entry {
		d.entries.note(s.ts, &d.clock, d.skipper.reordered, paused)
	}
	d.lull.offer(s, entry, d.in.info.Live && d.clock.now()/WindowLength > window)
}

// frame moves the picture out of scratch.
func (d *decoder) frame() *Frame {
	return newFrame(d.scratch, d.in.format.GuessSampleAspectRatio(d.in.stream, d.scratch))
}

// stamp returns the timing of the frame in scratch.
func (d *decoder) stamp() stamped {
	av := d.scratch
	s := stamped{ts: av.Pts(), length: frameOf(av).length()}
	if d.untimed {
		s.ts = noTimestamp
	} else if s.ts == noTimestamp || !d.inOrder() {
		s.ts = frameOf(av).guessedTimestamp()
	}
	if d.untimed || s.length <= 0 {
		s.length = d.nominalLength()
	}
	return s
}

// nominalLength is one frame's length in ticks, by the declared rate or else at 25 a second.
func (d *decoder) nominalLength() int64 {
	rate := d.in.stream.AvgFrameRate()
	if d.untimed || rate.Num() <= 0 {
		rate = d.codec.Framerate()
	}
	if fps := rate.Float64(); !(fps >= 0.1 && fps <= 1000) {
		rate = astiav.NewRational(25, 1)
	}
	return astiav.RescaleQ(1, rate.Invert(), d.clock.base)
}

// finish drains the decoder after the input has ended with err, and returns the source's last word.
func (d *decoder) finish(err error, emit func(*Frame)) error {
	lost := d.lost // Frames that were waiting in the decoder say nothing of the packets after them.
	d.card.use(func() { d.decode(nil, emit) })
	d.clock.flush(emit)
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case d.entries.sought.Packet > 0:
		return ErrBookmark
	case d.frames == 0:
		return errNoPicture
	case max(lost, d.lost) > maxLostTail, d.in.mayEndEarly && d.in.info.Duration-d.clock.end() > WindowLength:
		return fault(fmt.Sprintf("is damaged: nothing after %.1f s can be decoded", d.clock.end().Seconds()))
	}
	return io.EOF
}

func (d *decoder) close() {
	d.clock.doubted.frame.release()
	d.lull.close()
	d.scratch.Free()
	d.card.use(d.codec.Free)
	d.card.close()
}
