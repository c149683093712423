package ssr

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"situ/events/cues"
	"situ/events/track"
	"situ/features/xclip"
	"situ/internal/nn"
)

// Example is all of the Evidence that a verb is taught from.
type Example struct {
	Picture []float32   `json:"picture"`
	Traits  cues.Values `json:"traits"`
	Kind    track.Kind  `json:"kind"`
	// Paired marks an actor with a companion.
	Paired bool `json:"paired"`
}

// Example returns that part of the evidence.
func (e *Evidence) Example() Example { return Example{e.Picture(), e.Traits, e.Kind, len(e.Group) > 1} }

// ErrPacking reports an example that was packed by a situ with other traits.
var ErrPacking = errors.New("it was stored by a version of situ that measures other things")

// A packed example has a value for each of traitNames. It starts with packing, which changes with them.
var (
	traitNames = allTraits()
	packing    = fmt.Appendf(nil, "%.4x", sha256.Sum256(fmt.Appendf(nil, "%d %q", xclip.Dim, traitNames)))
)

func allTraits() (names []string) {
	for _, cue := range slices.Concat(cues.Own, cues.Joint) {
		names = append(names, "most "+cue.Name, "least "+cue.Name)
	}
	for _, m := range measures {
		for _, name := range []string{"less " + m.name, "more " + m.name} {
			names = append(names, name, name+" spread", name+" trend")
		}
	}
	return names
}

// Pack makes an example small enough to keep with every event: its numbers become float16, and its traits lose their names.
func (e Example) Pack() []byte {
	values := append(slices.Clone(e.Picture), map[bool]float32{true: 1}[e.Paired])
	for _, name := range traitNames {
		value, ok := e.Traits[name]
		if !ok {
			value = math.NaN()
		}
		values = append(values, float32(value))
	}
	return slices.Concat(packing, nn.Halves(values), []byte(e.Kind))
}

// Unpack undoes Pack.
func Unpack(packed []byte) (Example, error) {
	size := 2 * (xclip.Dim + 1 + len(traitNames))
	packed, ok := bytes.CutPrefix(packed, packing)
	if !ok || len(packed) < size {
		return Example{}, ErrPacking
	}
	values := nn.FromHalves(packed[:size])
	e := Example{Picture: values[:xclip.Dim], Traits: cues.Values{}, Kind: track.Kind(packed[size:]), Paired: values[xclip.Dim] == 1}
	for i, name := range traitNames {
		if value := float64(values[xclip.Dim+1+i]); !math.IsNaN(value) && !math.IsInf(value, 0) {
			e.Traits[name] = value
		}
	}
	return e, nil
}
