package moments

import (
	"context"

	"situ/features"
	"situ/features/hub"
	"situ/features/minilm"
	"situ/internal/nn"
)

// Encoder is a frozen text model. It is safe for concurrent use.
type Encoder interface {
	// Embed returns a vector of length 1 for each sentence.
	Embed(sentences ...string) ([][]float32, error)
	Close()
}

// OpenEncoder fetches the text model that TextFor named.
func OpenEncoder(ctx context.Context, name string, e nn.Executor, models hub.Cache) (Encoder, error) {
	if name == hub.MiniLM.String() {
		model, err := minilm.Load(ctx, e, models)
		return miniLM{model}, err
	}
	phrases, err := features.LoadPhrasebook(ctx, e, models, "")
	return clipText{phrases}, err
}

type clipText struct{ *features.Phrasebook }

func (c clipText) Embed(sentences ...string) ([][]float32, error) {
	return c.Sentences(prompted(sentences)...)
}

type miniLM struct{ *minilm.Model }

func (m miniLM) Embed(sentences ...string) (vectors [][]float32, err error) {
	vectors = make([][]float32, len(sentences))
	for i := 0; i < len(sentences) && err == nil; i++ {
		vectors[i], err = m.Model.Embed(sentences[i])
	}
	return vectors, err
}
