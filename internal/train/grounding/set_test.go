package grounding

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/moments"
	"situ/internal/numpy"
	"situ/internal/testenv"
)

func zeros(name string, shape ...int) numpy.Source {
	size := 1
	for _, extent := range shape {
		size *= extent
	}
	return numpy.Floats(name, make([]float32, size), shape...)
}

func times(name string, values ...float32) numpy.Source {
	return numpy.Floats(name, values, len(values))
}

func folderOf(t *testing.T, files map[string][]numpy.Source) string {
	dir := t.TempDir()
	for name, arrays := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		testenv.SaveArrays(t, filepath.Join(dir, name), arrays...)
	}
	return dir
}

func TestFeaturesAreFoundAndTimed(t *testing.T) {
	const lines, stated = "Hall 0 1##x", `{"v_Hall": {"duration": 6, "timestamps": [[0, 1]], "sentences": ["x"]}}`
	c3d := moments.Source{Model: "c3d", Weights: "c3d.pickle@ab", Layer: "c3d fc6", Dim: 3}
	for name, c := range map[string]struct {
		annotations, sidecar string
		rate                 float64
		arrays               []numpy.Source
		spans                [][2]float64
		source               moments.Source
	}{
		"hall.npy":          {annotations: stated, arrays: []numpy.Source{zeros("", 2, 3)}, spans: [][2]float64{{0, 3}, {3, 6}}},
		"HALL.mp4.npy":      {annotations: lines, rate: 2, arrays: []numpy.Source{zeros("", 2, 1, 1, 3)}, spans: [][2]float64{{0, 0.5}, {0.5, 1}}},
		"monday/v_Hall.npz": {annotations: `Hall.avi 0 1##x`, rate: 1, arrays: []numpy.Source{zeros("arr_0", 1, 3)}, spans: [][2]float64{{0, 1}}},
		"tuesday/Hall.npy":  {annotations: `tuesday\hall 0 1##x`, sidecar: `{"start": [0], "end": [2]}`, arrays: []numpy.Source{zeros("", 1, 3)}, spans: [][2]float64{{0, 2}}},
		"Hall__ViT-B_32.npz": {annotations: lines, spans: [][2]float64{{0, 1}, {1, 1.5}}, source: moments.CLIP, arrays: []numpy.Source{
			zeros("image_embeddings", 2, 512), times("frame_timestamps", 0, 1), numpy.Text("metadata_json", `{"model_name": "ViT-B/32", "duration": 1.5}`),
		}},
		"Hall.npz": {annotations: lines, rate: 9, spans: [][2]float64{{0, 2}, {1, 3}}, source: c3d, arrays: []numpy.Source{
			zeros("features", 2, 3), times("start", 0, 1), times("end", 2, 3),
			numpy.Text("meta", `{"model": "c3d", "weights": "c3d.pickle@ab", "preprocessing": "c3d fc6; clips"}`),
		}},
	} {
		dir := folderOf(t, map[string][]numpy.Source{name: c.arrays, "Hall2.npy": {zeros("", 1, 1)}})
		if c.sidecar != "" {
			write(t, dir, stem(name)+".json", c.sidecar)
		}
		s, err := match(t, Library{}, c.annotations, c.rate, dir)
		require.NoError(t, err, name)
		streams, err := s.Streams(s.Videos[0])
		require.NoError(t, err)
		assert.Equal(t, c.spans, streams[0].Spans, name)
		if c.source.Dim == 0 {
			c.source.Dim = 3
		}
		assert.Equal(t, c.source, s.Sources[0], name)
	}
}

func TestFeaturesThatDoNotFitAreNamed(t *testing.T) {
	const both = `{"a": {"duration": 30, "timestamps": [[0, 1]], "sentences": ["x"]}, "b": {"duration": 30, "timestamps": [[0, 1]], "sentences": ["x"]}}`
	good := []numpy.Source{zeros("", 30, 3)}
	for want, files := range map[string]map[string][]numpy.Source{
		`1 of its 2 videos .* has no file for "b"; --skip-missing`:              {},
		`b.npy ends at 60.0 s, and its video at 30.0 s; --skip-missing`:         {"b.npy": {zeros("", 60, 3)}},
		`b.npy holds vectors of 4 values, and the files before it vectors of 3`: {"b.npy": {zeros("", 30, 4)}},
		`b.npy: its features are \[30 2 3\]`:                                    {"b.npy": {zeros("", 30, 2, 3)}},
		`b.npz: it has the arrays \["x" "y"\]`:                                  {"b.npz": {zeros("x", 30, 3), zeros("y", 30, 3)}},
		`b.npz: it needs a start and an end for each of its 30`:                 {"b.npz": {zeros("features", 30, 3), times("start", 0)}},
		`b.npz: its times are not seconds in order`:                             {"b.npz": {zeros("features", 2, 3), times("start", 9, 0)}},
		`has both x/b.npy and y/b.npy for the video "b"`:                        {"x/b.npy": {zeros("", 1, 3)}, "y/b.npy": {zeros("", 1, 3)}},
	} {
		files["a.npy"], good = good, []numpy.Source{zeros("", 30, 3)}
		_, err := match(t, Library{}, both, 1, folderOf(t, files))
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
	dir, heard := folderOf(t, map[string][]numpy.Source{"a.npy": good}), &listener{}
	s, err := match(t, Library{SkipMissing: true, Observer: heard}, both, 1, dir)
	require.NoError(t, err)
	assert.Len(t, s.Videos, 1)
	assert.Regexp(t, "1 of its 2 videos .* left out", heard.lines[0])
	_, err = match(t, Library{}, "a 0 1##x", 0, dir)
	assert.ErrorIs(t, err, errNoTimes)
}

func TestBadSpansAreCountedAndMended(t *testing.T) {
	dir, heard := folderOf(t, map[string][]numpy.Source{"a.npy": {zeros("", 10, 3)}}), &listener{}
	s, err := match(t, Library{Observer: heard}, "a 1 10##x\na 5 12##x\na 4 3##x\na 3 3##x\na -1 11##x\na 10 14##x\n", 1, dir)
	require.NoError(t, err)
	var spans []moments.Moment
	for _, q := range s.Queries() {
		spans = append(spans, q.Moment)
	}
	assert.Equal(t, []moments.Moment{{Start: 1, End: 10}, {Start: 5, End: 10}, {End: 10}}, spans)
	require.Len(t, heard.lines, 4)
	for i, want := range []string{
		"2 of 6 queries left out, since the span does not end after it starts, as at line 3", "1 of 6 .* outside .* line 6",
		"1 of 6 .* starts before .* line 5", "2 of 6 queries cut, since the span ends after its video, as at line 2",
	} {
		assert.Regexp(t, want, heard.lines[i])
	}
}
