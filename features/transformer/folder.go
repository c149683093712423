package transformer

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"situ/features/tokenize"
	"situ/internal/nn"
	"situ/internal/nn/checkpoint"
)

// WeightsFile is where a folder has its weights.
const WeightsFile = "model.safetensors"

const configFile, tokenizerFile = "config.json", "tokenizer_config.json"

// Pretrained is a model in a folder.
type Pretrained struct {
	Config
	Tokenizer tokenize.Tokenizer
	// Weights answers to the names that a model with a head has, whichever way it was saved.
	Weights nn.Checkpoint
	dir     string
}

// Open reads a folder in Hugging Face's layout.
func Open(dir string) (*Pretrained, error) {
	data, err := os.ReadFile(filepath.Join(dir, configFile))
	if err != nil {
		return nil, err
	}
	p := &Pretrained{dir: dir}
	if p.Config, err = parseConfig(data); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, configFile), err)
	}
	if p.Family == BERT {
		p.Tokenizer, err = openWordPiece(dir)
	} else {
		p.Tokenizer, err = tokenize.LoadBytePair(dir)
	}
	if err != nil {
		return nil, err
	}
	if p.Tokenizer.Len() > p.Vocabulary {
		return nil, fmt.Errorf("%s: the tokenizer has %d tokens, and the model only %d", dir, p.Tokenizer.Len(), p.Vocabulary)
	}
	weights, err := OpenWeights(dir)
	p.Weights = renamed{weights, p.prefix() + "."}
	return p, err
}

// OpenWeights opens a folder's model.safetensors, or else its pytorch_model.bin, with its checksum as its ID.
func OpenWeights(dir string) (nn.Checkpoint, error) {
	file, err := os.Open(filepath.Join(dir, WeightsFile))
	if errors.Is(err, fs.ErrNotExist) {
		if older, failure := os.Open(filepath.Join(dir, "pytorch_model.bin")); failure == nil {
			file, err = older, nil
		}
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, err
	}
	return checkpoint.Open(file.Name(), hex.EncodeToString(hash.Sum(nil)))
}

func openWordPiece(dir string) (*tokenize.WordPiece, error) {
	w, err := tokenize.LoadWordPiece(dir)
	if err != nil {
		return nil, err
	}
	settings := struct {
		Lower bool `json:"do_lower_case"`
	}{true}
	if data, err := os.ReadFile(filepath.Join(dir, tokenizerFile)); err == nil {
		if err := json.Unmarshal(data, &settings); err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(dir, tokenizerFile), err)
		}
	}
	w.Cased = !settings.Lower
	return w, nil
}

// prefix is the module that holds the bare model, inside one with a head.
func (c Config) prefix() string {
	if c.Family == BART {
		return "model"
	}
	return c.Family
}

// renamed also finds the tensors of a bare model, and those of layer norms under their old names.
type renamed struct {
	nn.Checkpoint
	prefix string
}

var oldNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta",
	"shared.weight", "decoder.embed_tokens.weight")

func (r renamed) find(name string) string {
	bare := strings.TrimPrefix(name, r.prefix)
	for _, other := range []string{name, bare, oldNames.Replace(name), oldNames.Replace(bare)} {
		if _, ok := r.Checkpoint.Shape(other); ok {
			return other
		}
	}
	return name
}

func (r renamed) Shape(name string) (nn.Shape, bool)  { return r.Checkpoint.Shape(r.find(name)) }
func (r renamed) Read(name string) ([]float32, error) { return r.Checkpoint.Read(r.find(name)) }

// SaveSettings gives another folder the model's tokenizer, and its configuration with some values changed.
func (p *Pretrained) SaveSettings(dir string, changes map[string]any) error {
	for _, name := range []string{configFile, tokenizerFile, "vocab.txt", "vocab.json", "merges.txt"} {
		data, err := os.ReadFile(filepath.Join(p.dir, name))
		if errors.Is(err, fs.ErrNotExist) && name != configFile {
			continue
		}
		if err == nil && name == configFile {
			data, err = changed(data, changes)
		}
		if err != nil {
			return err
		}
		if err := renameio.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func changed(config []byte, changes map[string]any) ([]byte, error) {
	var all map[string]any
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber() // transformers refuses 0 where it wants 0.0.
	if err := decoder.Decode(&all); err != nil {
		return nil, err
	}
	for _, stale := range []string{"_name_or_path", "dtype", "torch_dtype", "id2label", "label2id", "num_labels", "_num_labels"} {
		delete(all, stale)
	}
	maps.Copy(all, changes)
	return json.MarshalIndent(all, "", "  ")
}
