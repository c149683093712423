package relations

import (
	"crypto/sha256"
	_ "embed" // For head.json.
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"situ/features/hub"
	"situ/features/transformer"
	"situ/internal/nn"
)

// builtIn is written by "situ train relations"; docs/relations.md has the command.
//
//go:embed head.json
var builtIn []byte

// scorer is one kind of model.
type scorer interface {
	score(pairs []Pair) ([]Row, error)
	close()
}

// Model scores pairs. It is safe for concurrent use if its Embedder is.
type Model struct {
	Design
	scorer scorer
	id     string
}

// Load returns the built-in head.
func Load(e Embedder) (*Model, error) { return Open("", e, nil) }

// Open returns the model that "situ train relations" left in a folder, or the built-in head if dir is empty.
// A head uses only the embedder, and any other model only the executor.
func Open(dir string, text Embedder, e nn.Executor) (*Model, error) {
	data, err := builtIn, error(nil)
	if dir != "" {
		if data, err = os.ReadFile(filepath.Join(dir, DesignFile)); err != nil {
			return nil, fmt.Errorf("%s is not the folder of a trained relation model: %w", dir, err)
		}
	}
	d, err := ParseDesign(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, DesignFile), err)
	}
	if d.Kind == Head {
		if d.TextModel != hub.MiniLM.String() {
			return nil, fmt.Errorf("%s: the head was trained on the embeddings of %q, and situ has %s", dir, d.TextModel, hub.MiniLM)
		}
		return NewHead(d, NewVerbs(text)), nil
	}
	n, weights := Network{Design: d}, nn.Checkpoint(nil)
	if d.Kind == VideoOnly {
		weights, err = transformer.OpenWeights(dir)
	} else if n.Encoder, err = transformer.Open(dir); err == nil {
		weights = n.Encoder.Weights
	}
	if err != nil {
		return nil, err
	}
	m, err := n.Bind(weights, e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return m, nil
}

// NewHead returns the model of a design that has a head's weights.
func NewHead(d Design, verbs *Verbs) *Model { return newModel(d, head{d.Weights, verbs}, "") }

func newModel(d Design, s scorer, network string) *Model {
	d.Format = Format
	return &Model{d, s, fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, d, network)))}
}

// ID is a hash of the model's design and weights.
func (m *Model) ID() string { return m.id }

// Close frees what the model has compiled.
func (m *Model) Close() { m.scorer.close() }

// Score gives each label's score for each pair.
func (m *Model) Score(pairs ...Pair) ([]Row, error) {
	for _, p := range pairs {
		if earlier, later := p.Ends(); m.Video.Dim > 0 && (len(p.Video[earlier]) != m.Video.Dim || len(p.Video[later]) != m.Video.Dim) {
			return nil, fmt.Errorf("the relation model needs %d video features for each event, not %d", m.Video.Dim, len(p.Video[Centre]))
		}
	}
	rows, err := m.scorer.score(pairs)
	if slices.ContainsFunc(rows, func(r Row) bool { return slices.ContainsFunc(r[:], math.IsNaN) }) {
		return nil, fmt.Errorf("the relation model %s gave scores that are not numbers", m.id)
	}
	return rows, err
}
