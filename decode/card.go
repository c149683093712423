package decode

/*
#include <libavcodec/avcodec.h>
#include <libavutil/hwcontext.h>

// These spare FFmpeg's header the need for CUDA's.
#define CUDA_VERSION
typedef void *CUcontext, *CUstream;
#include <libavutil/hwcontext_cuda.h>

// use_card has the decoder try NVDEC. Where that refuses the video, FFmpeg goes on in software.
static int use_card(AVCodecContext *codec, CUcontext context, CUstream stream) {
	AVBufferRef *device = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
	if (!device) return AVERROR(ENOSYS);
	AVCUDADeviceContext *cuda = ((AVHWDeviceContext *)device->data)->hwctx;
	cuda->cuda_ctx = context;
	cuda->stream = stream;
	int err = av_hwdevice_ctx_init(device);
	if (err < 0) av_buffer_unref(&device);
	codec->hw_device_ctx = device;
	return err;
}

// download replaces a frame on the card by a copy in ordinary memory.
static int download(AVFrame *frame) {
	AVFrame *copy = av_frame_alloc();
	int err = !copy ? AVERROR(ENOMEM) : av_hwframe_transfer_data(copy, frame, 0);
	if (err >= 0) err = av_frame_copy_props(copy, frame);
	if (err >= 0) {
		av_frame_unref(frame);
		av_frame_move_ref(frame, copy);
	}
	av_frame_free(&copy);
	return err;
}
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/asticode/go-astiav"
	"go.uber.org/zap"
)

const (
	// CardWindows is how many windows a source's lease lets its reader work on at once.
	CardWindows = 4
	// cardFrames is about how many frames a source has on its card: the decoder's own, and 8 in each window.
	// One more window waits for the reader, and two are being cut.
	cardFrames = 24 + 8*(CardWindows+3)
)

// Cards is the GPUs that sources may be decoded on.
type Cards interface {
	// Lease fails if no card can spare the bytes.
	Lease(bytes int64) (Lease, error)
}

// Lease is one source's share of a card.
type Lease interface {
	// Handles returns the CUcontext, and a CUstream for this source alone.
	Handles() (context, stream unsafe.Pointer)
	// Use runs f, which calls the driver.
	Use(f func())
	// Wait returns when the stream is done, or with an error if the card is lost.
	Wait() error
	Close()
	// Card numbers the card, and Render fills im with a whole surface. Both work after Close.
	Card() int
	Render(s Surface, im *Image) error
}

// nvdec is a decoder's use of a card. Without a lease it does nothing.
type nvdec struct {
	lease    Lease
	source   string
	reported bool
}

// attach reports whether the codec will try the card.
func (n *nvdec) attach(cards Cards, codec *astiav.CodecContext, p *astiav.CodecParameters) bool {
	if cards == nil {
		return false
	}
	lease, err := leaseFor(cards, p)
	if err == nil {
		context, stream := lease.Handles()
		if err = avError(C.use_card((*C.AVCodecContext)(codec.UnsafePointer()), C.CUcontext(context), C.CUstream(stream))); err != nil {
			lease.Close()
		}
	}
	if err != nil {
		n.report(err)
		return false
	}
	n.lease = lease
	return true
}

// leaseFor leaves to software, with all its threads, the video that few cards decode.
func leaseFor(cards Cards, p *astiav.CodecParameters) (Lease, error) {
	id, width, height := p.CodecID(), cmp.Or(p.Width(), 1920), cmp.Or(p.Height(), 1080)
	switch id {
	case astiav.CodecIDH264, astiav.CodecIDHevc, astiav.CodecIDVp9, astiav.CodecIDMpeg2Video:
	default:
		return nil, fmt.Errorf("situ does not decode %s on a card", id.Name())
	}
	switch format := p.PixelFormat(); {
	case format == astiav.PixelFormatNone, format == astiav.PixelFormatYuv420P, format == astiav.PixelFormatYuvj420P:
		return cards.Lease(cardFrames * frameBytes(width, height))
	case format == astiav.PixelFormatYuv420P10Le && id != astiav.CodecIDH264:
		return cards.Lease(cardFrames * frameBytes(2*width, height))
	default:
		return nil, fmt.Errorf("situ does not decode %s in %s on a card", id.Name(), format)
	}
}

// frameBytes is what a frame takes of a card: FFmpeg pads its rows, and the driver gives a large allocation whole pages.
func frameBytes(rowBytes, height int) int64 {
	const pitch, page = 512, 2 << 20
	bytes := (rowBytes + pitch - 1) / pitch * pitch * height * 3 / 2
	if bytes > page/2 {
		bytes = (bytes + page - 1) / page * page
	}
	return int64(bytes)
}

func (n *nvdec) report(reason error) {
	if !n.reported {
		n.reported = true
		logger.Load().Info("decoding in software", zap.String("source", n.source), zap.String("why", reason.Error()))
	}
}

func (n *nvdec) use(f func()) {
	if n.lease == nil {
		f()
		return
	}
	n.lease.Use(f)
}

// settle makes frames ready to be read on any stream: FFmpeg copies them out of the decoder without waiting.
// Those that are no Surface, such as HDR ones, leave the card.
func (n *nvdec) settle(frames ...*Frame) (err error) {
	if n.lease == nil {
		return nil
	}
	for _, f := range frames {
		if f.settled { // Only the source's goroutine sets it. A sketched frame may have no picture left.
			continue
		}
		f.mu.Lock()
		switch c := frameOf(f.av).c; {
		case c.format != C.AV_PIX_FMT_CUDA:
			n.report(errors.New("the card's decoder is missing, or refused the video"))
		case isSurface(c):
			f.lease = n.lease
		default:
			n.use(func() { err = cmp.Or(err, avError(C.download(c))) })
		}
		f.settled = true
		f.mu.Unlock()
	}
	if err = cmp.Or(n.lease.Wait(), err); err != nil {
		return fmt.Errorf("cannot take a picture from the card: %w", err)
	}
	return nil
}

func (n *nvdec) close() {
	if n.lease != nil {
		n.lease.Close()
	}
}
