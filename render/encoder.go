package render

import (
	"cmp"
	"errors"
	"image"
	"io"
	"time"

	"github.com/asticode/go-astiav"
	"github.com/asticode/go-astikit"
)

const (
	// tick is the unit of timestamps. The MP4 muxer's 32-bit lengths then span days.
	tick = 100 * time.Microsecond
	// nominalRate steers the encoder. Frames keep their own times.
	nominalRate  = 30
	bitsPerPixel = 0.12
)

// encoder writes H.264 in MP4.
type encoder struct {
	closer    *astikit.Closer
	format    *astiav.FormatContext
	stream    *astiav.Stream
	codec     *astiav.CodecContext
	scaler    *astiav.SoftwareScaleContext
	rgba, yuv *astiav.Frame
	packet    *astiav.Packet
	// last is the latest frame's timestamp, and length the time from the frame before it.
	last, length int64
}

// target opens where an encoder writes, and gives the muxer's flags for that, and the file's comment.
type target func(*astikit.Closer) (file *astiav.IOContext, flags, comment string, err error)

// toFile writes fragments, which play even if the process is killed. A proper end turns them into a plain MP4.
func toFile(path string) target {
	return func(closer *astikit.Closer) (*astiav.IOContext, string, string, error) {
		file, err := astiav.OpenIOContext("file:"+path, astiav.NewIOContextFlags(astiav.IOContextFlagWrite), nil, nil)
		if err == nil {
			closer.AddWithError(file.Close)
		}
		return file, "hybrid_fragmented+frag_keyframe+empty_moov", mark, err
	}
}

func toWriter(w io.Writer) target {
	return func(closer *astikit.Closer) (*astiav.IOContext, string, string, error) {
		// FFmpeg would pass a failure on as a bare number.
		var failure error
		file, err := astiav.AllocIOContext(64<<10, true, nil, nil, func(b []byte) (n int, _ error) {
			if failure == nil {
				n, failure = w.Write(b)
			}
			return n, failure
		})
		if err == nil {
			closer.AddWithError(func() error { file.Free(); return failure })
		}
		return file, "frag_keyframe+empty_moov+default_base_moof", "", err
	}
}

func newEncoder(to target, width, height int) (*encoder, error) {
	e := &encoder{
		closer: astikit.NewCloser(), rgba: astiav.AllocFrame(), yuv: astiav.AllocFrame(), packet: astiav.AllocPacket(),
		last: -1, length: int64(time.Second / nominalRate / tick),
	}
	for _, free := range []func(){e.rgba.Free, e.yuv.Free, e.packet.Free} {
		e.closer.Add(free)
	}
	err := e.openCodec(width, height)
	if err == nil {
		err = e.openFile(to)
	}
	if err != nil {
		e.closer.Close()
		return nil, err
	}
	return e, nil
}

func (e *encoder) openCodec(width, height int) (err error) {
	for frame, format := range map[*astiav.Frame]astiav.PixelFormat{e.rgba: astiav.PixelFormatRgba, e.yuv: astiav.PixelFormatYuv420P} {
		frame.SetWidth(width)
		frame.SetHeight(height)
		frame.SetPixelFormat(format)
		if err := frame.AllocBuffer(0); err != nil {
			return err
		}
	}
	flags := astiav.NewSoftwareScaleContextFlags(astiav.SoftwareScaleContextFlagBilinear)
	if e.scaler, err = astiav.CreateSoftwareScaleContext(width, height, e.rgba.PixelFormat(), width, height, e.yuv.PixelFormat(), flags); err != nil {
		return err
	}
	e.closer.Add(e.scaler.Free)

	h264 := astiav.FindEncoderByName("libopenh264")
	if h264 == nil {
		return errors.New("this FFmpeg has no OpenH264 encoder")
	}
	e.codec = astiav.AllocCodecContext(h264)
	e.closer.Add(e.codec.Free)
	e.codec.SetWidth(width)
	e.codec.SetHeight(height)
	e.codec.SetPixelFormat(e.yuv.PixelFormat())
	e.codec.SetColorSpace(astiav.ColorSpaceSmpte170M) // The scaler's matrix.
	e.codec.SetColorRange(astiav.ColorRangeMpeg)
	e.codec.SetColorPrimaries(astiav.ColorPrimariesBt709)
	e.codec.SetColorTransferCharacteristic(astiav.ColorTransferCharacteristicBt709)
	e.codec.SetTimeBase(astiav.NewRational(1, int(time.Second/tick)))
	e.codec.SetFramerate(astiav.NewRational(nominalRate, 1))
	e.codec.SetGopSize(2 * nominalRate)
	e.codec.SetBitRate(int64(bitsPerPixel * nominalRate * float64(width*height)))
	e.codec.SetFlags(e.codec.Flags().Add(astiav.CodecContextFlagGlobalHeader))
	return e.codec.Open(h264, nil)
}

func (e *encoder) openFile(to target) (err error) {
	if e.format, err = astiav.AllocOutputFormatContext(nil, "mp4", ""); err != nil {
		return err
	}
	e.closer.Add(e.format.Free)
	file, flags, comment, err := to(e.closer)
	if err != nil {
		return err
	}
	e.format.SetPb(file)
	e.stream = e.format.NewStream(nil)
	e.stream.SetTimeBase(e.codec.TimeBase())

	metadata, options := astiav.NewDictionary(), astiav.NewDictionary()
	defer options.Free()
	err = cmp.Or(
		e.stream.CodecParameters().FromCodecContext(e.codec), metadata.Set("comment", comment, 0),
		options.Set("movflags", flags, 0), options.Set("flush_packets", "1", 0))
	e.format.SetMetadata(metadata)
	if err != nil {
		return err
	}
	return e.format.WriteHeader(options)
}

func (e *encoder) write(picture *image.RGBA, at time.Duration) error {
	stamp := int64(at.Round(tick) / tick)
	if stamp <= e.last {
		return nil
	}
	if e.last >= 0 {
		e.length = stamp - e.last
	}
	e.last = stamp
	if err := cmp.Or(e.rgba.Data().FromImage(picture), e.yuv.MakeWritable(), e.scaler.ScaleFrame(e.rgba, e.yuv)); err != nil {
		return err
	}
	e.yuv.SetPts(stamp)
	return e.encode(e.yuv)
}

// encode takes nil at the end.
func (e *encoder) encode(frame *astiav.Frame) error {
	err := e.codec.SendFrame(frame)
	for err == nil {
		if err = e.codec.ReceivePacket(e.packet); errors.Is(err, astiav.ErrEagain) || errors.Is(err, astiav.ErrEof) {
			return nil
		} else if err == nil {
			e.packet.SetDuration(min(e.length, int64(time.Second/tick)))
			e.packet.RescaleTs(e.codec.TimeBase(), e.stream.TimeBase())
			err = e.format.WriteInterleavedFrame(e.packet)
		}
	}
	return err
}

func (e *encoder) close() error {
	err := cmp.Or(e.encode(nil), e.format.WriteTrailer())
	return cmp.Or(e.closer.Close(), err)
}
