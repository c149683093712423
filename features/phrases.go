package features

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"situ/features/hub"
	"situ/features/tokenize"
	"situ/features/xclip"
	"situ/internal/nn"
)

// Phrasebook embeds text in the space of frames. It is safe for concurrent use.
type Phrasebook struct {
	executor           nn.Executor
	weights            nn.Checkpoint
	modelDir, cacheDir string

	mu sync.Mutex
	// tower is nil until Sentences needs it.
	tower *xclip.Text
}

// LoadPhrasebook fetches the text tower's weights. cacheDir keeps what Embed gives between runs.
func LoadPhrasebook(ctx context.Context, e nn.Executor, models hub.Cache, cacheDir string) (*Phrasebook, error) {
	weights, modelDir, err := models.Open(ctx, hub.XCLIP)
	if err != nil {
		return nil, err
	}
	return &Phrasebook{executor: e, weights: weights, modelDir: modelDir, cacheDir: cacheDir}, nil
}

// Embed returns a vector of length 1 for each phrase of a fixed list. It keeps them on disk, so that most runs never load the tower.
func (p *Phrasebook) Embed(phrases []string) ([][]float32, error) {
	return KeptVectors(p.cacheDir, p.weights.ID(), phrases, xclip.Dim, p.compute)
}

// KeptVectors returns a model's vectors for some phrases from a cache folder, unless that is empty, and first puts them there
// if need be. compute gives them as float16, so that they are the same either way.
func KeptVectors(cacheDir, model string, phrases []string, dim int, compute func([]string) ([]byte, error)) ([][]float32, error) {
	path := filepath.Join(cacheDir, fmt.Sprintf("phrases-%.12x.f16", sha256.Sum256(fmt.Appendf(nil, "%s%q", model, phrases))))
	halves, err := os.ReadFile(path)
	if err != nil || len(halves) != 2*dim*len(phrases) {
		if halves, err = compute(phrases); err != nil {
			return nil, err
		}
		// A cache that cannot be written costs only time, and the executor warns of it.
		if cacheDir != "" && os.MkdirAll(cacheDir, 0o700) == nil {
			_ = renameio.WriteFile(path, halves, 0o600)
		}
	}
	return slices.Collect(slices.Chunk(nn.FromHalves(halves), dim)), nil
}

func (p *Phrasebook) compute(phrases []string) ([]byte, error) {
	tower, err := p.newTower()
	if err != nil {
		return nil, err
	}
	defer tower.Close()
	vectors, err := tower.Embed(phrases...)
	return nn.Halves(slices.Concat(vectors...)), err
}

// Sentences is Embed for text that comes once, such as a query. It writes nothing, and keeps the tower loaded.
func (p *Phrasebook) Sentences(sentences ...string) (vectors [][]float32, err error) {
	p.mu.Lock()
	if p.tower == nil {
		p.tower, err = p.newTower()
	}
	tower := p.tower
	p.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return tower.Embed(sentences...)
}

func (p *Phrasebook) newTower() (*xclip.Text, error) {
	tokenizer, err := tokenize.LoadCLIP(p.modelDir)
	if err != nil {
		return nil, err
	}
	return xclip.NewText(p.executor, p.weights, tokenizer), nil
}

// Close frees the tower.
func (p *Phrasebook) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tower != nil {
		p.tower.Close()
	}
}
