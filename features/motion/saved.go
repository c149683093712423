package motion

// SavedThumbnail is a Thumbnail that can be encoded. It shares its pixels with that.
type SavedThumbnail struct {
	Scale, Brightness float64
	Width, Height     int
	Texture, Coarse   []int16
}

// Save returns all that Restore needs.
func (t *Thumbnail) Save() SavedThumbnail {
	return SavedThumbnail{t.scale, t.brightness, t.texture.width, t.texture.height, t.texture.pix, t.coarse.pix}
}

// Restore undoes Save.
func (s SavedThumbnail) Restore() *Thumbnail {
	return &Thumbnail{s.Scale, plane{s.Texture, s.Width, s.Height}, plane{s.Coarse, s.Width / 4, s.Height / 4}, s.Brightness}
}

// SavedBackground is a Background that can be encoded. It shares its pixels with that.
type SavedBackground struct {
	Picture SavedThumbnail
	Calm    []uint8
	Hidden  []bool
}

// Save returns all that Restore needs.
func (b *Background) Save() *SavedBackground {
	if b == nil {
		return nil
	}
	return &SavedBackground{b.picture.Save(), b.calm, b.hidden}
}

// Restore undoes Save.
func (s *SavedBackground) Restore() *Background {
	if s == nil {
		return nil
	}
	return &Background{*s.Picture.Restore(), s.Calm, s.Hidden}
}
