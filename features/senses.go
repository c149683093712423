package features

import (
	"situ/decode"
	"situ/features/colour"
	"situ/features/detr"
	"situ/features/picture"
	"situ/features/pose"
	"situ/features/xclip"
)

// colourImage is the picture that the detector has had made already.
func colourImage(f *decode.Frame) (*decode.Image, error) {
	v := detr.View(f)
	return f.RGB(v.Width, v.Height)
}

type senses struct {
	models *Models
	window *Window
	frames []*decode.Frame
}

func (s *senses) Pose(frame int, regions ...picture.Square) ([]pose.Pose, error) {
	return s.models.pose.Estimate(s.frames[frame], regions...)
}

func (s *senses) Search(frame int, region picture.Square) ([]detr.Detection, error) {
	if s.window.Reduced {
		return nil, nil
	}
	return s.models.detector.Detect(detr.CloseUp(s.frames[frame], region))
}

func (s *senses) Colours(frame int, box picture.Box) (colour.Palette, error) {
	f := s.frames[frame]
	image, err := colourImage(f)
	if err != nil {
		return colour.Palette{}, err
	}
	return s.window.Frames[frame].Light.Of(image, box.Scaled(float64(image.Width)/float64(f.Width), float64(image.Height)/float64(f.Height))), nil
}

func (s *senses) Embed(regions [xclip.Frames]picture.Square) ([][]float32, error) {
	if s.window.Reduced {
		return s.window.Vectors, nil
	}
	var clip [xclip.Frames]picture.View
	for k, region := range regions {
		clip[k] = picture.Region(s.frames[s.window.Keys[k]], region, xclip.Side, xclip.Side)
	}
	return s.models.video.Embed(clip)
}
