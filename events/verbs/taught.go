package verbs

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"go.yaml.in/yaml/v4"

	"situ/events/cues"
	"situ/features/xclip"
	"situ/internal/nn"
	"situ/internal/yamlfile"
)

// Taught is what the verbs that were learnt from one set of examples share.
type Taught struct {
	// Model names the video model that embedded the examples.
	Model  string  `yaml:"model"`
	Traits []Trait `yaml:"traits,flow"`
	// Landmarks are directions among pictures: common actions and ordinary sights, less their mean.
	Landmarks []Numbers `yaml:"landmarks"`
	// None weighs the inputs for "none of these", if there were examples of that.
	None Numbers `yaml:"none,omitempty"`
}

// Trait is a measurement, and how it varied among the examples.
type Trait struct {
	Name   string  `yaml:"name"`
	Mean   float64 `yaml:"mean"`
	Spread float64 `yaml:"spread"`
}

// Standard is how unusual a value is. One wild measurement should not decide a verb, so it is bounded.
func (t Trait) Standard(value float64) float32 {
	return float32(min(max((value-t.Mean)/t.Spread, -3), 3))
}

// Inputs returns what weights are for: a picture's embedding, the traits, and 1. An absent trait is taken to be usual.
func (t Taught) Inputs(picture []float32, traits cues.Values) []float32 {
	inputs := append(append(slices.Clone(picture), make([]float32, len(t.Traits))...), 1)
	for i, trait := range t.Traits {
		if value, ok := traits[trait.Name]; ok {
			inputs[len(picture)+i] = trait.Standard(value)
		}
	}
	return inputs
}

// Profile says what a picture shows, with little of where: its cosine with each landmark, scaled to length 1.
func (t Taught) Profile(picture []float32) []float32 {
	var profile []float32
	for _, landmark := range t.Landmarks {
		profile = append(profile, nn.Dot(picture, landmark))
	}
	return nn.Unit(profile)
}

// Learnt is one verb's part of a linear classifier.
type Learnt struct {
	// Centre is the mean profile of the examples. Below a cosine of Floor with it, a picture is unlike them.
	Floor   float64 `yaml:"floor"`
	Centre  Numbers `yaml:"centre"`
	Weights Numbers `yaml:"weights"`
}

// Numbers are written as little-endian float32, in base64.
type Numbers []float32

// MarshalYAML implements yaml.Marshaler.
func (n Numbers) MarshalYAML() (any, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(n))
	return base64.StdEncoding.EncodeToString(raw), err
}

var errDamaged = errors.New("is damaged; run situ train verbs again")

func parseNumbers(text string) (Numbers, error) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) == 0 || len(raw)%4 != 0 {
		return nil, errDamaged
	}
	values := make([]float32, len(raw)/4)
	_, err = binary.Decode(raw, binary.LittleEndian, values)
	if err != nil || slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) < 1e12) }) {
		return nil, errDamaged
	}
	return values, nil
}

func (t *Taught) reader() yamlfile.Reader {
	return yamlfile.Mapping(yamlfile.Keys{
		"model":     yamlfile.Scalar(&t.Model, parseWords),
		"landmarks": yamlfile.List(yamlfile.Append(&t.Landmarks, parseNumbers)),
		"none":      yamlfile.Scalar(&t.None, parseNumbers),
		"traits": yamlfile.List(func(key string, n *yaml.Node) error {
			trait := Trait{Spread: 1}
			err := yamlfile.Mapping(yamlfile.Keys{
				"name":   yamlfile.Scalar(&trait.Name, parseWords),
				"mean":   yamlfile.Scalar(&trait.Mean, parseNumber(-1e9, 1e9)),
				"spread": yamlfile.Scalar(&trait.Spread, parseNumber(1e-9, 1e9)),
			})(key, n)
			t.Traits = append(t.Traits, trait)
			return err
		}),
	})
}

func (l *Learnt) reader() yamlfile.Reader {
	read := yamlfile.Mapping(yamlfile.Keys{
		"floor":   yamlfile.Scalar(&l.Floor, parseNumber(-1, 1)),
		"centre":  yamlfile.Scalar(&l.Centre, parseNumbers),
		"weights": yamlfile.Scalar(&l.Weights, parseNumbers),
	})
	return func(key string, n *yaml.Node) error {
		if err := read(key, n); err != nil || l.Centre != nil && l.Weights != nil {
			return err
		}
		return yamlfile.At(key, n, errDamaged)
	}
}

// check reports weights that are not for these inputs.
func (t Taught) check(verbs []*Verb) error {
	size := xclip.Dim + len(t.Traits) + 1
	if t.None != nil && len(t.None) != size {
		return fmt.Errorf("taught.none %w", errDamaged)
	}
	if slices.ContainsFunc(t.Landmarks, func(n Numbers) bool { return len(n) != xclip.Dim }) {
		return fmt.Errorf("taught.landmarks %w", errDamaged)
	}
	for _, v := range verbs {
		if v.IsTaught() && (len(v.Learnt.Weights) != size || len(v.Learnt.Centre) != len(t.Landmarks)) {
			return fmt.Errorf(`%q was not learnt with this file's "taught:"; verbs must be trained together`, v.Name)
		}
	}
	return nil
}
