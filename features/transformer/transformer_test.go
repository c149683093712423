package transformer_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/features/transformer"
	"situ/features/transformer/transformertest"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

func exact(t *testing.T) nn.Executor {
	e, err := cpu.New(cpu.Options{Precision: cpu.F32})
	require.NoError(t, err)
	return e
}

func TestRoBERTaMatchesTransformers(t *testing.T) {
	roberta, want := transformertest.Real(t, "roberta"), transformertest.Reference(t)
	require.NotEmpty(t, want.Words)
	for text, ids := range want.Words {
		assert.Equal(t, ids, append([]int32{}, roberta.Tokenizer.Words(text)...), "%q", text)
	}

	const length = 128
	g, err := nn.Build("roberta", func(g *nn.Graph) []*nn.Node {
		ids, mask := transformer.Tokens(g, length)
		return []*nn.Node{roberta.States(g.Bind(roberta.Weights).At("roberta"), ids, mask, length)}
	})
	require.NoError(t, err)
	program, err := exact(t).Compile(g)
	require.NoError(t, err)
	defer program.Close()
	require.NotEmpty(t, want.States)
	for _, c := range want.States {
		results, err := program.Run(transformer.Pad(c.Source, length))
		require.NoError(t, err)
		for i, v := range c.Every97 {
			require.InDelta(t, v, results[0][0][97*i], 1e-4, "token %d", 97*i/roberta.Width)
		}
	}
}

func TestBeamSearchMatchesTransformers(t *testing.T) {
	bart, want := transformertest.Real(t, "bart"), transformertest.Reference(t).Searches
	generator := transformer.NewGenerator(exact(t), bart, bart.Weights, 16)
	defer generator.Close()
	require.NotEmpty(t, want)
	for _, c := range want {
		found, err := generator.Search(c.Source, len(c.Beams), nil)
		require.NoError(t, err)
		var got [][]int32
		for _, h := range found {
			got = append(got, h.Tokens)
		}
		assert.Equal(t, c.Beams, got)
	}
}

func altered(t *testing.T, family, name string, change func([]byte) []byte) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(transformertest.Tiny(t, family))))
	data, _ := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), change(data), 0o600))
	return dir
}

func replace(from, to string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.Replace(data, []byte(from), []byte(to), 1) }
}

func TestBadFolders(t *testing.T) {
	for want, dir := range map[string]string{
		`model_type is "gpt2"`:          altered(t, "bert", "config.json", replace(`"bert"`, `"gpt2"`)),
		"situ has only GELU":            altered(t, "bart", "config.json", replace(`"gelu"`, `"relu"`)),
		"sizes is missing":              altered(t, "bert", "config.json", replace(`"num_attention_heads"`, `"heads"`)),
		"and the model only":            altered(t, "bert", "vocab.txt", replace("[UNK]", "[UNK]\nmore")),
		`lacks the token "<s>"`:         altered(t, "roberta", "vocab.json", replace(`"<s>"`, `"<start>"`)),
		"not a whole safetensors file":  altered(t, "roberta", "model.safetensors", func(data []byte) []byte { return data[:len(data)-9] }),
		"config.json: no such file or ": t.TempDir(),
	} {
		_, err := transformer.Open(dir)
		assert.ErrorContains(t, err, want)
	}
}

func TestBERTKeepsCaseOnlyIfItIsCased(t *testing.T) {
	uncased := transformertest.Open(t, transformertest.Tiny(t, "bert")).Tokenizer
	cased := transformertest.Open(t, altered(t, "bert", "tokenizer_config.json", replace("", `{"do_lower_case": false}`))).Tokenizer
	assert.Equal(t, uncased.Words("door"), uncased.Words("Döor"))
	assert.Equal(t, uncased.Words("door"), cased.Words("door"))
	assert.NotEqual(t, cased.Words("door"), cased.Words("Door"))
	_, separator := uncased.Marks()
	assert.NotContains(t, uncased.Words("a [SEP] b"), separator)
}

func TestSavedSettingsKeepTheirTypes(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, transformertest.Open(t, transformertest.Tiny(t, "bart")).SaveSettings(dir, map[string]any{"architectures": []string{"Other"}}))
	config, err := os.ReadFile(filepath.Join(dir, "config.json"))
	require.NoError(t, err)
	assert.Contains(t, string(config), `"encoder_layerdrop": 0.0,`)
	assert.Contains(t, string(config), `"Other"`)
	assert.FileExists(t, filepath.Join(dir, "merges.txt"))
}

func TestVocabulariesSavedOnWindows(t *testing.T) {
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	for family, file := range map[string]string{"bert": "vocab.txt", "roberta": "merges.txt"} {
		want := transformertest.Open(t, transformertest.Tiny(t, family)).Tokenizer.Words("the red door")
		assert.Equal(t, want, transformertest.Open(t, altered(t, family, file, crlf)).Tokenizer.Words("the red door"))
	}
}

func FuzzBytePair(f *testing.F) {
	tokenizer := transformertest.Open(f, transformertest.Tiny(f, "roberta")).Tokenizer
	f.Add("the  door's \xff\u00a0 \n")
	f.Fuzz(func(t *testing.T, text string) {
		ids := tokenizer.Words(text)
		require.Equal(t, text == "", len(ids) == 0)
		for _, id := range ids {
			require.Less(t, int(id), tokenizer.Len())
		}
	})
}
