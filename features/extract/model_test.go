package extract

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"situ/decode"
	"situ/features/hub"
	"situ/features/internal/reference"
	"situ/features/internal/seeded"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/testenv"
)

// centred takes the mean of some rows off each of them.
func centred(rows [][]float32) (out [][]float32) {
	for _, row := range rows {
		row = slices.Clone(row)
		for _, other := range rows {
			for i := range row {
				row[i] -= other[i] / float32(len(rows))
			}
		}
		out = append(out, row)
	}
	return out
}

func TestFromFileToVectorMatchesTheAuthorsCode(t *testing.T) {
	sample := filepath.Join(t.TempDir(), "start.mp4")
	testenv.FFmpeg(t, "-i", testenv.Sample(t), "-t", "6.6", "-c", "copy", sample)
	both, exact := []cpu.Precision{cpu.F32, cpu.Int8}, []cpu.Precision{cpu.F32}
	// The reference has every third of C3D's clips, and every fourth of VGG16's frames.
	for _, c := range []struct {
		name, spec string
		every      int
		precisions []cpu.Precision
	}{
		{"vgg16-timm", "vgg16:stride=32", 4, both},
		{"xclip", "xclip:", 1, both},
		{"c3d-mmaction2", "c3d:stride=24", 3, both},
		{"c3d-pickle", "c3d:stride=24", 3, exact},
		{"slowfast-pytorchvideo", "slowfast:", 1, both},
		{"slowfast-caffe2", "slowfast:", 1, exact},
	} {
		t.Run(c.name, func(t *testing.T) {
			ref := seeded.Load(t, c.name)
			if len(ref.Tensors) > 0 {
				c.spec += ",weights=" + seeded.Write(t, ref.Tensors...)
			}
			for _, precision := range c.precisions {
				set, err := Load(t.Context(), parse(t, c.spec), options(t, precision))
				require.NoError(t, err)
				assert.Regexp(t, string(precision)+"$", set[0].Preprocessing)
				vectors := set.gather(t, sample)[0]
				set.Close()
				var want, got [][]float32
				for row, halves := range ref.Rows {
					want, got = append(want, nn.FromHalves(halves)), append(got, vectors[row/c.every].Values)
				}
				bar := map[cpu.Precision]float64{cpu.F32: 0.999, cpu.Int8: 0.98}[precision]
				least, _ := reference.Cosines(t, want, got)
				assert.GreaterOrEqual(t, least, bar)
				if precision == cpu.F32 {
					// A seeded network gives much the same vector for any clip, so a wrong frame shows only in their differences.
					least, _ = reference.Cosines(t, centred(want), centred(got))
					assert.GreaterOrEqual(t, least, bar)
					assert.InEpsilon(t, slices.Max(want[0]), slices.Max(got[0]), 0.01)
				}
			}
		})
	}
}

// shapes is a checkpoint that has no values.
type shapes map[string]nn.Shape

func shapesOf(t *testing.T, reference, prefix string) shapes {
	s := shapes{}
	for _, tensor := range seeded.Load(t, reference).Tensors {
		for _, extent := range tensor.Shape {
			s[prefix+tensor.Name] = append(s[prefix+tensor.Name], int(extent))
		}
	}
	return s
}

func (s shapes) with(name string, shape ...int) shapes {
	s = maps.Clone(s)
	if s[name] = shape; shape == nil {
		delete(s, name)
	}
	return s
}

func (shapes) ID() string                     { return "" }
func (shapes) Read(string) ([]float32, error) { return nil, os.ErrNotExist }
func (s shapes) Names() []string              { return slices.Sorted(maps.Keys(s)) }

func (s shapes) Shape(name string) (nn.Shape, bool) { return s[name], s[name] != nil }

func TestAWrongCheckpointIsRefusedByItsFirstDifference(t *testing.T) {
	c3d, slowfast := shapesOf(t, "c3d-mmaction2", "state_dict.module.backbone."), shapesOf(t, "slowfast-caffe2", "blobs.")
	for _, c := range []struct {
		model   string
		weights shapes
		want    string
	}{
		{"c3d", c3d.with("state_dict_ema.module.backbone.conv1a.conv.weight", 64, 3, 3, 3, 3), ""},
		{"slowfast", slowfast.with("blobs.conv1_w_momentum", 64, 3, 1, 7, 7), ""},
		{"vgg16", c3d, "file does not fit vgg16: the checkpoint has no tensor features.0.weight"},
		{"c3d", shapesOf(t, "c3d-pickle", "").with("fc6.weight", 4096, 25088).with("fc7.bias"), "tensor fc6.weight is [4096 25088], not [4096 8192]"},
		{"slowfast", slowfast.with("blobs.t_pool1_subsample_w", 16, 8, 5, 1, 1), "tensor t_pool1_subsample_w is [16 8 5 1 1], not [16 8 7 1 1]"},
		{"slowfast", slowfast.with("blobs.res3_1_branch2b_bn_riv"), "has no tensor res3_1_branch2b_bn_riv"},
		{"slowfast", slowfast.with("blobs.res4_6_branch2a_w", 256, 1024, 3, 1, 1), "does not fit slowfast, which has no tensor blobs.res4_6_branch2a_w"},
		{"c3d", c3d.with("state_dict.module.backbone.conv1a.bn.running_mean", 64), "conv1a.bn.running_mean"},
	} {
		_, err := parse(t, c.model)[0].bind(hub.Weights{File: c.weights, Name: "file"})
		if c.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.want)
		}
	}
}

// tiny is a network of two convolutions.
func tiny(t *testing.T, tensors ...seeded.Tensor) []Spec {
	n := &Network{Name: "tiny", short: 8, side: 8, frames: 1, graph: func(c nn.Checkpoint, _ string) (*nn.Graph, error) {
		return nn.Build("tiny", func(g *nn.Graph) []*nn.Node {
			x := g.Bind(c).Conv("a", g.Pixels(1, 8, 8, nn.Normalize{Std: [3]float32{255, 255, 255}}), 16, nn.Square(3, 1))
			return []*nn.Node{g.Bind(c).Conv("b", x.Apply(nn.ReLU), 16, nn.Square(1, 1))}
		})
	}}
	return []Spec{{Network: n, Label: "tiny", stride: 100, Weights: seeded.Write(t, tensors...)}}
}

func TestInt8IsCalibratedOnceAndRefusedWhereItStrays(t *testing.T) {
	layers := func(bias float32) []Spec {
		return tiny(t,
			seeded.Tensor{Name: "a.weight", Shape: []uint64{16, 3, 3, 3}, Spread: 1}, seeded.Tensor{Name: "a.bias", Shape: []uint64{16}, Centre: bias},
			seeded.Tensor{Name: "b.weight", Shape: []uint64{16, 16, 1, 1}, Centre: 1}, seeded.Tensor{Name: "b.bias", Shape: []uint64{16}, Centre: -16 * bias})
	}
	// With the bias, the signal rides on a level that takes up all of a byte.
	for bias, want := range map[float32]string{0: "int8$", 5000: "bf16$"} {
		o, specs := options(t, cpu.Int8), layers(bias)
		core, logs := observer.New(zap.InfoLevel)
		o.Log = zap.New(core)
		var vectors []gathered
		for range 2 {
			set, err := Load(t.Context(), specs, o)
			require.NoError(t, err)
			assert.Regexp(t, want, set[0].Preprocessing)
			vectors = append(vectors, set.gather(t, testenv.Sample(t)))
			set.Close()
		}
		assert.Equal(t, vectors[0], vectors[1])
		assert.Equal(t, 1, logs.FilterMessageSnippet("calibrating").Len())
		assert.Equal(t, bias > 0, logs.FilterMessageSnippet("strays").Len() == 2)
	}

	set, err := Load(t.Context(), layers(float32(math.Inf(1))), options(t, cpu.F32))
	require.NoError(t, err)
	defer set.Close()
	assert.ErrorContains(t, set.Video(t.Context(), testenv.Sample(t), decode.Options{}, gathered{}), "not finite")
}

func TestAnEventHasTheVectorsOfTheFileAndLeavesTheMainJobItsFrames(t *testing.T) {
	set := load(t, options(t, cpu.Int8), "xclip:layer=frame")
	want := set.gather(t, testenv.Sample(t))[0]
	set = append(set, numbering(t, "c3d")...)
	thumbnails := func(w *decode.Window) (all []byte) {
		for _, f := range w.Frames {
			image, err := f.RGB(64, 27)
			require.NoError(t, err)
			all = append(all, image.Pix...)
		}
		return all
	}
	var plain [][]byte
	main := decode.Options{Step: wholeStep}
	eachWindow(t, testenv.Sample(t), main, func(w *decode.Window) { plain = append(plain, thumbnails(w)) })
	eachWindow(t, testenv.Sample(t), set.Decoding(main), func(w *decode.Window) {
		require.Equal(t, plain[0], thumbnails(w.Thin(wholeStep)))
		events, err := set.Events(w)
		require.NoError(t, err)
		e := events[0]
		assert.Equal(t, Description{"xclip", hub.XCLIP.String(),
			"xclip frame; 4 frames of each event; short side 224, centre 224; RGB mean [123.675 116.28 103.53], std [58.395 57.12 57.375]; int8"}, e.Description)
		require.Len(t, e.Spans, 4)
		for i, span := range e.Spans {
			assert.Equal(t, [2]float64{want[i].Start.Seconds(), want[i].End.Seconds()}, span)
			assert.Equal(t, nn.Halves(want[i].Values), e.Vectors[2*e.Dim*i:][:2*e.Dim])
		}
		plain, want = plain[1:], want[4:]
	})
	assert.Empty(t, want)
	assert.NotEqual(t, set.ID(), set[:1].ID())
	assert.Equal(t, main.Step, Set{}.Decoding(main).Step)
}
