//go:build cuda

package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"situ/decode"
	"situ/features"
	"situ/features/extract"
	"situ/features/internal/seeded"
	"situ/features/picture"
	"situ/internal/nn"
	"situ/internal/nn/cuda/plan"
)

// planner is an executor that only plans, since the simulated card takes minutes over a clip. Its programs give an item's last picture.
type planner map[string]*plan.Plan

func (p planner) Compile(g *nn.Graph) (_ nn.Program, err error) {
	p[g.Name], err = plan.New(g, picture.Painter)
	return lastPicture{g.Inputs[len(g.Inputs)-1].Shape}, err
}

type lastPicture struct{ input nn.Shape }

func (p lastPicture) Run(items ...nn.Item) (results []nn.Result, _ error) {
	for _, item := range items {
		pixels := make([]byte, p.input.Size())
		if err := nn.Fill(pixels, item[len(item)-1]); err != nil {
			return nil, err
		}
		var levels []float32
		for _, level := range pixels[len(pixels)-p.input[1:].Size():] {
			levels = append(levels, float32(level))
		}
		results = append(results, nn.Result{levels})
	}
	return results, nil
}

func (lastPicture) Close() {}

func TestChosenNetworksFitTheCardAndGetItsFrames(t *testing.T) {
	weights := func(name string) string { return ":weights=" + seeded.Write(t, seeded.Load(t, name).Tensors...) }
	specs, err := extract.Parse("vgg16", "c3d"+weights("c3d-pickle"), "slowfast"+weights("slowfast-caffe2"))
	require.NoError(t, err)
	plans := planner{}
	set, err := extract.Load(t.Context(), specs, extract.Options{Executor: plans, CacheDir: t.TempDir(), Log: zap.NewNop()})
	require.NoError(t, err)
	for name, most := range map[string]struct{ steps, megabytes float64 }{"vgg16": {24, 13}, "c3d": {25, 187}, "slowfast": {198, 790}} {
		assert.LessOrEqual(t, float64(len(plans[name].Steps)), most.steps, name)
		assert.LessOrEqual(t, float64(plans[name].ArenaBytes), most.megabytes*1e6, name)
	}

	var seen [2][]extract.Event
	for i, cards := range []decode.Cards{nil, open(t)} {
		source, err := decode.Open(t.Context(), "clips/h264.mp4", set.Decoding(decode.Options{Step: features.Step, Cards: cards}))
		require.NoError(t, err)
		defer source.Close()
		w, err := source.Next()
		require.NoError(t, err)
		defer w.Release()
		assert.Equal(t, cards != nil, w.Thin(features.Step).OnCard())
		seen[i], err = set.Events(w)
		require.NoError(t, err)
	}
	for i, want := range seen[0] {
		assert.Equal(t, want.Spans, seen[1][i].Spans)
		// The conversion that software shares with PyAV is a level darker.
		assert.Less(t, meanDistance(nn.FromHalves(want.Vectors), nn.FromHalves(seen[1][i].Vectors)), tolerance+1, want.Model)
	}
}
