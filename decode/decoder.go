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
	codec := astiav.FindDecoder(p.CodecID())
	if codec == nil {
		return nil, fault(fmt.Sprintf("the video's codec (%s) is not supported", p.CodecID().Name()))
	}
	d := &decoder{in: in, codec: astiav.AllocCodecContext(codec), scratch: astiav.AllocFrame(), card: nvdec{source: name}}
	d.clock.base = in.stream.TimeBase()
	d.skipper = skipper{grid: grid(o.Step), clock: &d.clock, delay: 2*maxReorder + max(o.Threads, maxAutoThreads)}
	d.intraOnly = isIntraOnly(p.CodecID())
	d.untimed = !d.intraOnly && in.format.InputFormat().Flags().Has(astiav.IOFormatFlagNotimestamps)
	d.skippable = d.intraOnly || !d.untimed && marksReferences(p) && !isInterlaced(p)

	err := p.ToCodecContext(d.codec)
	if err == nil {
		if d.card.attach(o.Cards, d.codec, p) {
			o.Threads = 1 // Each would take another of the card's few surfaces.
		}
		d.codec.SetThreadCount(o.Threads)
		configureDecoder(d.codec, d.clock.base)
		err = d.codec.Open(codec, nil)
	}
	if err != nil {
		d.close()
		return nil, fault(fmt.Sprintf("the video's %s header is damaged or not supported", p.CodecID().Name()))
	}
	return d, nil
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
	for before := d.frames; d.frames == before; {
		p, err := d.in.read()
		if err != nil {
			return d.finish(err, emit)
		}
		// An empty packet would end the decoder's work.
		if p.Size() == 0 {
			continue
		}
		h := headerOf(p)
		if !d.entries.see(h) {
			d.in.watchdog.restart()
			continue
		}
		if d.entries.lost(d.skipper.delay) {
			return ErrBookmark
		}
		d.date(p)
		unwanted := d.unwanted(h)
		if unwanted && d.intraOnly {
			continue
		}
		skipUnreferenced(d.codec, unwanted)
		d.card.use(func() { d.decode(p, emit) })
	}
	return nil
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
	p := d.in.peek()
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
	s := stamped{ts: av.Pts(), length: frameOf(av).length()}
	if d.untimed {
		s.ts = noTimestamp
	} else if s.ts == noTimestamp || !d.inOrder() {
		s.ts = frameOf(av).guessedTimestamp()
	}
	if d.untimed || s.length <= 0 {
		s.length = d.nominalLength()
	}
	if d.entries.seeking(s.ts, &d.clock) {
		av.Unref()
		return
	}
	entry := isEntry(av) && d.inOrder()
	s.frame = newFrame(av, d.in.format.GuessSampleAspectRatio(d.in.stream, av))
	d.clock.add(s, emit)
	if entry {
		d.entries.note(s.ts, &d.clock, d.skipper.reordered)
	}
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
	d.scratch.Free()
	d.card.use(d.codec.Free)
	d.card.close()
}
