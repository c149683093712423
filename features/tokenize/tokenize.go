// Package tokenize turns text into the token ids that Hugging Face's fast tokenizers give.
package tokenize

import (
	"iter"
	"strings"
	"unicode"
)

// Tokenizer is what a text encoder's input is put together with.
type Tokenizer interface {
	// Words returns text's ids, and nothing around them. A special token that the text spells out stays text.
	Words(text string) []int32
	// Marks returns the token that starts an input, and the one that ends each of its parts.
	Marks() (start, end int32)
	// Len is one more than the highest id.
	Len() int
}

// frame puts start and end around as many words' tokens as fit in limit. The two are there whatever the limit.
func frame(start, end int32, limit int, words iter.Seq[[]int32]) []int32 {
	room := max(limit-1, 1)
	ids := []int32{start}
	for word := range words {
		if ids = append(ids, word...); len(ids) >= room {
			ids = ids[:room]
			break
		}
	}
	return append(ids, end)
}

func splitLines(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

// lower applies Unicode's full lower-casing to each character alone, as Rust's char does.
func lower(text string) string {
	return strings.Map(unicode.ToLower, strings.ReplaceAll(text, "İ", "i\u0307"))
}
