package render

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"time"

	"situ/decode"
)

// Clip writes a file's video between two times, in seconds, as H.264 in fragmented MP4, which plays as it arrives.
func Clip(ctx context.Context, path string, start, end float64, w io.Writer) (err error) {
	from, to := time.Duration(start*float64(time.Second)), time.Duration(end*float64(time.Second))
	var (
		out     *encoder
		picture *image.RGBA
	)
	defer func() {
		if out != nil {
			err = cmp.Or(out.close(), err)
		}
	}()
	// held says that picture has the frame that was on display at the start.
	held := false
	for frame, err := range decode.FramesFrom(ctx, path, from) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if picture == nil {
			width, height := size(frame.Width, frame.Height)
			picture = image.NewRGBA(image.Rect(0, 0, width, height))
		}
		if frame.Time >= from && out == nil {
			if out, err = newEncoder(toWriter(w), picture.Rect.Dx(), picture.Rect.Dy()); err == nil && held && frame.Time > from {
				err = out.write(picture, 0)
			}
		}
		if err != nil || frame.Time >= to {
			return err
		}
		if frame.Time >= from-decode.WindowLength/2 {
			held, err = true, fill(picture, frame)
		}
		if err == nil && out != nil {
			err = out.write(picture, frame.Time-from)
		}
		if err != nil {
			return err
		}
	}
	if out == nil {
		return fmt.Errorf("the video ends before %g s", start)
	}
	return nil
}

// fill scales a frame to a picture.
func fill(picture *image.RGBA, frame *decode.Frame) error {
	rgb, err := frame.RGB(picture.Rect.Dx(), picture.Rect.Dy())
	if err != nil {
		return err
	}
	for y := range rgb.Height {
		from, to := rgb.Pix[y*rgb.Stride:], picture.Pix[y*picture.Stride:][:picture.Stride]
		for ; len(to) >= 4; from, to = from[3:], to[4:] {
			to[0], to[1], to[2], to[3] = from[0], from[1], from[2], 255
		}
	}
	return nil
}
