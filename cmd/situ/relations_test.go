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

// toy describes annotations in which a clip has each label once, so that no model can pass by telling clips apart.
// Only the event that has a label tells it.
type toy struct {
	clips int
	// seed names the clips, and draws what does not matter.
	seed uint64
	// shift moves what the text tells on by some labels.
	shift int
	// With video, the features tell the labels, in any order, and the text tells nothing. Else the verb and the actor do.
	video bool
}

// labels indexes relations.Labels for each of a clip's events. The centre has 4.
func (y toy) labels(clip int) []int {
	order := []int{clip % 4, (clip + 1) % 4, (clip + 2) % 4, (clip + 3) % 4}
	if y.video {
		order = rand.New(rand.NewPCG(y.seed, uint64(clip))).Perm(4)
	}
	return slices.Insert(order, relations.Centre, 4)
}

// write returns the annotations, and adds any features to a folder.
func (y toy) write(t *testing.T, features string) string {
	random := rand.New(rand.NewPCG(y.seed, 2))
	var clips []map[string]any
	for i := range y.clips {
		id, clip := fmt.Sprint("clip", y.seed, "-", i), map[string]any{}
		values := nn.Normal(1, id, 10*2*xclip.Dim, 0.02)
		for j, label := range y.labels(i) {
			event, told := map[string]any{"vid_seg_int": id}, 4
			if j != relations.Centre {
				if event["EvRel"] = relations.Labels[label]; !y.video {
					told = (label + y.shift) % 4
				}
			}
			event["VerbID"] = []string{"walk.01", "fall.01", "push.01", "open.01", "look.01"}[told]
			event["Args"] = map[string]string{"Arg0": []string{"man", "woman", "boy", "dog", "girl"}[told], "ArgM (manner)": []string{"red", "blue"}[random.IntN(2)]}
			clip[fmt.Sprint("Ev", j+1)] = event
			for region := range 4 {
				values[(4*j+region)*xclip.Dim+label] = 1
			}
		}
		if clips = append(clips, clip); y.video {
			testenv.SaveArrays(t, filepath.Join(features, id+".npy"), numpy.Floats("", values, 10, 2, xclip.Dim))
		}
	}
	data, err := json.Marshal(clips)
	require.NoError(t, err)
	return write(t, "clips.json", data)
}

// relationsJob is situ with some arguments, and the scratch cache.
func relationsJob(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	settings := write(t, "situ.yaml", []byte("cache: "+scratchCache))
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
	knowledge := write(t, "comet.json", []byte(strings.Repeat(toyKnowledge, 4)))
	graphs := write(t, "comet.amr", []byte("# ::snt go\n(g / go-02)"))
	for name, flags := range map[string]string{
		"pair":            "--encoder roberta --model pair --balance none",
		"sequence":        "--encoder bert --model sequence --input all --plain --balance undersample",
		"verbs":           "--encoder bert --model sequence --input verbs",
		"arguments":       "--encoder bert --model sequence --input args --pool events",
		"pretrained":      "--encoder bert --model sequence --pretrain " + knowledge + " --amr " + graphs,
		"pair, video":     "--encoder bert --model pair --pool events --features",
		"sequence, video": "--encoder roberta --model sequence --features",
		"video only":      "--model video --features",
		"seq2seq":         "--encoder bart --model seq2seq --epochs 40",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			features, out, args := t.TempDir(), filepath.Join(t.TempDir(), "model"), strings.Fields(flags)
			if args[0] == "--encoder" {
				args[1] = transformertest.Tiny(t, args[1])
			}
			video := strings.HasSuffix(flags, "--features")
			if video {
				args = append(args, features)
			}
			others := toy{clips: 24, seed: 2, video: video}
			clips, valid := toy{clips: 24, seed: 1, video: video}.write(t, features), others.write(t, features)
			report, complaints := relationsOutput(t, 0, append([]string{"train", "relations", clips, "--valid", valid, "--out", out, "--rate", "0.005", "--epochs", "20", "--batch", "8", "--patience", "0"}, args...)...)
			assert.Equal(t, name == "pretrained", strings.Contains(complaints, "has graphs for 1 of its 6 sentences"), complaints)
			// A clip's four inputs differ only in their marks, so without those it scores exactly 25. A tiny model learns them slowly.
			least := 90.0
			if strings.Contains(flags, "sequence") && !strings.Contains(flags, "--pool") && !video {
				least = 40
			}
			assert.Greater(t, macroOf(t, report, "annotated"), least)
			assert.FileExists(t, filepath.Join(out, "training-loss.svg"))
			assert.NoFileExists(t, filepath.Join(out, "training.checkpoint"))

			args = []string{valid, "--relations", out}
			if video {
				args = append(args, "--features", features)
			}
			records, right := related(t, args...), 0.0
			require.Len(t, records, 24*5)
			for i := range 24 {
				for j, link := range records[5*i+relations.Centre].Relations {
					if link.Label == relations.Labels[others.labels(i)[relations.Others[j]]] {
						right += 100.0 / 24 / 4
					}
				}
			}
			assert.InDelta(t, macroOf(t, report, "annotated"), right, 0.06, "the saved model is the one that was scored")
		})
	}
}

func TestRelationsFromChosenFrames(t *testing.T) {
	features, out := t.TempDir(), t.TempDir()
	clips := toy{clips: 4, video: true}.write(t, features)
	report, _ := relationsOutput(t, 0, "train", "relations", clips, "--out", out, "--model", "video", "--features", features, "--frames", "1", "--regions", "1", "--rate", "0.01")
	assert.Greater(t, macroOf(t, report, "annotated"), 90.0)
	assert.Contains(t, string(contents(t, filepath.Join(out, relations.DesignFile))), `{"dim":512,"frames":1,"regions":1}`)
	_, complaints := relationsOutput(t, badUsage, "relate", write(t, "hall.jsonl", []byte(`{"ssrs": []}`)), "--relations", out)
	assert.Contains(t, complaints, "reads video features, so it can relate only VidSitu's clips")
}

func TestEvalRelationsOnPredictedSSRs(t *testing.T) {
	clips := toy{clips: 24}.write(t, "")
	wrong := toy{clips: 24, shift: 1}.write(t, "")
	model := filepath.Join(t.TempDir(), "head")
	relationsOutput(t, 0, "train", "relations", clips, "--out", model)
	report, _ := relationsOutput(t, 0, "eval", "relations", clips, "--relations", model, "--predicted", wrong)
	assert.Equal(t, []float64{100, 0}, []float64{macroOf(t, report, "annotated"), macroOf(t, report, "predicted")})
	assert.Regexp(t, `\nCauses +0 +24 +0 +0 +0 `, report)

	report, _ = relationsOutput(t, 0, "eval", "relations", clips, "--predicted", wrong, "--folds", "6", "--fold", "1,2", "--seeds", "2", "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "0.01", "--batch", "8", "--patience", "0")
	assert.Greater(t, macroOf(t, report, "predicted"), 90.0, "it is trained on them")
	assert.Contains(t, report, "(sd ")

	many := toy{clips: 80}.write(t, "")
	wrong = toy{clips: 80, shift: 1}.write(t, "")
	report, _ = relationsOutput(t, 0, "train", "relations", many, "--predicted", wrong, "--out", filepath.Join(t.TempDir(), "pair"), "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "0.01", "--batch", "8", "--epochs", "4")
	assert.Greater(t, macroOf(t, report, "predicted"), macroOf(t, report, "annotated")+25, "held-out clips keep their annotations")
}

func TestAFolderComesBeforeTheHub(t *testing.T) {
	cmd := relationsJob(t, "train", "relations", toy{clips: 4}.write(t, ""), "--model", "pair", "--encoder", "roberta", "--epochs", "1")
	require.NoError(t, os.CopyFS(filepath.Join(cmd.Dir, "roberta"), os.DirFS(transformertest.Tiny(t, "bart"))))
	complaints, _ := cmd.CombinedOutput()
	assert.Contains(t, string(complaints), "needs BERT or RoBERTa, not BART")
}

func TestCollapseIsAFailure(t *testing.T) {
	clips := toy{clips: 24}.write(t, "")
	out := filepath.Join(t.TempDir(), "model")
	report, complaints := relationsOutput(t, failed, "train", "relations", clips, "--out", out, "--model", "pair",
		"--encoder", transformertest.Tiny(t, "bert"), "--rate", "5", "--epochs", "2", "--patience", "0")
	assert.InDelta(t, 25, macroOf(t, report, "annotated"), 0)
	assert.Contains(t, complaints, "situ: the run failed: its model collapsed to one class")
	assert.NoFileExists(t, filepath.Join(out, relations.DesignFile))
}

func TestTrainingGoesOnAfterAnInterrupt(t *testing.T) {
	clips := toy{clips: 24}.write(t, "")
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
	features := t.TempDir()
	clips, pair := toy{clips: 8, video: true}.write(t, features), "train relations CLIPS --model pair "
	unmatched := "--pretrain " + write(t, "comet.json", []byte(strings.NewReplacer("walk", "look", "open", "look").Replace(toyKnowledge))) + " --amr " + write(t, "other.amr", []byte("# ::snt sing\n(s / sing-01)"))
	for args, want := range map[string]string{
		"train relations CLIPS --model tree":                                              `the model is "tree"`,
		"train relations CLIPS --encoder roberta":                                         "--model head has no use for --encoder",
		"train relations CLIPS --model video":                                             "need --features",
		"train relations CLIPS --model video --features " + t.TempDir():                   "has no features for the clip",
		"train relations CLIPS --model pair --encoder gpt2":                               "is not roberta, bert, minilm, bart or a folder",
		"train relations CLIPS --model pair --encoder " + transformertest.Tiny(t, "bart"): "needs BERT or RoBERTa",
		"train relations CLIPS --valid " + toy{clips: 3}.write(t, ""):                     "--valid: 3 of the clips",
		pair + unmatched:                          "none of its graphs is of a sentence in --pretrain",
		"train relations CLIPS --rate NaN":        "--rate must be above 0",
		"eval relations CLIPS --model pair":       "--model is for training, so it needs --folds",
		"eval relations CLIPS --folds 5 --fold 6": "--fold must be from 1 to 5",
		"relate CLIPS --relations " + features:    "is not the folder of a trained relation model",
		"relate CLIPS --features " + features:     "reads no video",
	} {
		_, complaints := relationsOutput(t, badUsage, strings.Fields(strings.Replace(args, "CLIPS", clips, 1))...)
		assert.Contains(t, complaints, want)
	}
}
