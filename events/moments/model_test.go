package moments

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/features/minilm"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

func TestTheSparseMapIsThePapers(t *testing.T) {
	for clips, count := range map[int]int{6: 21, 16: 136, 32: 428, 64: 1104, 128: 2548} {
		assert.Len(t, Layout{Clips: clips}.cells(), count, clips)
	}
}

func TestPoolWeighsByTime(t *testing.T) {
	s := Stream{Vectors: [][]float32{{2, 0}, {0, 5}, {-1, 0}}, Spans: [][2]float64{{10, 11.5}, {11.5, 12}, {17, 18}}}
	assert.InDeltaSlice(t, []float32{0.75, 0.25, 0, 1, -1, 0, -1, 0, -1, 0}, s.Pool(Moment{Start: 10, End: 20}, 5), 1e-6)
}

func evenStream(start, seconds float64, count int, vector func(middle float64) []float32) (s Stream) {
	for i := range count {
		from, to := start+seconds*float64(i)/float64(count), start+seconds*float64(i+1)/float64(count)
		s.Spans, s.Vectors = append(s.Spans, [2]float64{from, to}), append(s.Vectors, vector((from+to)/2-start))
	}
	return s
}

func TestSomeWindowHoldsEachMoment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Design{Window: rapid.Float64Range(1, 100).Draw(t, "window"), Longest: rapid.Float64Range(0.1, 500).Draw(t, "longest")}
		origin, seconds := rapid.Float64Range(0, 1e6).Draw(t, "origin"), rapid.Float64Range(0.1, 2000).Draw(t, "seconds")
		length := min(seconds, d.Longest) * rapid.Float64Range(0, 1).Draw(t, "length")
		start := origin + (seconds-length)*rapid.Float64Range(0, 1).Draw(t, "start")
		windows := d.windows([]Stream{evenStream(origin, seconds, 3, func(float64) []float32 { return nil })})
		assert.True(t, slices.ContainsFunc(windows, func(w Moment) bool { return w.Start <= start+1e-6 && start+length <= w.End+1e-6 }))
		assert.LessOrEqual(t, float64(len(windows)), 2+4*seconds/d.Window)
	})
}

type oneSentence struct{}

func (oneSentence) Close() {}

func (oneSentence) Embed(...string) ([][]float32, error) {
	return [][]float32{nn.Normal(1, "sentence", minilm.Dim, 1)}, nil
}

func smallDesign() Design {
	towers := []Tower{{Source{Dim: 2}, 1, 0.1}}
	return Design{Format, Usual(TAN, false), towers, 32, 8, TextFor(nil), make([]float32, minilm.Dim), nil}
}

func TestLocateTakesAnyRateAndOrigin(t *testing.T) {
	e, err := cpu.New(cpu.Options{})
	require.NoError(t, err)
	d := smallDesign()
	m, err := d.Bind(nn.NewParameters(nil, d.Fresh(1)), oneSentence{}, e)
	require.NoError(t, err)
	defer m.Close()
	picture := func(t float64) []float32 { return nn.Normal(uint64(t/2), "picture", 2, 1) }
	want, err := m.Locate("", evenStream(0, 320, 160, picture))
	require.NoError(t, err)
	got, err := m.Locate("", evenStream(1e6, 320, 1280, picture))
	require.NoError(t, err)
	for i := range 5 {
		assert.InDeltaSlice(t, []float64{want[i].Start, want[i].End, want[i].Score}, []float64{got[i].Start - 1e6, got[i].End - 1e6, got[i].Score}, 1e-4)
	}

	before, after := evenStream(0, 40, 20, picture), evenStream(1e6, 40, 20, picture)
	got, err = m.Locate("", Stream{slices.Concat(before.Vectors, after.Vectors), slices.Concat(before.Spans, after.Spans)})
	require.NoError(t, err)
	require.NotEmpty(t, got)
	assert.False(t, slices.ContainsFunc(got, func(m Moment) bool { return m.Start >= 40 && m.End <= 1e6 }), "a moment lies in the hole")

	got, err = m.Locate("", Stream{})
	assert.Empty(t, got)
	assert.NoError(t, err)
	for complaint, streams := range map[string][]Stream{
		"1 streams of features, not 2":  {before, before},
		"vectors of 2 values, not of 3": {{[][]float32{{1, 2, 3}}, [][2]float64{{0, 1}}}},
		"in order":                      {{before.Vectors[:2], [][2]float64{{1, 2}, {0, 1}}}},
	} {
		_, err := m.Locate("", streams...)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestADesignThatDoesNotFitIsRefused(t *testing.T) {
	for complaint, change := range map[string]func(*Design){
		"":                       func(*Design) {},
		"trained on sentences":   func(d *Design) { d.Text = "other@1" },
		"streams are not":        func(d *Design) { d.Towers = nil },
		"window is out of range": func(d *Design) { d.Window = 0 },
		"the clips must be":      func(d *Design) { d.Clips = 48 },
	} {
		d := smallDesign()
		change(&d)
		data, err := d.Marshal()
		require.NoError(t, err)
		if got, err := ParseDesign(data); complaint == "" {
			assert.NoError(t, err)
			assert.Equal(t, d, got)
		} else {
			assert.ErrorContains(t, err, complaint)
		}
	}
	_, err := ParseDesign([]byte(`{"format": "situ.moments/2"}`))
	assert.ErrorContains(t, err, Format)
}
