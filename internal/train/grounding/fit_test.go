package grounding

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/moments"
)

var (
	toyTAN = moments.Layout{Kind: moments.TAN, Clips: 12, Samples: 1, Hidden: 16, Map: moments.Pooling, Kernel: 3, Layers: 2}
	toyMCN = moments.Layout{Kind: moments.MCN, Clips: 12, Samples: 1, Hidden: 40}
)

func TestEachModelFindsWhatTheQueryNames(t *testing.T) {
	train, test := toy{videos: 60, seconds: 28, shows: allActions}.set(t), toy{videos: 25, seconds: 28, shows: allActions, seed: 1}.set(t)
	require.Less(t, Baseline(test, train).Rank1["0.5"], 35.0)
	conv, publishedTAN, publishedMCN := toyTAN, toyTAN, toyMCN
	conv.Map, publishedTAN.Published, publishedTAN.Samples, publishedMCN.Published = moments.Convolution, true, 2, true
	for name, l := range map[string]moments.Layout{"pool": toyTAN, "conv": conv, "published 2D-TAN": publishedTAN, "MCN": toyMCN, "published MCN": publishedMCN} {
		t.Run(name, func(t *testing.T) {
			r := toyRecipe(t, l)
			if l == publishedTAN {
				r.Epochs = 16
			}
			assert.Greater(t, recall(t, fit(t, r, train, Set{}), test), 55.0)
		})
	}
}

func TestLateFusionBeatsEachStream(t *testing.T) {
	y := toy{videos: 60, seconds: 28, shows: [][]int{{0, 1}, {2, 3}}}
	train, held := Hold(y.set(t))
	y.videos, y.seed = 25, 1
	test := y.set(t)
	for _, l := range []moments.Layout{toyMCN, toyTAN} {
		d, weights, err := moments.ReadFolder(fit(t, toyRecipe(t, l), train, held))
		require.NoError(t, err)
		fused := recallOf(t, d, weights, test)
		for _, share := range []float64{0, 1} {
			d.Towers[0].Share, d.Towers[1].Share = share, 1-share
			assert.Greater(t, fused, recallOf(t, d, weights, test)+10, l.Kind)
		}
	}
}

func TestFusionTurnsFromAStreamThatMisleads(t *testing.T) {
	both := slices.Repeat(allActions, 2)
	train, held := toy{videos: 40, seconds: 28, shows: both}.set(t), toy{videos: 10, seconds: 28, shows: both, room: 1, seed: 1}.set(t)
	d, _, err := moments.ReadFolder(fit(t, toyRecipe(t, toyTAN), train, held))
	require.NoError(t, err)
	assert.Greater(t, d.Towers[1].Share, 0.5)
}

func TestWindowsSlideOverLongVideos(t *testing.T) {
	train, test := toy{videos: 60, seconds: 120, shows: allActions}.set(t), toy{videos: 6, seconds: 1200, shows: allActions, seed: 1}.set(t)
	for _, l := range []moments.Layout{toyTAN, toyMCN} {
		r := toyRecipe(t, l)
		r.Epochs = 20
		d, weights, err := moments.ReadFolder(fit(t, r, train, Set{}))
		require.NoError(t, err)
		assert.Less(t, d.Window, 40.0)
		assert.Greater(t, recallOf(t, d, weights, test), 60.0, l.Kind)
	}
}

func TestInitCarriesAModelToAnotherDomain(t *testing.T) {
	source := fit(t, toyRecipe(t, toyTAN), toy{videos: 60, seconds: 28, shows: allActions}.set(t), Set{})
	trained := func(init bool, epochs int, y toy) string {
		r := toyRecipe(t, toyTAN)
		if r.Epochs = epochs; init {
			var err error
			r.Design, r.Init, err = moments.ReadFolder(source)
			require.NoError(t, err)
		}
		return fit(t, r, y.set(t), Set{})
	}
	few := toy{videos: 8, seconds: 28, shows: allActions, seed: 1}
	same, other := toy{videos: 25, seconds: 28, shows: allActions, seed: 2}.set(t), toy{videos: 25, seconds: 28, shows: allActions, room: 1, seed: 2}.set(t)
	assert.Greater(t, recall(t, trained(true, 1, few), same), recall(t, trained(false, 1, few), same)+30, "what was learnt is kept")
	harmful := toyRecipe(t, toyTAN)
	harmful.Design, harmful.Init, _ = moments.ReadFolder(source)
	harmful.Rate, harmful.Epochs = 1, 2
	few.room = 1
	assert.Equal(t, recall(t, source, same), recall(t, fit(t, harmful, few.set(t), same), same), "worse weights are not kept")
	assert.Greater(t, recall(t, trained(true, 25, few), other), recall(t, source, other)+30)
}

func TestAStoppedRunEndsWithTheSameWeights(t *testing.T) {
	train, held := Hold(toy{videos: 20, seconds: 60, shows: allActions}.set(t))
	whole, parted := toyRecipe(t, toyTAN), toyRecipe(t, toyTAN)
	whole.Epochs, parted.Epochs = 3, 3
	ctx, stop := context.WithCancel(t.Context())
	heard := &listener{heard: func(line string) {
		if strings.Contains(line, "epoch 2") {
			stop()
		}
	}}
	parted.Observer = heard
	_, err := parted.Fit(ctx, train, held)
	require.ErrorIs(t, err, context.Canceled)
	_, err = parted.Fit(t.Context(), held, train)
	require.ErrorContains(t, err, "other data or settings")

	var saved [][]byte
	for _, r := range []Recipe{whole, parted} {
		data, err := os.ReadFile(filepath.Join(fit(t, r, train, held), "model.safetensors"))
		require.NoError(t, err)
		saved = append(saved, data)
	}
	assert.True(t, slices.Equal(saved[0], saved[1]))
	assert.Contains(t, heard.lines, "training goes on after step 10")
}
