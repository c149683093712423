package decode

// This file reaches the parts of FFmpeg that go-astiav leaves out.

/*
#cgo pkg-config: libavformat libavcodec libavutil libswscale
#include <stdlib.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

// find_stream_info bounds the pictures that probing decodes, and spares work on them.
static int find_stream_info(AVFormatContext *format, int64_t max_pixels) {
	unsigned n = format->nb_streams;
	AVDictionary **options = av_calloc(n + 1, sizeof *options);
	if (!options) return AVERROR(ENOMEM);
	for (unsigned i = 0; i < n; i++) {
		av_dict_set_int(&options[i], "max_pixels", max_pixels, 0);
		av_dict_set(&options[i], "skip_loop_filter", "all", 0);
	}
	int err = avformat_find_stream_info(format, options);
	for (unsigned i = 0; i < n; i++) av_dict_free(&options[i]);
	av_free(options);
	return err;
}

static int64_t indexed_size(AVStream *stream) {
	int64_t end = 0;
	for (int i = avformat_index_get_entries_count(stream); i-- > 0;) {
		const AVIndexEntry *e = avformat_index_get_entry(stream, i);
		end = FFMAX(end, e->pos + e->size);
	}
	return end;
}
*/
import "C"

import (
	"io"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/asticode/go-astiav"
)

// native returns the C object inside a go-astiav type that has no UnsafePointer method.
func native[T any](wrapper any) *T {
	return (*T)(reflect.ValueOf(wrapper).Elem().FieldByName("c").UnsafePointer())
}

func avError(code C.int) error {
	if code < 0 {
		return astiav.Error(code)
	}
	return nil
}

// extent returns the size of the bytes, which is not positive if unknown, and whether they can be read in any order.
func extent(bytes *astiav.IOContext) (size int64, seekable bool) {
	c := native[C.AVIOContext](bytes)
	return int64(C.avio_size(c)), c.seekable&C.AVIO_SEEKABLE_NORMAL != 0
}

// readFailure returns the error that stopped the bytes short, which demuxers report as a plain end.
func readFailure(bytes *astiav.IOContext) error {
	if bytes == nil {
		return nil
	}
	return avError(native[C.AVIOContext](bytes).error)
}

// byteReader reads seekable bytes in any order, and moves their position.
type byteReader struct{ bytes *astiav.IOContext }

func (r byteReader) ReadAt(b []byte, offset int64) (int, error) {
	if size, _ := extent(r.bytes); offset+int64(len(b)) > size {
		return 0, io.EOF
	}
	if _, err := r.bytes.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.ReadFull(r.bytes, b)
}

// probe names the format of the bytes, and leaves them at their start.
func probe(bytes *astiav.IOContext, url string) (name string, sure bool, err error) {
	curl := C.CString(url)
	defer C.free(unsafe.Pointer(curl))
	var format *C.AVInputFormat
	score := C.av_probe_input_buffer2(native[C.AVIOContext](bytes), &format, curl, nil, 0, 0) //nolint:gocritic // It reads the pointer check that cgo adds.
	if score < 0 {
		return "", false, avError(score)
	}
	name, _, _ = strings.Cut(C.GoString(format.name), ",")
	return name, score > C.AVPROBE_SCORE_RETRY, nil
}

// leadingBytes returns the first few of the bytes that probe has read.
func leadingBytes(bytes *astiav.IOContext) string {
	c := native[C.AVIOContext](bytes)
	buffered := uintptr(unsafe.Pointer(c.buf_end)) - uintptr(unsafe.Pointer(c.buf_ptr))
	return string(C.GoBytes(unsafe.Pointer(c.buf_ptr), C.int(min(buffered, 7))))
}

func findStreamInfo(format *astiav.FormatContext) error {
	return avError(C.find_stream_info(native[C.AVFormatContext](format), maxPixels))
}

func durationIsGuessed(format *astiav.FormatContext) bool {
	return native[C.AVFormatContext](format).duration_estimation_method == C.AVFMT_DURATION_FROM_BITRATE
}

// indexedSize returns where the furthest packet in the stream's index ends.
func indexedSize(stream *astiav.Stream) int64 {
	return int64(C.indexed_size(native[C.AVStream](stream)))
}

func isInterlaced(p *astiav.CodecParameters) bool {
	return native[C.AVCodecParameters](p).field_order > C.AV_FIELD_PROGRESSIVE
}

func isIntraOnly(id astiav.CodecID) bool {
	d := C.avcodec_descriptor_get(C.enum_AVCodecID(id))
	return d != nil && d.props&C.AV_CODEC_PROP_INTRA_ONLY != 0
}

func configureDecoder(codec *astiav.CodecContext, base astiav.Rational) {
	c := (*C.AVCodecContext)(codec.UnsafePointer())
	c.pkt_timebase = C.AVRational{C.int(base.Num()), C.int(base.Den())}
	c.max_pixels = maxPixels
}

func reorders(codec *astiav.CodecContext) bool {
	return (*C.AVCodecContext)(codec.UnsafePointer()).has_b_frames > 0
}

// skipUnreferenced sets whether the next packet is dropped if no frame refers to it.
func skipUnreferenced(codec *astiav.CodecContext, skip bool) {
	c := (*C.AVCodecContext)(codec.UnsafePointer())
	c.skip_frame = C.AVDISCARD_DEFAULT
	if skip {
		c.skip_frame = C.AVDISCARD_NONREF
	}
}

// flush makes a decoder forget all but its headers.
func flush(codec *astiav.CodecContext) {
	C.avcodec_flush_buffers((*C.AVCodecContext)(codec.UnsafePointer()))
}

// bringsHeader reports whether a packet changes the codec's parameters.
func bringsHeader(p *astiav.Packet) bool {
	return C.av_packet_get_side_data(native[C.AVPacket](p), C.AV_PKT_DATA_NEW_EXTRADATA, nil) != nil
}

// producerTime is when a packet was made by its sender's clock, which RTCP reports, or zero.
func producerTime(p *astiav.Packet) time.Time {
	data := C.av_packet_get_side_data(native[C.AVPacket](p), C.AV_PKT_DATA_PRFT, nil)
	if data == nil {
		return time.Time{}
	}
	return time.UnixMicro(int64((*C.AVProducerReferenceTime)(unsafe.Pointer(data)).wallclock))
}

// nativeFrame reads a decoded frame.
type nativeFrame struct{ c *C.AVFrame }

func frameOf(f *astiav.Frame) nativeFrame { return nativeFrame{(*C.AVFrame)(f.UnsafePointer())} }

func (f nativeFrame) length() int64 { return int64(f.c.duration) }

func (f nativeFrame) damaged() bool {
	return f.c.decode_error_flags != 0 || f.c.flags&C.AV_FRAME_FLAG_CORRUPT != 0
}

// guessedTimestamp falls back on decoding timestamps where those of presentation are missing or out of order.
func (f nativeFrame) guessedTimestamp() int64 { return int64(f.c.best_effort_timestamp) }

func (f nativeFrame) bytes() (n int64) {
	for _, b := range f.c.buf {
		if b != nil {
			n += int64(b.size)
		}
	}
	return n
}

// displayMatrix returns the frame's 3x3 matrix, or nil.
func (f nativeFrame) displayMatrix() *[9]int32 {
	d := C.av_frame_get_side_data(f.c, C.AV_FRAME_DATA_DISPLAYMATRIX)
	if d == nil || d.size < 9*4 {
		return nil
	}
	return (*[9]int32)(unsafe.Pointer(d.data))
}
