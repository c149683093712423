package train

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"situ/events/relations"
	"situ/features/transformer"
	"situ/internal/train/loop"
)

const checkpointSuffix, plotSuffix = ".checkpoint", "-loss.svg"

func (r Recipe) checkpoint(stage string) string {
	if r.Dir == "" {
		return ""
	}
	return filepath.Join(r.Dir, stage+checkpointSuffix)
}

func (r Recipe) plot(stage string, h loop.History) error {
	if r.Dir == "" {
		return nil
	}
	return renameio.WriteFile(filepath.Join(r.Dir, stage+plotSuffix), h.Plot(), 0o644)
}

// Claim makes Dir, and keeps other runs out of it until release is called. It refuses a folder that holds
// anything but an unfinished run of this kind, so that no work is overwritten.
func (r Recipe) Claim() (release func() error, err error) {
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(r.Dir, flock.SetFlag(os.O_RDONLY))
	if free, err := lock.TryLock(); !free {
		return nil, errors.Join(err, fmt.Errorf("another run is training into %s", r.Dir))
	}
	if err := r.vacant(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

func (r Recipe) vacant() error {
	begun := func(stage string) bool {
		_, err := os.Stat(r.checkpoint(stage))
		return err == nil
	}
	switch {
	case !begun(pretraining) && !begun(training):
	case r.Kind == relations.Head || begun(pretraining) != (len(r.Pretraining) > 0):
		return fmt.Errorf("%s holds an unfinished run with other settings; name a new or empty folder", r.Dir)
	default:
		return nil
	}
	entries, err := os.ReadDir(r.Dir)
	for _, e := range entries {
		// A checkpoint that was being written when its run was killed has a longer name.
		if name := e.Name(); !strings.Contains(name, checkpointSuffix) && !strings.HasSuffix(name, plotSuffix) {
			return fmt.Errorf("%s already holds %s; name a new or empty folder", r.Dir, name)
		}
	}
	return err
}

// Save writes a model into Dir. Its design comes last, so that a folder which has one is whole.
func (r Recipe) Save(t *Trained) error {
	if t.weights != nil {
		if err := transformer.SaveWeights(r.Dir, t.weights); err != nil {
			return err
		}
	}
	if t.encoder != nil {
		if err := t.encoder.SaveSettings(r.Dir, t.settings()); err != nil {
			return err
		}
	}
	design, err := t.Marshal()
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(r.Dir, relations.DesignFile), design, 0o644)
}

// Finish removes the checkpoints of a run that has come to its end.
func (r Recipe) Finish() error {
	for _, stage := range []string{pretraining, training} {
		if err := os.Remove(r.checkpoint(stage)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// settings tells transformers which of its classes loads the model whole.
func (t *Trained) settings() map[string]any {
	class := map[string]string{transformer.BERT: "Bert", transformer.RoBERTa: "Roberta"}[t.encoder.Family]
	switch {
	case t.Kind == relations.Seq2Seq:
		return map[string]any{"architectures": []string{"BartForConditionalGeneration"}}
	case t.Video.Dim > 0:
		return map[string]any{"architectures": []string{class + "Model"}}
	}
	names, ids := map[string]any{}, map[string]any{}
	for i, label := range relations.Labels {
		names[strconv.Itoa(i)], ids[string(label)] = label, i
	}
	return map[string]any{"architectures": []string{class + "ForSequenceClassification"}, "id2label": names, "label2id": ids}
}
