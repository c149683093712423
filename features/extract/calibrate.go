package extract

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"go.uber.org/zap"

	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

const (
	// leastCosine is how close int8 must come to f32 on every one of the checkScenes, which the ranges were not taken from.
	leastCosine, checkScenes = 0.98, 4
	// calibrationVersion changes with the scenes, and with how ranges are made of them.
	calibrationVersion = 1
)

// ranges returns the graph's int8 ranges, or none if it does not bear int8. It finds them once, and keeps them in the cache.
// They come from made-up scenes, so that no vector depends on which video happened to be the first.
func (s Spec) ranges(ctx context.Context, g *nn.Graph, o Options) (nn.Ranges, error) {
	path := filepath.Join(o.CacheDir, fmt.Sprintf("%s-%.24s-%d.ranges", g.Name, g.Fingerprint(), calibrationVersion))
	kept, _ := os.ReadFile(path)
	ranges, err := nn.DecodeRanges(kept)
	if err != nil {
		o.Log.Info("calibrating int8 for these weights, which later runs will not need to", zap.String("model", s.Label))
		if ranges, err = s.calibrate(ctx, *g, o); err != nil {
			return nil, err
		}
		// A cache that cannot be written costs only time, and the executor warns of it.
		if encoded, err := ranges.Encode(); err == nil && os.MkdirAll(o.CacheDir, 0o700) == nil {
			_ = renameio.WriteFile(path, encoded, 0o600)
		}
	}
	if len(ranges) == 0 {
		o.Log.Warn("int8 strays too far from f32 with these weights, so they run in bf16", zap.String("model", s.Label))
	}
	return ranges, nil
}

func (s Spec) calibrate(ctx context.Context, g nn.Graph, o Options) (nn.Ranges, error) {
	calibrator, err := cpu.NewCalibrator()
	if err != nil {
		return nil, err
	}
	exact, err := calibrator.Compile(&g)
	if err != nil {
		return nil, err
	}
	_, err = s.watch(ctx, exact, checkScenes, max(8, 32/s.frames))
	g.Ranges = fitted(calibrator.Take())
	want, wantErr := s.watch(ctx, exact, 0, checkScenes)
	exact.Close()
	if err = cmp.Or(err, wantErr); err != nil {
		return nil, err
	}

	rounded, err := o.Executor.Compile(&g)
	if err != nil {
		return nil, err
	}
	defer rounded.Close()
	got, err := s.watch(ctx, rounded, 0, checkScenes)
	if err != nil {
		return nil, err
	}
	least := 1.0
	for i := range want {
		least = min(least, cosine(want[i][0], got[i][0]))
	}
	o.Log.Info("checked int8 against f32", zap.String("model", s.Label), zap.String("cosine", fmt.Sprintf("%.4f", least)))
	if !(least >= leastCosine) {
		return nn.Ranges{}, nil
	}
	return g.Ranges, nil
}

// watch runs count scenes through a program, a few at a time.
func (n *Network) watch(ctx context.Context, program nn.Program, first, count int) (results []nn.Result, err error) {
	for ; count > 0 && ctx.Err() == nil; first, count = first+checkScenes, count-checkScenes {
		var items []nn.Item
		for i := range checkScenes {
			items = append(items, n.item(scene(first+i, n.frames, n.side)))
		}
		more, err := program.Run(items...)
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, ctx.Err()
}

// fitted makes ranges of the extremes that the scenes gave, rounded as the cache will round them. Real video may
// make any channel of a rectified layer its strongest, so all of them get the range of that one.
func fitted(ranges nn.Ranges) nn.Ranges {
	const reach = 0.75 // Finer steps are worth more than the rare values beyond them.
	for name, r := range ranges {
		if slices.Min(r.Low) >= 0 {
			r = nn.Range{Low: make([]float32, len(r.Low)), High: slices.Repeat([]float32{reach * slices.Max(r.High)}, len(r.High))}
		}
		ranges[name] = nn.Range{Low: nn.FromHalves(nn.Halves(r.Low)), High: nn.FromHalves(nn.Halves(r.High))}
	}
	return ranges
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}
