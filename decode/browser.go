package decode

import (
	"slices"

	"github.com/asticode/go-astiav"
)

// SuitsBrowsers reports whether web browsers can play the file as it is, with a clock that starts at its first frame.
func (s *Source) SuitsBrowsers() bool {
	const maxLateness = 0.25 // In seconds.
	stream := s.in.stream
	codecs := map[string][]astiav.CodecID{
		"mov,mp4,m4a,3gp,3g2,mj2": {astiav.CodecIDH264, astiav.CodecIDVp9},
		"matroska,webm":           {astiav.CodecIDVp8, astiav.CodecIDVp9},
	}[s.in.format.InputFormat().Name()]
	return slices.Contains(codecs, stream.CodecParameters().CodecID()) &&
		slices.Contains([]astiav.PixelFormat{astiav.PixelFormatYuv420P, astiav.PixelFormatYuvj420P}, stream.CodecParameters().PixelFormat()) &&
		float64(stream.StartTime())*stream.TimeBase().Float64() <= maxLateness
}
