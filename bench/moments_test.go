package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"situ/events/moments"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

// encoded stands for a sentence that has been through its text model.
type encoded []float32

func (e encoded) Embed(...string) ([][]float32, error) { return [][]float32{e}, nil }
func (encoded) Close()                                 {}

// BenchmarkLocate times the reduced 2D-TAN from a vector a second to ranked moments.
func BenchmarkLocate(b *testing.B) {
	dim := moments.CLIP.Dim
	d := moments.Design{
		Layout: moments.Usual(moments.TAN, false), Towers: []moments.Tower{{Source: moments.CLIP, Share: 1, Spread: 1e-3}},
		Window: 32, Centre: make([]float32, dim),
	}
	executor, err := cpu.New(cpu.Options{})
	require.NoError(b, err)
	model, err := d.Bind(nn.NewParameters(nil, d.Fresh(1)), encoded(nn.Normal(1, "sentence", dim, 1)), executor)
	require.NoError(b, err)
	defer model.Close()
	for _, seconds := range []int{32, 3600, 36000} {
		s := moments.Stream{Vectors: slices.Collect(slices.Chunk(nn.Normal(1, "video", seconds*dim, 1), dim))}
		for t := range seconds {
			s.Spans = append(s.Spans, [2]float64{float64(t), float64(t + 1)})
		}
		took := median(min(callCount, 1+40_000/seconds), func(int) {
			_, err := model.Locate("", s)
			require.NoError(b, err)
		})
		report(b, row{What: "a sentence's moments", Input: fmt.Sprint(seconds, " s of video"), Ours: took})
	}
}
