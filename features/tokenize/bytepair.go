package tokenize

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"unicode"
	"unicode/utf8"
)

const space = `\t-\r\x85\pZ`

// gptWord is GPT-2's pattern, less its look-ahead, for which Words stands in.
var gptWord = regexp.MustCompile(`^(?:'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^` + space + `\pL\pN]+|[` + space + `]+)`)

// BytePair is the tokenizer of RoBERTa and BART. It is safe for concurrent use.
type BytePair struct {
	pairs
	// ids gives the vocabulary's id for each token, as the merges number them.
	ids        map[int32]int32
	start, end int32
	size       int
}

// LoadBytePair reads vocab.json and merges.txt in dir.
func LoadBytePair(dir string) (*BytePair, error) {
	vocabulary, err := os.ReadFile(filepath.Join(dir, "vocab.json"))
	if err != nil {
		return nil, err
	}
	merges, err := os.ReadFile(filepath.Join(dir, "merges.txt"))
	if err != nil {
		return nil, err
	}
	b, err := parseBytePair(vocabulary, string(merges))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return b, nil
}

func parseBytePair(vocabulary []byte, merges string) (*BytePair, error) {
	var known map[string]uint32
	if err := json.Unmarshal(vocabulary, &known); err != nil {
		return nil, fmt.Errorf("vocab.json: %w", err)
	}
	table, numbers, err := numberMerges(merges)
	if err != nil {
		return nil, fmt.Errorf("merges.txt: %w", err)
	}
	const start, end = -1, -2
	numbers["<s>"], numbers["</s>"] = start, end
	b := &BytePair{pairs: table, ids: make(map[int32]int32, len(numbers))}
	for token, number := range numbers {
		id, ok := known[token]
		if !ok && number/wordEnd != 1 { // Those are CLIP's alone.
			return nil, fmt.Errorf("vocab.json lacks the token %q", token)
		}
		b.ids[number], b.size = int32(id), max(b.size, int(id)+1)
	}
	b.start, b.end = b.ids[start], b.ids[end]
	return b, nil
}

// Words implements Tokenizer.
func (b *BytePair) Words(text string) (ids []int32) {
	for text != "" {
		word := gptWord.FindString(text)
		// The last of several spaces belongs to the next word.
		if last, size := utf8.DecodeLastRuneInString(word); unicode.IsSpace(last) && size < len(word) && len(word) < len(text) {
			word = word[:len(word)-size]
		}
		for _, number := range b.merges.apply(b.spell(word)) {
			ids = append(ids, b.ids[number])
		}
		text = text[len(word):]
	}
	return ids
}

// Marks implements Tokenizer.
func (b *BytePair) Marks() (start, end int32) { return b.start, b.end }

// Len implements Tokenizer.
func (b *BytePair) Len() int { return b.size }
