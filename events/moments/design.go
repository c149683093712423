package moments

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"situ/features/hub"
	"situ/features/minilm"
	"situ/features/xclip"
)

const (
	// Format names the version of a trained folder. It changes with the meaning of anything that a model reads.
	Format = "situ.moments/1"
	// DesignFile is the name of a Design in that folder, beside model.safetensors.
	DesignFile = "moments.json"
	// MaxStreams is how many streams a model may fuse.
	MaxStreams = 2
	// MinWindow is in seconds.
	MinWindow = 0.5
	// MaxWindow is a week.
	MaxWindow = 7 * 24 * 3600
	// maxWeights is three times those of the largest published network.
	maxWeights = 256_000_000
)

// Kind is a family of trained models.
type Kind string

// The kinds of model.
const (
	// TAN is the 2D Temporal Adjacent Network of Zhang et al. (2020).
	TAN Kind = "2d-tan"
	// MCN is the Moment Context Network of Hendricks et al. (2017).
	MCN Kind = "mcn"
)

// The ways in which TAN makes a moment's vector of its clips'.
const (
	Pooling     = "pool"
	Convolution = "conv"
)

// Layout is the shape of a network.
type Layout struct {
	Kind Kind `json:"model"`
	// Published follows the authors' networks. Otherwise clips are read relative to their window, and with cues.
	Published bool `json:"published"`
	// A window is cut into Clips, and each of those into Samples that the first layer reads apart.
	Clips   int `json:"clips"`
	Samples int `json:"samples"`
	Hidden  int `json:"hidden"`
	// These are TAN's.
	Map    string `json:"map,omitempty"`
	Kernel int    `json:"kernel,omitempty"`
	Layers int    `json:"layers,omitempty"`
}

// Usual returns a kind's layout. The published TAN is the one for Charades-STA.
func Usual(kind Kind, published bool) Layout {
	l := Layout{Kind: kind, Published: published, Clips: 16, Samples: 1}
	switch {
	case kind == MCN && published:
		l.Hidden = 500
	case kind == MCN:
		l.Hidden = 160
	case published:
		l.Samples, l.Hidden, l.Map, l.Kernel, l.Layers = 16, 512, Pooling, 5, 8
	default:
		l.Hidden, l.Map, l.Kernel, l.Layers = 16, Pooling, 5, 3
	}
	return l
}

// Check says what is wrong with a layout.
func (l Layout) Check() error {
	switch {
	case l.Kind != TAN && l.Kind != MCN:
		return fmt.Errorf("the model is %q, not 2d-tan or mcn", l.Kind)
	case l.Clips < 2 || l.Clips > 128 || l.Clips > denseClips && bits.OnesCount(uint(l.Clips)) > 1:
		return errors.New("the clips must be from 2 to 16, or 32, 64 or 128")
	case l.Samples < 1 || l.Samples > 256 || l.Hidden < mcnNarrowing || l.Hidden > 1024:
		return fmt.Errorf("the samples must be from 1 to 256, and the hidden values from %d to 1024", mcnNarrowing)
	case l.Kind == MCN:
	case l.Map != Pooling && l.Map != Convolution:
		return fmt.Errorf("the map is %q, not pool or conv", l.Map)
	case l.Kernel < 1 || l.Kernel > 17 || l.Kernel%2 == 0 || l.Layers < 1 || l.Layers > 16:
		return errors.New("the kernel must be odd and from 1 to 17, and the layers from 1 to 16")
	case l.Hidden*l.Hidden*l.Kernel*l.Kernel*l.Layers > maxWeights:
		return fmt.Errorf("the convolutions would have over %d million weights", maxWeights/1_000_000)
	}
	return nil
}

// Tower describes the part of a model that reads one stream.
type Tower struct {
	Source
	// Share is its weight in the late fusion.
	Share float64 `json:"share"`
	// Spread is the usual variance of a window's values over time.
	Spread float64 `json:"spread"`
}

// Design is all that situ must know of a model, beside its weights.
type Design struct {
	Format string `json:"format"`
	Layout
	Towers []Tower `json:"streams"`
	// Window is the most seconds that are cut into Clips, unless moments as long as Longest need more.
	Window  float64 `json:"window"`
	Longest float64 `json:"longest"`
	// Text names the frozen model that encodes sentences, and Centre is the mean of those that were trained on.
	Text   string    `json:"text_model"`
	Centre []float32 `json:"text_centre"`
	// Seen marks the videos that were trained on.
	Seen []string `json:"seen"`
}

// TextFor names the text model for some streams: the one that shares a space with any of them, or else MiniLM.
func TextFor(sources []Source) string {
	if slices.Contains(sources, CLIP) {
		return hub.XCLIP.String()
	}
	return hub.MiniLM.String()
}

// TextDim is the length of the text model's vectors.
func (d Design) TextDim() int {
	return map[string]int{hub.XCLIP.String(): xclip.Dim, hub.MiniLM.String(): minilm.Dim}[d.Text]
}

// Sources says which vectors each stream must hold, in the order in which Locate takes them.
func (d Design) Sources() (all []Source) {
	for _, t := range d.Towers {
		all = append(all, t.Source)
	}
	return all
}

// Accepts says why the model cannot read some streams.
func (d Design) Accepts(sources []Source) error {
	if !slices.EqualFunc(d.Sources(), sources, Source.Fits) {
		return fmt.Errorf("the model reads %v, not %v", d.Sources(), sources)
	}
	return nil
}

// ParseDesign reads what Marshal wrote.
func ParseDesign(data []byte) (d Design, err error) {
	err = json.Unmarshal(data, &d)
	switch {
	case d.Format != Format:
		return d, fmt.Errorf("not a moment model in the format %s", Format)
	case err != nil:
		return d, err
	case d.Text != TextFor(d.Sources()) || len(d.Centre) != d.TextDim():
		return d, fmt.Errorf("it was trained on sentences from %q, and situ has %s", d.Text, TextFor(d.Sources()))
	case len(d.Towers) == 0 || len(d.Towers) > MaxStreams || slices.ContainsFunc(d.Towers, func(t Tower) bool { return t.Dim < 1 || t.Spread <= 0 }):
		return d, errors.New("its streams are not described")
	case d.Window < MinWindow || d.Window > MaxWindow:
		return d, errors.New("its window is out of range")
	}
	return d, d.Check()
}

// Marshal returns the design as JSON.
func (d Design) Marshal() ([]byte, error) {
	d.Format = Format
	data, err := json.Marshal(d)
	return append(data, '\n'), err
}
