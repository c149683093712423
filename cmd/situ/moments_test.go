package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events/moments"
	"situ/internal/nn"
	"situ/internal/numpy"
	"situ/internal/testenv"
	"situ/internal/train/grounding"
)

// toyMoments adds to a folder videos of 24 s, at two vectors a second, in which three actions come in any order.
func toyMoments(t *testing.T, dir, name string, videos int, sentences ...string) (annotations string) {
	const rows, dim = 48, 4
	random, lines := rand.New(rand.NewPCG(1, uint64(videos))), new(strings.Builder)
	for v := range videos {
		id := fmt.Sprint(name, v)
		values := nn.Normal(1, id, rows*dim, 0.1)
		for slot, action := range random.Perm(len(sentences)) {
			start := 8*slot + random.IntN(4)
			fmt.Fprintf(lines, "%s %d %d##%s\n", id, start, start+5, sentences[action])
			for row := 2 * start; row < 2*(start+5); row++ {
				values[row*dim+action]++
			}
		}
		testenv.SaveArrays(t, filepath.Join(dir, id+".npy"), numpy.Floats("", values, rows, dim))
	}
	return write(t, name+".txt", []byte(lines.String()))
}

func momentScores(t *testing.T, args ...string) (method, baseline grounding.Scores) {
	out, _ := relationsOutput(t, 0, append([]string{"eval", "moments", "--device", "cpu", "--json"}, args...)...)
	rows := slices.Collect(bytes.Lines([]byte(out)))
	require.Len(t, rows, 2)
	return parse[grounding.Scores](t, rows[0]), parse[grounding.Scores](t, rows[1])
}

func TestAMomentModelFindsWhatOtherWordsDescribe(t *testing.T) {
	dir, model := t.TempDir(), filepath.Join(t.TempDir(), "model")
	train := toyMoments(t, dir, "train", 60, "a person opens the door", "someone drinks from a cup", "the dog runs")
	test := toyMoments(t, dir, "test", 20, "a man is opening a doorway", "she sips her tea", "a puppy sprints")
	data := []string{"--features", dir, "--feature-rate", "2"}
	out, said := relationsOutput(t, 0, append([]string{"train", "moments", train, "--out", model, "--clips", "12", "--kernel", "3", "--batch", "16", "--rate", "0.01"}, data...)...)
	assert.Contains(t, said, "162 queries of 54 videos to train on, and 18 of 6 held out; windows of 24 s")
	assert.Regexp(t, `(?m)^2d-tan +18 .*\nbaseline +18 `, out)
	saved, err := filepath.Glob(filepath.Join(model, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(model, "model.safetensors"), filepath.Join(model, moments.DesignFile), filepath.Join(model, "training-loss.svg")}, saved)

	method, baseline := momentScores(t, append([]string{test, "--model", model, "--train", train}, data...)...)
	assert.Greater(t, method.Rank1["0.5"], 75.0)
	assert.Less(t, baseline.Rank1["0.5"], 45.0)

	_, said = relationsOutput(t, 0, append([]string{"eval", "moments", train, "--model", model, "--device", "cpu"}, data...)...)
	assert.Contains(t, said, "54 of the videos that are scored are also among those of training")

	other := t.TempDir()
	testenv.SaveArrays(t, filepath.Join(other, "wide.npy"), numpy.Floats("", make([]float32, 50), 10, 5))
	wide := write(t, "wide.txt", []byte("wide 1 2##x"))
	for complaint, args := range map[string][]string{
		"already holds":                        {"train", train, "--features", dir, "--out", model},
		"no use for --hidden":                  {"train", train, "--features", dir, "--init", model, "--hidden", "9"},
		"no use for --map":                     {"train", train, "--features", dir, "--model", "mcn", "--map", "conv"},
		"the clips must be":                    {"train", train, "--features", dir, "--clips", "0"},
		"--clip-space: .* vectors of 4 values": {"train", train, "--features", dir, "--clip-space"},
		"--init: .*of 4 values.*of 5 values":   {"train", wide, "--features", other, "--init", model},
		"--features: .*of 4 .*of 5 values":     {"eval", wide, "--features", other, "--model", model},
		"the untrained method reads":           {"eval", wide, "--features", other},
		`has no file for "wide"`:               {"eval", wide, "--features", dir, "--model", model},
		"not the folder of a trained":          {"eval", test, "--features", dir, "--model", dir},
		"give --features":                      {"eval", test},
	} {
		_, said := relationsOutput(t, badUsage, slices.Concat([]string{args[0], "moments", "--feature-rate", "2", "--device", "cpu"}, args[1:])...)
		assert.Regexp(t, "situ: .*"+complaint, said)
	}
}

func TestMomentsAreTrainedAndFoundOnSitusOwnFeatures(t *testing.T) {
	dir, model := t.TempDir(), filepath.Join(t.TempDir(), "model")
	situ := func(args ...string) string {
		cmd := command(t)
		cmd.Args = slices.Concat(cmd.Args[:1], args, cmd.Args[2:])
		cmd.Stderr = t.Output()
		out, err := cmd.Output()
		require.NoError(t, err)
		return string(out)
	}
	situ("features", "--model", "xclip:layer=frame", "--out", dir, testenv.Sample(t))
	annotations := write(t, "street.txt", []byte("bikes.mp4 1.2 3##a man in a suit\nbikes.mp4 5.5 7.5##a bicycle by a railing\n"))
	out := situ("train", "moments", annotations, "--features", dir, "--out", model, "--epochs", "60", "--kernel", "3", "--rate", "0.01")
	assert.Regexp(t, `(?m)^2d-tan +2 +100.0 +100.0 +100.0 `, out)
	design, _, err := moments.ReadFolder(model)
	require.NoError(t, err)
	assert.Equal(t, []moments.Source{moments.CLIP}, design.Sources())
	assert.Regexp(t, `(?m)^untrained +2 .*\nbaseline +2 `, situ("eval", "moments", annotations, "--features", dir))
	require.NoError(t, os.Truncate(filepath.Join(model, "model.safetensors"), 1000))
	_, said := relationsOutput(t, badUsage, "eval", "moments", annotations, "--features", dir, "--model", model)
	assert.Contains(t, said, "not a whole safetensors file")
}
