package extract

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest"

	"situ/decode"
	"situ/features/internal/reference"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/testenv"
)

func parse(t require.TestingT, texts ...string) []Spec {
	specs, err := Parse(texts...)
	require.NoError(t, err)
	return specs
}

func options(t *testing.T, precision cpu.Precision) Options {
	return Options{Executor: reference.Executor(t, precision), Arithmetic: string(precision), CacheDir: t.TempDir(), Log: zaptest.NewLogger(t)}
}

func load(t *testing.T, o Options, texts ...string) Set {
	set, err := Load(t.Context(), parse(t, texts...), o)
	require.NoError(t, err)
	t.Cleanup(set.Close)
	return set
}

// gathered holds each model's vectors.
type gathered map[int][]Vector

func (g gathered) Add(model int, v Vector) error {
	g[model] = append(g[model], v)
	return nil
}

func (gathered) Progress(float64) {}

func (s Set) gather(t *testing.T, path string) gathered {
	g := gathered{}
	require.NoError(t, s.Video(t.Context(), path, decode.Options{}, g))
	return g
}

// numberer is a network that tells the numbers of the frames that it sees, in a clip that numbered made.
type numberer struct{}

func (numberer) Run(items ...nn.Item) (results []nn.Result, _ error) {
	for _, item := range items {
		var numbers []float32
		for _, square := range item[len(item)-1].(pictures) {
			numbers = append(numbers, float32(square[0]))
		}
		results = append(results, nn.Result{numbers})
	}
	return results, nil
}

func (numberer) Close() {}

// numbering returns the models with numberers for their networks.
func numbering(t *testing.T, texts ...string) (set Set) {
	slots := make(chan struct{}, 3)
	for _, s := range parse(t, texts...) {
		if s.Network = new(*s.Network); s.layer == frameLayer {
			s.vectors = func(output []float32, _ string) [][]float32 { return slices.Collect(slices.Chunk(output, 1)) }
		} else {
			s.vectors = nil
		}
		set = append(set, &Model{spec: s, program: numberer{}, slots: slots})
	}
	return set
}

// numbered writes a clip whose frames are grey, each at the level of its number, and takes more of ffmpeg's arguments.
func numbered(t *testing.T, rate, filters, args string) string {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	source := "nullsrc=s=64x48:r=" + rate + ",format=yuv420p,geq=lum=N:cb=128:cr=128,setparams=range=pc" + filters
	testenv.FFmpeg(t, append(strings.Fields("-f lavfi -i "+source+" -fps_mode passthrough -c:v libx264 -qp 0 -preset ultrafast "+args), path)...)
	return path
}

// eachWindow reads a whole source.
func eachWindow(t *testing.T, path string, o decode.Options, look func(*decode.Window)) {
	source, err := decode.Open(t.Context(), path, o)
	require.NoError(t, err)
	defer source.Close()
	for {
		w, err := source.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		look(w)
		w.Release()
	}
}
