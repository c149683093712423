package decode

import "github.com/asticode/go-astiav"

// Unscaled lends use the displayed picture at its own size, in the very values that PyAV, OpenCV and other users of
// FFmpeg's quick conversion get. It reports false for a frame that has no such conversion: one that is not 8-bit
// 4:2:0 SDR with square pixels, in ordinary memory.
func (f *Frame) Unscaled(use func(*Image)) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.av == nil {
		return false
	}
	width, height := f.orientation.size(f.Width, f.Height)
	tones, _ := toneMapOf(frameOf(f.av).c)
	if format := f.av.PixelFormat(); format != astiav.PixelFormatYuv420P && format != astiav.PixelFormatYuvj420P || tones != nil || width != f.av.Width() {
		return false
	}
	im := newImage(width, height, 3)
	err := convert(f.av, im)
	im = f.orientation.apply(im)
	defer im.recycle()
	if err == nil {
		use(im)
	}
	return err == nil
}
