package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/decode"
	"situ/events"
	"situ/internal/testenv"
	"situ/sinks"
)

// featuresIn returns situ features, to be run in a folder.
func featuresIn(t *testing.T, dir, args string) *exec.Cmd {
	cmd := command(t).Cmd
	cmd.Dir, cmd.Args = dir, append([]string{cmd.Path, "features", "--device", "cpu", "--log-level", "error"}, strings.Fields(args)...)
	return cmd
}

func exports(t *testing.T, dir, args string, status int, said ...string) {
	t.Helper()
	cmd := featuresIn(t, dir, args)
	output, _ := cmd.CombinedOutput()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s", output)
	for _, each := range said {
		assert.Regexp(t, each, string(output))
	}
}

func filesUnder(t *testing.T, dir string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// place moves a file into a folder.
func place(t *testing.T, path, dir, name string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.Rename(path, filepath.Join(dir, name)))
}

func python(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), testenv.Root(t, ".toolchain", "consumer", "bin", "python"), args...)
	cmd.Stderr = t.Output()
	return cmd
}

func TestNumPyReadsEachFormat(t *testing.T) {
	dir := t.TempDir()
	place(t, clip(t, "a.mp4", "-t 3"), dir, "caméra.mp4")
	for _, format := range []string{"npz", "npy", "safetensors"} {
		exports(t, dir, "--model xclip --out . caméra.mp4 --format "+format, 0, "caméra.mp4\tcaméra."+format+"\t2x512\n")
	}
	read := python(t, "-c", `
import json, numpy as np
from safetensors import safe_open
z, s, sidecar = np.load("caméra.npz"), safe_open("caméra.safetensors", "np"), json.load(open("caméra.json"))
meta = json.loads(z["meta"].item())
assert meta == s.metadata() and sidecar == meta | {"start": list(z["start"]), "end": list(z["end"])}
assert all(np.array_equal(z[name], s.get_tensor(name)) for name in ("features", "start", "end"))
assert np.array_equal(z["features"], np.load("caméra.npy", mmap_mode="r"))
print(z["features"].dtype, np.linalg.norm(z["features"], axis=1).round(3), z["start"], z["end"], meta["weights"], meta["video"])`)
	read.Dir = dir
	output, err := read.Output()
	require.NoError(t, err)
	assert.Equal(t, "float32 [1. 1.] [0. 2.] [2. 3.] microsoft/xclip-base-patch32@a2e27a7 "+dir+"/caméra.mp4\n", string(output))
}

func TestNoFeaturesAreLostOrMadeTwice(t *testing.T) {
	dir := t.TempDir()
	short := func(start int) string { return clip(t, "a.mp4", fmt.Sprint("-t 0.2 -ss ", start)) }
	for i, name := range []string{"in/a.mkv", "in/a.mp4", "in/sub/a.mp4", "other/a.mp4"} {
		place(t, short(i), dir, name)
	}
	marked := func(name string) string {
		run, err := decode.RunOf(filepath.Join(dir, name))
		require.NoError(t, err)
		return "a-" + run + ".npz"
	}
	exports(t, dir, "--model xclip --out out in in/a.mkv", 0, "3 done, 1 skipped")
	first := contents(t, filepath.Join(dir, "out/a.npz"))
	exports(t, dir, "--model xclip --out out other in", 0, "1 done, 3 skipped")
	assert.ElementsMatch(t, []string{"a.npz", marked("in/a.mp4"), marked("other/a.mp4"), "sub/a.npz"}, filesUnder(t, filepath.Join(dir, "out")))

	// A video is known by its content wherever it lies, and by its path once it has changed.
	place(t, filepath.Join(dir, "in/a.mp4"), dir, "moved/a.mp4")
	place(t, short(7), dir, "in/sub/a.mp4")
	exports(t, dir, "--model xclip --out out moved in", 0, "in/sub/a.mp4\tout/sub/a.npz", "1 done, 2 skipped")

	place(t, write(t, "b.npz", []byte("the user's own")), dir, "out/b.npz")
	place(t, short(8), dir, "b.mp4")
	exports(t, dir, "--model xclip:layer=frame --out out in/a.mkv b.mp4", failed, "a.npz was made with other weights or settings", "b.npz is there already")
	exports(t, dir, "--model xclip:layer=frame --force --out out other/a.mp4 b.mp4", 0, marked("other/a.mp4")+"\t4x512", "2 done")
	assert.Equal(t, first, contents(t, filepath.Join(dir, "out/a.npz")))
}

func TestProcessesThatShareAFolderOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	var processes []*exec.Cmd
	for i, name := range []string{"one/a.mp4", "two/a.mp4"} {
		place(t, clip(t, "a.mp4", fmt.Sprint("-t 4 -ss ", i)), dir, name)
		processes = append(processes, featuresIn(t, dir, "--model xclip:stride=10 --out out "+name))
	}
	for _, step := range []func(*exec.Cmd) error{(*exec.Cmd).Start, (*exec.Cmd).Wait} {
		for _, p := range processes {
			require.NoError(t, step(p))
		}
	}
	assert.Len(t, filesUnder(t, filepath.Join(dir, "out")), 2)
}

func TestBrokenVideosAndStopsLeaveOnlyWholeFiles(t *testing.T) {
	dir := t.TempDir()
	whole := contents(t, clip(t, "a.mp4", "-t 5 -movflags +faststart"))
	for name, content := range map[string][]byte{"cut.mp4": whole[:len(whole)/2], "empty.mp4": nil, "text.mp4": []byte("hello"), "whole.mp4": whole} {
		place(t, write(t, name, content), dir, "in/"+name)
	}
	exports(t, dir, "--model xclip,xclip:rate=1,name=frames --out out in absent.mp4", failed, "1 done, 0 skipped as finished, 4 failed",
		"in/cut.mp4: is cut off.*out/xclip/cut.npz.partial", "in/empty.mp4: is empty", "in/text.mp4: is not a video", "absent.mp4: no such file")
	assert.Equal(t, []string{"frames/cut.npz.partial", "frames/whole.npz", "xclip/cut.npz.partial", "xclip/whole.npz"}, filesUnder(t, filepath.Join(dir, "out")))

	testenv.FFmpeg(t, "-stream_loop", "200", "-i", testenv.Sample(t), "-c", "copy", filepath.Join(dir, "long.mp4"))
	cmd := featuresIn(t, dir, "--model xclip --out stopped in/whole.mp4 long.mp4")
	listing, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.True(t, bufio.NewScanner(listing).Scan())
	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	_ = cmd.Wait()
	assert.Equal(t, failed, cmd.ProcessState.ExitCode())
	assert.Equal(t, []string{"whole.npz"}, filesUnder(t, filepath.Join(dir, "stopped")))
}

func TestFaultsInAFeaturesCommandAreNamed(t *testing.T) {
	dir := filepath.Dir(write(t, "a.mp4", []byte("hello")))
	for args, want := range map[string]string{
		"--out o a.mp4":                           `"model" not set`,
		"--model vgg --out o a.mp4":               "there is no model",
		"--model vgg16 --out o":                   "name the videos",
		"--model vgg16 --out a.mp4 a.mp4":         "--out: .*not a directory",
		"--model vgg16 --out o --format h5 a.mp4": "--format must be",
	} {
		exports(t, dir, args, badUsage, want)
	}
	exports(t, dir, "--model vgg16 --out o rtsp://me:"+password+"@camera.example/a", failed, "^situ: rtsp://camera.example/a: is not a file")
	exports(t, dir, "--model c3d --models . --out o a.mp4", failed, "c3d_sports1m.*: no such file.*c3d:weights=FILE")
	exports(t, dir, "--model c3d:weights="+testenv.Root(t, "internal/nn/checkpoint/testdata/zip.pth")+" --out o a.mp4", failed,
		"zip.pth@.* does not fit c3d: the checkpoint has no tensor conv1a.conv.weight")
}

func TestChosenModelsVectorsArePublished(t *testing.T) {
	broker, path := testenv.Kafka(t), busy(t, "a.mp4", "-ss 2 -t 4")
	plain := run(t, path).exits(0).records
	p := run(t, "--kafka", broker.Addr, "--config", write(t, "situ.yaml", []byte("features: ['xclip:rate=3,name=thrice', xclip]")), path).exits(0)
	for i, r := range p.records {
		assert.NotEqual(t, plain[i].Rev, r.Rev)
		r.Rev = plain[i].Rev
		assert.Equal(t, plain[i], r, "chosen models change no event")
	}

	counts, published := map[string]int{}, []events.Features{}
	for _, m := range broker.Read(t, sinks.FeaturesTopic) {
		testenv.Validate(t, sinks.FeaturesTopic, m.Value)
		f := parse[events.Features](t, m.Value)
		counts[f.Model+f.Weights], published = counts[f.Model+f.Weights]+len(f.Spans), append(published, f)
	}
	weights := p.records[0].Models["video"]
	assert.Equal(t, map[string]int{weights: 8, "thrice" + weights: 12, "xclip" + weights: 2}, counts)
	for f, err := range p.store().Features(t.Context(), p.records[1].ID) {
		require.NoError(t, err)
		assert.Contains(t, published, f)
		assert.Equal(t, []float64{2, 4}, []float64{f.Spans[0][0], f.Spans[len(f.Spans)-1][1]})
	}
}
