package ssr

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/events/cues"
	"situ/events/track"
	"situ/features/xclip"
)

func TestPackingKeepsThreeDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Example{
			Picture: slices.Repeat([]float32{0.25, -0.5}, xclip.Dim/2), Kind: track.Animal, Paired: rapid.Bool().Draw(t, "paired"),
			Traits: rapid.MapOf(rapid.SampledFrom(traitNames), rapid.Float64Range(-360, 360)).Draw(t, "traits"),
		}
		back, err := Unpack(e.Pack())
		require.NoError(t, err)
		require.Len(t, back.Traits, len(e.Traits))
		for name, value := range e.Traits {
			require.InDelta(t, value, back.Traits[name], max(math.Abs(value)/1000, 1e-6))
		}
		e.Traits, back.Traits = nil, nil
		require.Equal(t, e, back)
	})
}

func FuzzUnpack(f *testing.F) {
	packed := Example{Picture: make([]float32, xclip.Dim), Traits: cues.Values{"most speed": 1e9}}.Pack()
	f.Add(packed)
	f.Add(packed[:len(packed)-1])
	f.Add(packed[1:])
	f.Fuzz(func(t *testing.T, given []byte) {
		e, err := Unpack(given)
		require.Equal(t, len(given) >= len(packed) && slices.Equal(given[:len(packing)], packing), err == nil)
		for _, value := range e.Traits {
			assert.False(t, math.IsNaN(value) || math.IsInf(value, 0))
		}
	})
}
