package decode

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/asticode/go-astiav"
	"github.com/asticode/go-astikit"
)

// maxBadReads is the most reads in a row that may meet damage before the input is given up.
const maxBadReads = 100

// input is an open container, and gives the packets of its video stream.
type input struct {
	info     Info
	settings Options
	watchdog *watchdog
	closer   *astikit.Closer
	options  *astiav.Dictionary
	bytes    *astiav.IOContext // Nil where the demuxer does its own reading.
	format   *astiav.FormatContext
	stream   *astiav.Stream

	size        int64 // In bytes; 0 if unknown.
	position    int64 // Of the furthest packet.
	cutOff      bool  // The container declares more bytes than it has.
	mayEndEarly bool  // The demuxer would pass over a missing end in silence; only the duration tells.
	partial     bool  // The last packet was incomplete.

	stall  time.Duration // The deadline for each picture after the first.
	waited time.Duration // Spent in the demuxer, since it was last taken.

	// current is the packet that read gave last, and ahead those that have been peeked at.
	current *astiav.Packet
	ahead   []*astiav.Packet
	err     error // Why there are no more packets.
}

func openInput(ctx context.Context, uri string, o Options) (*input, error) {
	uri = withLogin(uri, o)
	in := &input{
		info:     Info{Live: true, Run: NewRun()},
		settings: o,
		watchdog: newWatchdog(ctx),
		closer:   astikit.NewCloser(),
		options:  astiav.NewDictionary(),
	}
	for _, free := range []func(){in.watchdog.close, in.options.Free, in.freePackets, hideInLogs(uri, o.Private)} {
		in.closer.Add(free)
	}
	open := in.openLocal
	if _, err := os.Lstat(uri); err != nil && isURL(uri) {
		open = in.openURL
	}
	in.stall = cmp.Or(o.Timeout, defaultTimeout)
	err := open(uri, in.stall)
	if o.Timeout == 0 && in.info.Live && !in.info.Segmented {
		in.stall = defaultStall
	}
	in.watchdog.rest()
	if err = cmp.Or(in.watchdog.cause(), err); err != nil {
		in.close()
		return nil, plain(err, errNotVideo)
	}
	return in, nil
}

func (in *input) close() { in.closer.Close() }

// set gives FFmpeg an option for this input.
func (in *input) set(key, value string) {
	_ = in.options.Set(key, value, 0) // It fails only without memory.
}

// read returns the next packet, which is valid until the next read, or io.EOF, or what broke the input.
func (in *input) read() (*astiav.Packet, error) {
	if in.peek(0) == nil {
		return nil, in.err
	}
	if in.current != nil {
		in.current.Free()
	}
	in.current, in.ahead = in.ahead[0], in.ahead[1:]
	return in.current, nil
}

// peek returns the packet that read will after so many others, or nil.
func (in *input) peek(others int) *astiav.Packet {
	for len(in.ahead) <= others {
		if in.err != nil {
			return nil
		}
		p, began := astiav.AllocPacket(), time.Now()
		if in.err = in.demux(p); in.err == nil {
			in.ahead = append(in.ahead, p)
		} else {
			p.Free()
		}
		in.waited += time.Since(began)
	}
	return in.ahead[others]
}

func (in *input) freePackets() {
	for _, p := range append(in.ahead, in.current) {
		if p != nil {
			p.Free()
		}
	}
}

func (in *input) demux(p *astiav.Packet) error {
	for bad := 0; ; {
		p.Unref()
		err := in.format.ReadFrame(p)
		switch cause := in.watchdog.cause(); {
		case cause != nil:
			return cause
		case err == nil && p.StreamIndex() == in.stream.Index():
			in.position, in.partial = max(in.position, p.Pos()), p.Flags().Has(astiav.PacketFlagCorrupt)
			return nil
		case err == nil:
		case errors.Is(err, astiav.ErrEagain):
			time.Sleep(5 * time.Millisecond)
		case errors.Is(err, astiav.ErrInvaliddata) && bad < maxBadReads:
			bad++
		default:
			return in.ending(err)
		}
	}
}

// ending tells a proper end from a break, given the demuxer's last error.
func (in *input) ending(err error) error {
	// A transport stream may stop anywhere, and marks packets as corrupt for mere gaps in their numbering.
	stopsAnywhere := slices.Contains([]string{"mpegts", "hls", "rtp", "rtsp"}, in.format.InputFormat().Name())
	switch failure := readFailure(in.bytes); {
	case in.cutOff, in.partial && !stopsAnywhere:
		return errCutOff
	case failure != nil:
		return brokenRead(failure)
	case errors.Is(err, astiav.ErrEof):
		return io.EOF
	}
	return brokenRead(err)
}
