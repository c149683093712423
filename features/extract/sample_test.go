package extract

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/decode"
	"situ/internal/nn"
)

// told writes vectors of frame numbers as "first-last@start-end", with times in frames of the given rate.
func told(vectors []Vector, rate float64) (lines []string) {
	for _, v := range vectors {
		lines = append(lines, fmt.Sprintf("%g-%g@%.4g-%.4g", v.Values[0], v.Values[len(v.Values)-1], v.Start.Seconds()*rate, v.End.Seconds()*rate))
	}
	return lines
}

func TestShortClips(t *testing.T) {
	set := numbering(t, "vgg16", "c3d", "slowfast", "xclip", "xclip:stride=8,name=frames")
	for frames, want := range map[int][][]string{
		1:  {{"0-0@0-1"}, {"0-0@0-1"}, {"0-0@0-1"}, {"0-0@0-1"}},
		15: {{"0-0@0-8", "8-8@8-15"}, {"0-14@0-15"}, {"0-14@0-15"}, {"0-8@0-15"}},
		16: {{"0-0@0-8", "8-8@8-16"}, {"0-15@0-16"}, {"0-15@0-16"}, {"0-15@0-16"}},
		17: {{"0-0@0-8", "8-8@8-16", "16-16@16-17"}, {"0-15@0-16"}, {"0-15@0-17"}, {"0-15@0-17"}},
		33: {
			{"0-0@0-8", "8-8@8-16", "16-16@16-24", "24-24@24-32", "32-32@32-33"},
			{"0-15@0-16", "8-23@8-24", "16-31@16-32"}, {"0-32@0-33"}, {"8-30@0-33"},
		},
	} {
		got := set.gather(t, numbered(t, "30", "", fmt.Sprint("-frames:v ", frames)))
		for model, lines := range append(want, want[0]) {
			assert.Equal(t, lines, told(got[model], 30), "%s of %d frames", set[model].spec.Label, frames)
		}
	}
}

// variable has 60 frames in its first 2 s, and then every sixth.
func variable(t *testing.T) string {
	return numbered(t, "30", ",select='lt(t,2)+not(mod(n,6))'", "-t 5.9")
}

func TestVariableFrameRate(t *testing.T) {
	got := numbering(t, "vgg16:stride=16", "c3d:stride=32", "slowfast", "xclip:layer=frame", "vgg16:rate=0.8,name=even").gather(t, variable(t))
	assert.Equal(t, []string{"0-0@0-16", "16-16@16-32", "32-32@32-48", "48-48@48-84", "84-84@84-175"}, told(got[0], 30))
	assert.Equal(t, []string{"0-15@0-16", "32-47@32-48", "84-174@84-175"}, told(got[1], 30))
	assert.Equal(t, []string{"0-59@0-60", "60-114@60-120", "120-174@120-175"}, told(got[2], 30))
	assert.Equal(t, []string{"53-53@45-60", "72-72@60-75", "84-84@75-90"}, told(got[3], 30)[3:6])
	assert.Equal(t, []string{"0-0@0-37.5", "37-37@37.5-75", "72-72@75-112.5", "108-108@112.5-150", "150-150@150-175"}, told(got[4], 30))
}

func TestARateGivesTheSameSpansAtAnyFrameRate(t *testing.T) {
	set := numbering(t, "vgg16:rate=3", "c3d:rate=16", "slowfast:stride=15", "xclip")
	at25, at30 := set.gather(t, numbered(t, "25", "", "-t 5")), set.gather(t, numbered(t, "30", "", "-t 5"))
	for model, count := range []int{15, 9, 3, 3} {
		require.Len(t, at25[model], count)
		require.Len(t, at30[model], count)
		for i, v := range at25[model] {
			assert.Equal(t, v.Span, at30[model][i].Span)
			assert.InDelta(t, v.Values[0]/25, at30[model][i].Values[0]/30, 1.0/25)
		}
	}
}

func TestAHoleInTheTimestampsGivesNoVectors(t *testing.T) {
	got := numbering(t, "vgg16:rate=1", "slowfast", "c3d").gather(t, numbered(t, "10", ",setpts='PTS+gte(N,15)*3600/TB'", "-frames:v 30"))
	assert.Equal(t, []string{"0-0@0-1", "10-10@1-2", "15-15@3602-3602", "25-25@3602-3603"}, told(got[0], 1))
	assert.Equal(t, []string{"0-14@0-2", "15-29@3602-3603"}, told(got[2], 1), "no clip crosses it")
	assert.Equal(t, []string{"0-14@0-2", "15-19@3600-3602", "20-29@3602-3603"}, told(got[1], 1))
}

// The formulas are those of docs/features.md.
func TestCountsAndSpansFollowTheFormulas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := []time.Duration{0}
		for _, ms := range rapid.SliceOfN(rapid.IntRange(2, 300), 1, 120).Draw(t, "lengths") {
			times = append(times, times[len(times)-1]+time.Duration(ms)*time.Millisecond+1234)
		}
		stride, rate := rapid.IntRange(1, 40).Draw(t, "stride"), rapid.SampledFrom([]float64{0, 0.4, 4, 25}).Draw(t, "rate")
		s := parse(t, rapid.SampledFrom([]string{"vgg16", "c3d", "slowfast", "xclip"}).Draw(t, "model")+fmt.Sprint(":stride=", stride))[0]
		s.rate = rate
		r, draws := newReel(s, 0), map[int]int{}
		for i := range times[1:] {
			require.NoError(t, r.add(Span{times[i], times[i+1]}, func() ([]byte, error) { draws[i]++; return []byte{byte(i)}, nil }))
		}
		r.finish()

		// frameAt numbers the frame that each sample shows.
		frameAt, end := func(sample int) int { return sample }, times[len(times)-1]
		if own := times; rate > 0 {
			times = nil
			for k := 0.0; k < math.Ceil((end-lateness).Seconds()*rate); k++ {
				times = append(times, time.Duration(k*float64(time.Second)/rate))
			}
			times = append(times, end)
			frameAt = func(sample int) (frame int) {
				for own[frame+1] <= times[sample]+lateness {
					frame++
				}
				return frame
			}
		}
		n := len(times) - 1
		count, length, cover := max(n-s.frames, 0)/stride+1, s.frames, s.frames
		if s.byFrame() {
			count, length, cover = (n+stride-1)/stride, 1, stride
		}
		i := 0
		for _, c := range r.take() {
			require.Len(t, c.pictures, s.frames)
			for j, span := range c.spans {
				first := i * stride
				require.Equal(t, times[first], span.Start)
				require.InDelta(t, times[min(first+cover, n)], span.End, float64(lateness))
				for k := range length {
					require.EqualValues(t, frameAt(min(first+k, n-1)), c.pictures[j+k][0])
				}
				i++
			}
		}
		require.Equal(t, count, i)
		for _, times := range draws {
			require.Equal(t, 1, times, "clips that overlap share their frames")
		}
	})
}

func TestEachEventIsCutAsAVideoOfItsOwn(t *testing.T) {
	set := numbering(t, "vgg16", "c3d", "slowfast", "xclip:rate=1")
	var lines [4][]string
	eachWindow(t, variable(t), set.Decoding(decode.Options{Step: wholeStep}), func(w *decode.Window) {
		events, err := set.Events(w)
		require.NoError(t, err)
		for model, e := range events {
			var vectors []Vector
			for i, span := range e.Spans {
				at := func(seconds float64) time.Duration { return time.Duration(math.Round(seconds*30)) * time.Second / 30 }
				vectors = append(vectors, Vector{Span{at(span[0]), at(span[1])}, nn.FromHalves(e.Vectors)[i*e.Dim:][:e.Dim]})
			}
			lines[model] = append(lines[model], told(vectors, 30)...)
		}
	})
	assert.Equal(t, []string{"56-56@56-60", "60-60@60-108", "108-108@108-120", "120-120@120-168", "168-168@168-175"}, lines[0][7:])
	assert.Equal(t, []string{"40-55@40-56", "60-114@60-120", "120-174@120-175"}, lines[1][5:])
	assert.Equal(t, []string{"0-59@0-60", "60-114@60-120", "120-174@120-175"}, lines[2])
	assert.Equal(t, []string{"0-0@0-30", "30-30@30-60", "60-60@60-90", "90-90@90-120", "120-120@120-150", "150-150@150-175"}, lines[3])
}

// refusing is a sink that fails.
type refusing struct {
	gathered
	refuse func() error
}

func (r refusing) Add(int, Vector) error { return r.refuse() }

func TestAPassEndsWithItsCause(t *testing.T) {
	set, path := numbering(t, "vgg16:stride=1", "slowfast"), numbered(t, "30", "", "-t 8 -movflags +faststart")
	full := errors.New("the disk is full")
	assert.Equal(t, full, set.Video(t.Context(), path, decode.Options{}, refusing{refuse: func() error { return full }}))
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, context.Canceled, set.Video(ctx, path, decode.Options{}, refusing{refuse: func() error { cancel(); return nil }}))
	assert.Empty(t, set[0].slots)

	info, err := os.Stat(path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, info.Size()*3/4))
	before := gathered{}
	assert.ErrorAs(t, set.Video(t.Context(), path, decode.Options{}, before), new(BrokenError))
	require.NotEmpty(t, before[0])
	assert.Equal(t, before[0][len(before[0])-1].End, before[1][len(before[1])-1].End)
}
