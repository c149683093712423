package render

import (
	"hash/crc32"
	"image"

	"github.com/fogleman/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"

	"situ/decode"
)

// colours are light enough for black text.
var colours = []string{"ffd43b", "4dd4ff", "8ce99a", "ff922b", "f7a1d0", "b9a5ff", "ff8080", "38e0c0"}

// canvas draws over frames.
type canvas struct {
	*gg.Context
	image *image.RGBA
	// unit is the size of labels, in pixels.
	unit                   float64
	labelFont, captionFont font.Face
}

func newCanvas(width, height int) (*canvas, error) {
	c := &canvas{image: image.NewRGBA(image.Rect(0, 0, width, height)), unit: max(12, float64(max(width, height))/70)}
	c.Context = gg.NewContextForRGBA(c.image)
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return nil, err
	}
	if c.labelFont, err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: c.unit, DPI: 72}); err != nil {
		return nil, err
	}
	c.captionFont, err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: 1.35 * c.unit, DPI: 72})
	return c, err
}

func (c *canvas) draw(frame *decode.Frame, figures []figure, sentence string) error {
	if err := fill(c.image, frame); err != nil {
		return err
	}
	for _, f := range figures {
		c.figure(f, frame)
	}
	c.caption(sentence)
	return nil
}

func (c *canvas) figure(f figure, frame *decode.Frame) {
	box, ok := f.box(frame.Time.Seconds())
	if !ok {
		return
	}
	x, y := float64(c.Width())/float64(frame.Width), float64(c.Height())/float64(frame.Height)
	box = box.Scaled(x, y)
	c.SetHexColor("d0d0d0")
	c.SetLineWidth(c.unit / 14)
	if f.acts {
		c.SetHexColor(colours[crc32.ChecksumIEEE([]byte(f.id))%uint32(len(colours))])
		c.SetLineWidth(c.unit / 6)
	}
	c.DrawRectangle(box.Left, box.Top, box.Width(), box.Height())
	for _, bone := range f.skeleton(frame.Time.Seconds()) {
		c.DrawLine(bone[0].X*x, bone[0].Y*y, bone[1].X*x, bone[1].Y*y)
	}
	c.Stroke()

	c.SetFontFace(c.labelFont)
	width, _ := c.MeasureString(f.label)
	width, height := width+c.unit/2, 1.3*c.unit
	left, top := max(0, min(box.Left, float64(c.Width())-width)), max(0, box.Top-height)
	c.DrawRectangle(left, top, width, height)
	c.Fill()
	c.SetRGB(0, 0, 0)
	c.DrawString(f.label, left+c.unit/4, top+c.unit)
}

func (c *canvas) caption(sentence string) {
	c.SetFontFace(c.captionFont)
	width, leading := float64(c.Width()), 1.8*c.unit
	lines := c.WordWrap(sentence, width-2*c.unit)
	top := float64(c.Height()) - leading*float64(len(lines)) - c.unit/2
	c.SetRGBA(0, 0, 0, 0.65)
	c.DrawRectangle(0, top, width, float64(c.Height())-top)
	c.Fill()
	c.SetRGB(1, 1, 1)
	for i, line := range lines {
		c.DrawStringAnchored(line, width/2, top+leading*float64(i)+1.6*c.unit, 0.5, 0)
	}
}
