package train

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/google/renameio/v2"

	"situ/events/relations"
	"situ/features/transformer"
	"situ/internal/replace"
	"situ/internal/train/loop"
)

// Claim is loop.Claim, which also refuses an unfinished run that had other stages.
func (r Recipe) Claim() (release func() error, err error) {
	pretrained := loop.Begun(r.Dir, pretraining)
	if (pretrained || loop.Begun(r.Dir, training)) && (r.Kind == relations.Head || pretrained != (len(r.Pretraining) > 0)) {
		return nil, fmt.Errorf("%s holds an unfinished run with other settings; name a new or empty folder", r.Dir)
	}
	return loop.Claim(r.Dir)
}

// Save writes a model into Dir. Its design comes last, so that a folder which has one is whole.
func (r Recipe) Save(t *Trained) error {
	if t.weights != nil {
		if err := replace.File(filepath.Join(r.Dir, transformer.WeightsFile), t.weights.Save); err != nil {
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
func (r Recipe) Finish() error { return loop.Finish(r.Dir, pretraining, training) }

// settings tells transformers which of its classes loads the model whole.
func (t *Trained) settings() map[string]any {
	class := map[string]string{transformer.BERT: "Bert", transformer.RoBERTa: "Roberta"}[t.encoder.Family]
	switch {
	case t.Kind == relations.Seq2Seq:
		return map[string]any{"architectures": []string{"BartForConditionalGeneration"}}
	case t.Video.Dim > 0 || t.Pool == relations.TwoEvents:
		return map[string]any{"architectures": []string{class + "Model"}}
	}
	names, ids := map[string]any{}, map[string]any{}
	for i, label := range relations.Labels {
		names[strconv.Itoa(i)], ids[string(label)] = label, i
	}
	return map[string]any{"architectures": []string{class + "ForSequenceClassification"}, "id2label": names, "label2id": ids}
}
