package decode

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/internal/testenv"
)

func TestThinGivesTheWindowsOfTheWiderStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times, live := drawTimes(t), rapid.Bool().Draw(t, "live")
		end := times[len(times)-1] + time.Duration(rapid.IntRange(1, 5000).Draw(t, "last length"))*time.Millisecond
		dense := cutter{grid: grid(rapid.SampledFrom([]time.Duration{EveryFrame, testStep / 4, testStep}).Draw(t, "step")), live: live}
		for _, at := range times {
			dense.add(&Frame{Time: at})
		}
		dense.finish(end)
		for _, want := range cut(t, cutter{grid: grid(testStep), live: live}, times, end) {
			thin := dense.pop().Thin(testStep)
			got := summary{Start: thin.Start, End: thin.End, Gap: thin.Gap}
			for _, f := range thin.Frames {
				got.Times = append(got.Times, f.Time)
			}
			require.Equal(t, want, got)
		}
		require.Nil(t, dense.pop())
	})
}

func TestASketchSeesEveryFrameAndLeavesTheWholeOnesAsTheyWere(t *testing.T) {
	for name, path := range map[string]string{
		"B-frames": testenv.Sample(t),
		"sparse":   clip(t, "a.mp4", pattern+"-t 9 -vf select='lt(t,1.7)+between(t,2.4,3)+gt(t,6.1)' -fps_mode vfr"+x264),
		"a leap":   clip(t, "b.mkv", pattern+"-frames:v 100 -vf setpts='PTS+gte(N,50)*30/TB' -fps_mode passthrough"+x264),
	} {
		t.Run(name, func(t *testing.T) {
			var seen []Shown
			draw := func(f Shown) error {
				_, err := f.RGB(16, 16)
				f.Sketched, seen = f.Time, append(seen, f)
				return err
			}
			source, err := Open(t.Context(), path, Options{Step: EveryFrame, Sketch: Sketch{Draw: draw, Whole: testStep}})
			require.NoError(t, err)
			defer source.Close()
			plain := read(t, path, sampled)
			for _, want := range plain.windows {
				dense, err := source.Next()
				require.NoError(t, err)
				thin, whole := dense.Thin(testStep), 0
				for _, f := range dense.Frames {
					assert.Equal(t, f.Time, f.Sketched)
					if _, err := f.RGB(16, 16); err == nil {
						whole++
					}
				}
				assert.LessOrEqual(t, whole, len(thin.Frames)+2)
				thin.Release()
				assert.Equal(t, want, summarise(t, thin))
				dense.Release()
			}
			_, err = source.Next()
			require.ErrorIs(t, err, io.EOF)

			require.Len(t, seen, source.decoder.frames)
			assert.Negative(t, seen[0].Before)
			assert.Equal(t, plain.end(), seen[len(seen)-1].Until)
			for i, f := range seen[1:] {
				assert.Equal(t, seen[i].Time, f.Before)
				assert.True(t, seen[i].Until == f.Time || seen[i].Until == WindowLength && f.Time > maxHold, f.Time)
			}
			assert.False(t, slices.ContainsFunc(seen, func(f Shown) bool { return f.refs.Load() != 0 }))
		})
	}
}

func TestRunOfIsThatOfTheOpenSource(t *testing.T) {
	run, err := RunOf(testenv.Sample(t))
	require.NoError(t, err)
	assert.Equal(t, read(t, testenv.Sample(t), sampled).Run, run)
}
