package decode

import "image"

// Fill scales the whole displayed picture into one of the caller's.
func (f *Frame) Fill(picture *image.RGBA) error {
	rgb, err := f.RGB(picture.Rect.Dx(), picture.Rect.Dy())
	if err != nil {
		return err
	}
	for y := range rgb.Height {
		from, to := rgb.row(y), picture.Pix[y*picture.Stride:][:4*rgb.Width]
		for ; len(to) >= 4; from, to = from[3:], to[4:] {
			to[0], to[1], to[2], to[3] = from[0], from[1], from[2], 255
		}
	}
	return nil
}
