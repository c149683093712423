package extract

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"situ/decode"
	"situ/features/hub"
)

const (
	minRate, maxRate = 0.001, 240
	maxStride        = 1_000_000
)

// Spec is a network with its settings.
type Spec struct {
	*Network
	// Label tells the models of one job apart, in folders and messages.
	Label string
	// Weights is a path or a URL, or empty for the network's default.
	Weights string

	layer string
	// rate is in frames a second; 0 keeps the video's own. stride is 0 where each event is a clip.
	rate   float64
	stride int
}

var (
	// boundary is a comma that comes before another setting or model. Any other is part of a value.
	boundary  = regexp.MustCompile(`,\s*(\w+=|\w+(:|,|$))`)
	labelForm = regexp.MustCompile(`^\w[\w.+-]{0,63}$`)
)

// Parse reads models as users write them, such as "vgg16" or "c3d:layer=fc7,stride=16,slowfast".
func Parse(texts ...string) (specs []Spec, err error) {
	var models [][]string // Each is a name, and then its settings.
	for _, text := range texts {
		for i, part := range split(text) {
			name, setting, _ := strings.Cut(part, ":")
			if i > 0 && strings.Contains(name, "=") {
				models[len(models)-1] = append(models[len(models)-1], part)
			} else {
				models = append(models, []string{name, setting})
			}
		}
	}
	for _, model := range models {
		s, err := newSpec(strings.ToLower(strings.TrimSpace(model[0])), model[1:])
		if err != nil && s.Network == nil && slices.ContainsFunc(specs, func(s Spec) bool { return hub.IsURL(s.Weights) }) {
			return nil, errors.New("what follows the URL of the weights is no model; write a comma in a URL as %2C") // It may be half a password.
		} else if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(specs, func(other Spec) bool { return strings.EqualFold(other.Label, s.Label) }) {
			return nil, fmt.Errorf("two models are called %s: give one another name, as in %s:name=second", s.Label, s.Name)
		}
		specs = append(specs, s)
	}
	return specs, nil
}

func split(text string) (parts []string) {
	for {
		at := boundary.FindStringIndex(text)
		if at == nil {
			return append(parts, strings.TrimSpace(text))
		}
		parts, text = append(parts, strings.TrimSpace(text[:at[0]])), text[at[0]+1:]
	}
}

func newSpec(name string, settings []string) (Spec, error) {
	i := slices.IndexFunc(Networks, func(n *Network) bool { return n.Name == name })
	if i < 0 {
		return Spec{}, fmt.Errorf("there is no model %q: choose vgg16, c3d, slowfast or xclip", decode.Redact(name))
	}
	s := Spec{Network: Networks[i], Label: name}
	for _, setting := range settings {
		if key, value, _ := strings.Cut(setting, "="); setting != "" {
			if err := s.set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
				return s, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return s, s.complete()
}

// set quotes no value, since one may be a URL with its password.
func (s *Spec) set(key, value string) (err error) {
	switch key {
	case "layer":
		if s.layer = strings.ToLower(value); !slices.Contains(s.layers, s.layer) {
			return fmt.Errorf("layer must be %s", strings.Join(s.layers, " or "))
		}
	case "rate":
		if s.rate, err = strconv.ParseFloat(value, 64); err != nil || !(s.rate >= minRate && s.rate <= maxRate) {
			return fmt.Errorf("rate must be frames a second, from %v to %v", minRate, maxRate)
		}
	case "stride":
		if s.stride, err = strconv.Atoi(value); err != nil || s.stride < 1 || s.stride > maxStride {
			return fmt.Errorf("stride must be a whole number of frames, from 1 to %d", maxStride)
		}
	case "name":
		if s.Label = value; !labelForm.MatchString(value) {
			return errors.New("name must be up to 64 letters, digits and _ . + -")
		}
	case "weights":
		if s.Weights = value; value == "" || strings.Contains(value, "://") && !hub.IsURL(value) {
			return errors.New("weights must be a path, or an http or https URL")
		}
		if rest, ok := strings.CutPrefix(value, "~/"); ok { // Shells leave it alone in the middle of a word.
			home, err := os.UserHomeDir()
			s.Weights = filepath.Join(home, rest)
			return err
		}
	default:
		return errors.New("its settings are layer, rate, stride, weights and name, as in c3d:layer=fc7,stride=16")
	}
	return nil
}

// complete fills in the defaults.
func (s *Spec) complete() error {
	if s.eventStep == 0 || s.rate > 0 || s.stride > 0 {
		if slices.Contains(s.layers, frameLayer) {
			if s.layer = cmp.Or(s.layer, frameLayer); s.layer != frameLayer {
				return fmt.Errorf("%s: rate and stride need layer=%s", s.Name, frameLayer)
			}
		}
		if s.rate > 0 && s.byFrame() {
			s.stride = cmp.Or(s.stride, 1) // The rate is then that of the vectors.
		}
		s.rate, s.stride = cmp.Or(s.rate, s.usualRate), cmp.Or(s.stride, s.usualStride)
	}
	s.layer = cmp.Or(s.layer, s.layers[0])
	return nil
}

func (s Spec) byEvent() bool { return s.stride == 0 }

// byFrame reports whether each frame that is seen gives a vector.
func (s Spec) byFrame() bool { return s.frames == 1 || s.layer == frameLayer }

// sampling says which frames make a vector.
func (s Spec) sampling() string {
	rate := "the video's rate"
	if s.rate > 0 {
		rate = fmt.Sprintf("%g a second", s.rate)
	}
	switch {
	case s.byEvent():
		return fmt.Sprintf("%d frames of each event", s.frames)
	case s.byFrame():
		return fmt.Sprintf("frames at %s, stride %d", rate, s.stride)
	}
	return fmt.Sprintf("clips of %d frames at %s, stride %d", s.frames, rate, s.stride)
}
