package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/relations"
	"situ/features/transformer/transformertest"
	"situ/features/xclip"
	"situ/internal/nn"
	"situ/internal/numpy"
	"situ/internal/testenv"
	"situ/sinks"
)

// toyClips writes annotations in which all of a clip's relations have one label. Its verbs, its actors and its
// video features each tell that label. Shift moves the verbs and the actors on by some labels.
func toyClips(t *testing.T, count, shift int) (annotations, features string) {
	features = t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	var clips []map[string]any
	for i := range count {
		id, clip, told := fmt.Sprint("clip", i), map[string]any{}, (i+shift)%4
		for j := range 5 {
			clip[fmt.Sprint("Ev", j+1)] = map[string]any{
				"vid_seg_int": id, "EvRel": relations.Labels[i%4], "VerbID": []string{"walk.01", "fall.01", "push.01", "open.01"}[told],
				"Args": map[string]string{"Arg0": []string{"man", "woman", "boy", "dog"}[told], "ArgM (manner)": []string{"red", "blue"}[random.IntN(2)]},
			}
		}
		values := nn.Normal(1, id, 10*2*xclip.Dim, 0.02)
		for region := range slices.Chunk(values, xclip.Dim) {
			region[i%4] = 1
		}
		testenv.SaveArrays(t, filepath.Join(features, id+".npy"), numpy.Floats("", values, 10, 2, xclip.Dim))
		clips = append(clips, clip)
	}
	data, err := json.Marshal(clips)
	require.NoError(t, err)
	return write(t, "clips.json", data), features
}

// relationsJob is situ with some arguments, and a cache of its own for the tiny models.
func relationsJob(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	settings := write(t, "situ.yaml", []byte("cache: "+t.TempDir()))
	cmd := exec.CommandContext(t.Context(), self, append(args, "--config", settings, "--precision", "f32", "--log-level", "error")...)
	cmd.Env, cmd.Dir = append(os.Environ(), programVariable+"=1"), t.TempDir()
	return cmd
}

func relationsOutput(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, complaints strings.Builder
	cmd := relationsJob(t, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaints
	_ = cmd.Run()
	require.Equal(t, status, cmd.ProcessState.ExitCode(), complaints.String())
	return out.String(), complaints.String()
}

func macroOf(t *testing.T, report, view string) float64 {
	match := regexp.MustCompile(`(?m)^` + view + ` +\d+ +([\d.]+)`).FindStringSubmatch(report)
	require.NotNil(t, match, report)
	macro, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return macro
}

func related(t *testing.T, args ...string) (records []events.Record) {
	out, _ := relationsOutput(t, 0, append([]string{"relate"}, args...)...)
	for line := range bytes.Lines([]byte(out)) {
		testenv.Validate(t, sinks.EventsTopic, line)
		records = append(records, parse[events.Record](t, line))
	}
	return records
}

const toyKnowledge = `{"event": "1 opens the door", "before": ["walk to the door", "push 2"], "intent": ["go"], "after": ["fall", "walk"]}`

func TestEachRelationModelLearns(t *testing.T) {
	clips, features := toyClips(t, 24, 0)
	knowledge := write(t, "comet.json", []byte(strings.Repeat(toyKnowledge, 4)))
	graphs := write(t, "comet.amr", []byte("# ::snt go\n(g / go-02)"))
	for name, flags := range map[string]string{
		"pair":            "--encoder roberta --model pair --balance none",
		"sequence":        "--encoder bert --model sequence --input all --plain --balance undersample",
		"verbs":           "--encoder bert --model sequence --input verbs",
		"arguments":       "--encoder roberta --model sequence --input args",
		"pretrained":      "--encoder bert --model sequence --pretrain " + knowledge + " --amr " + graphs,
		"pair, video":     "--encoder bert --model pair --features " + features,
		"sequence, video": "--encoder roberta --model sequence --features " + features,
		"video only":      "--model video --features " + features,
		"seq2seq":         "--encoder bart --model seq2seq --epochs 40",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, args := filepath.Join(t.TempDir(), "model"), strings.Fields(flags)
			if args[0] == "--encoder" {
				args[1] = transformertest.Tiny(t, args[1])
			}
			report, _ := relationsOutput(t, 0, append([]string{"train", "relations", clips, "--valid", clips, "--out", out, "--rate", "0.01", "--epochs", "15", "--batch", "8", "--patience", "0"}, args...)...)
			assert.Greater(t, macroOf(t, report, "annotated"), 90.0)
			assert.FileExists(t, filepath.Join(out, "training-loss.svg"))
			assert.NoFileExists(t, filepath.Join(out, "training.checkpoint"))

			args = []string{clips, "--relations", out}
			if strings.Contains(flags, "--features") {
				args = append(args, "--features", features)
			}
			records, right := related(t, args...), 0.0
			require.Len(t, records, 24*5)
			for i := range 24 {
				for _, link := range records[5*i+relations.Centre].Relations {
					if link.Label == relations.Labels[i%4] {
						right += 100.0 / 24 / 4
					}
				}
			}
			assert.InDelta(t, macroOf(t, report, "annotated"), right, 0.06, "the saved model is the one that was scored")
		})
	}
}

func TestRelationsFromChosenFrames(t *testing.T) {
	clips, features := toyClips(t, 4, 0)
	out := t.TempDir()
	report, _ := relationsOutput(t, 0, "train", "relations", clips, "--out", out, "--model", "video", "--features", features, "--frames", "1", "--regions", "1", "--rate", "0.01")
	assert.Greater(t, macroOf(t, report, "annotated"), 90.0)
	assert.Contains(t, string(contents(t, filepath.Join(out, relations.DesignFile))), `{"dim":512,"frames":1,"regions":1}`)
	_, complaints := relationsOutput(t, badUsage, "relate", write(t, "hall.jsonl", []byte(`{"ssrs": []}`)), "--relations", out)
	assert.Contains(t, complaints, "reads video features, so it can relate only VidSitu's clips")
}

func TestEvalRelationsOnPredictedSSRs(t *testing.T) {
	clips, _ := toyClips(t, 24, 0)
	wrong, _ := toyClips(t, 24, 1)
	model := filepath.Join(t.TempDir(), "head")
	relationsOutput(t, 0, "train", "relations", clips, "--out", model)
	report, _ := relationsOutput(t, 0, "eval", "relations", clips, "--relations", model, "--predicted", wrong)
	assert.Equal(t, []float64{100, 0}, []float64{macroOf(t, report, "annotated"), macroOf(t, report, "predicted")})
	assert.Regexp(t, `\nCauses +0 +24 +0 +0 +0 `, report)

	report, _ = relationsOutput(t, 0, "eval", "relations", clips, "--predicted", wrong, "--folds", "6", "--fold", "1,2", "--seeds", "2", "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "0.01", "--batch", "8", "--patience", "0")
	assert.Greater(t, macroOf(t, report, "predicted"), 90.0, "it is trained on them")
	assert.Contains(t, report, "(sd ")

	many, _ := toyClips(t, 80, 0)
	wrong, _ = toyClips(t, 80, 1)
	report, _ = relationsOutput(t, 0, "train", "relations", many, "--predicted", wrong, "--out", filepath.Join(t.TempDir(), "pair"), "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "0.01", "--batch", "8", "--epochs", "4")
	assert.Greater(t, macroOf(t, report, "predicted"), macroOf(t, report, "annotated")+25, "held-out clips keep their annotations")
}

func TestCollapseIsAFailure(t *testing.T) {
	clips, _ := toyClips(t, 24, 0)
	out := filepath.Join(t.TempDir(), "model")
	report, complaints := relationsOutput(t, failed, "train", "relations", clips, "--out", out, "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "5", "--epochs", "2", "--patience", "0")
	assert.InDelta(t, 25, macroOf(t, report, "annotated"), 0)
	assert.Contains(t, complaints, "situ: the run failed: its model collapsed to one class")
	assert.NoFileExists(t, filepath.Join(out, relations.DesignFile))
}

func TestTrainingGoesOnAfterAnInterrupt(t *testing.T) {
	clips, _ := toyClips(t, 24, 0)
	args := func(out string) []string {
		return []string{"train", "relations", clips, "--model", "pair", "--encoder", transformertest.Tiny(t, "bert"), "--rate", "0.01", "--epochs", "40", "--patience", "40", "--out", out}
	}
	whole, broken := t.TempDir(), t.TempDir()
	relationsOutput(t, 0, args(whole)...)

	cmd := relationsJob(t, args(broken)...)
	pipe, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = pipe.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
	_, err = io.Copy(io.Discard, pipe)
	require.NoError(t, err)
	if cmd.Wait() != nil { // On a busy machine it may have ended first.
		_, complaints := relationsOutput(t, 0, args(broken)...)
		assert.Contains(t, complaints, "training goes on after step")
		assert.NotContains(t, complaints, "epoch 1 of")
	}
	assert.Equal(t, contents(t, filepath.Join(whole, "model.safetensors")), contents(t, filepath.Join(broken, "model.safetensors")))

	_, complaints := relationsOutput(t, badUsage, args(whole)...)
	assert.Contains(t, complaints, "already holds")
}

func TestRelateRecords(t *testing.T) {
	record := func(index int, sense, role string) string {
		return fmt.Sprintf(`{"index": %d, "ssrs": [{"sense": %q, "roles": [{"role": %q, "text": "a courier"}]}]}`+"\r\n", index, sense, role)
	}
	records := related(t, write(t, "hall.jsonl", []byte("\ufeff"+record(0, "walk.01", "Arg0")+record(1, "fall.01", "Arg1")+record(3, "lie.03", "Arg1"))))
	require.Len(t, records, 3)
	assert.Equal(t, records[0].Relations, records[1].Relations)
	require.Len(t, records[0].Relations, 1)
	assert.Contains(t, []events.Label{events.Causes, events.Enables}, records[0].Relations[0].Label)
	assert.Empty(t, records[2].Relations, "nothing is linked across a missing record")
}

func TestBadUsageOfRelations(t *testing.T) {
	clips, features := toyClips(t, 8, 0)
	for args, want := range map[string]string{
		"train relations CLIPS --model tree":                                              `the model is "tree"`,
		"train relations CLIPS --encoder roberta":                                         "--model head has no use for --encoder",
		"train relations CLIPS --model video":                                             "need --features",
		"train relations CLIPS --model video --features " + t.TempDir():                   "has no features for the clip",
		"train relations CLIPS --model pair --encoder gpt2":                               "is not roberta, bert, minilm, bart or a folder",
		"train relations CLIPS --model pair --encoder " + transformertest.Tiny(t, "bart"): "needs BERT or RoBERTa",
		"train relations CLIPS --rate NaN":                                                "--rate must be above 0",
		"eval relations CLIPS --model pair":                                               "--model is for training, so it needs --folds",
		"eval relations CLIPS --folds 5 --fold 6":                                         "--fold must be from 1 to 5",
		"relate CLIPS --relations " + features:                                            "is not the folder of a trained relation model",
		"relate CLIPS --features " + features:                                             "reads no video",
	} {
		_, complaints := relationsOutput(t, badUsage, strings.Fields(strings.Replace(args, "CLIPS", clips, 1))...)
		assert.Contains(t, complaints, want)
	}
}
