package moments

import (
	"fmt"
	"strings"

	"situ/features/hub"
	"situ/features/xclip"
)

// Source says which vectors a stream holds.
type Source struct {
	// Model is their name in the store, or empty for the user's own.
	Model string `json:"model,omitempty"`
	// Weights and Layer are those of a model that the user chose, as in "c3d fc6".
	Weights string `json:"weights,omitempty"`
	Layer   string `json:"layer,omitempty"`
	Dim     int    `json:"dim"`
}

// CLIP stands for the vectors that situ run stores, and for those of CLIP ViT-B/32, which lie in the same space.
var CLIP = Source{Model: hub.XCLIP.String(), Dim: xclip.Dim}

// Fits reports whether nothing that is known tells the two apart. Weights are known by their hash.
func (s Source) Fits(other Source) bool {
	hash := func(weights string) string { return weights[strings.LastIndexByte(weights, '@')+1:] }
	return s.Dim == other.Dim && (s.Model == "" || other.Model == "" || s.Layer == other.Layer && hash(s.Weights) == hash(other.Weights))
}

func (s Source) String() string {
	switch {
	case s == CLIP:
		return fmt.Sprintf("vectors of %d values from X-CLIP or CLIP ViT-B/32", s.Dim)
	case s.Model == "":
		return fmt.Sprintf("vectors of %d values", s.Dim)
	}
	return fmt.Sprintf("vectors of %d values from %s (%s)", s.Dim, s.Layer, s.Weights)
}
