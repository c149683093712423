package tokenize

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

const longestWord = 100 // In characters. A longer word is unknown.

var (
	bertSpecial = regexp.MustCompile(`\[(?:PAD|UNK|CLS|SEP|MASK)\]`)

	// The reference knows the categories of Unicode 8, and takes any later character as a letter.
	// Six rare signs have changed category since, and differ: U+166D, 1734, 1885, 1886, A9BD and 111C9.
	unicode8 = rangetable.Assigned("8.0.0")

	// ideographs are the blocks in which BERT takes each character as a word.
	ideographs = &unicode.RangeTable{
		R16: []unicode.Range16{
			{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1},
		},
		R32: []unicode.Range32{
			{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
			{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
		},
	}
)

// WordPiece is BERT's tokenizer. It is safe for concurrent use.
type WordPiece struct {
	// Cased keeps capitals and accents.
	Cased bool
	ids   map[string]int32
}

// LoadWordPiece reads vocab.txt in dir.
func LoadWordPiece(dir string) (*WordPiece, error) {
	name := filepath.Join(dir, "vocab.txt")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	tokens := splitLines(string(data))
	w := &WordPiece{ids: make(map[string]int32, len(tokens))}
	for id, token := range tokens {
		w.ids[token] = int32(id)
	}
	for _, token := range []string{"[UNK]", "[CLS]", "[SEP]"} {
		if _, ok := w.ids[token]; !ok {
			return nil, fmt.Errorf("%s: not a BERT vocabulary: it has no %s", name, token)
		}
	}
	return w, nil
}

// Encode returns text's ids between [CLS] and [SEP], cut to limit in all, without padding.
func (w *WordPiece) Encode(text string, limit int) []int32 {
	return frame(w.ids["[CLS]"], w.ids["[SEP]"], limit, func(yield func([]int32) bool) {
		specials := bertSpecial.FindAllString(text, -1)
		for i, piece := range bertSpecial.Split(text, -1) {
			if i > 0 && !yield(w.word(specials[i-1])) {
				return
			}
			for word := range strings.FieldsSeq(spaceOut(piece, w.Cased)) {
				if !yield(w.word(word)) {
					return
				}
			}
		}
	})
}

// Words implements Tokenizer.
func (w *WordPiece) Words(text string) (ids []int32) {
	for word := range strings.FieldsSeq(spaceOut(text, w.Cased)) {
		ids = append(ids, w.word(word)...)
	}
	return ids
}

// Marks implements Tokenizer.
func (w *WordPiece) Marks() (start, end int32) { return w.ids["[CLS]"], w.ids["[SEP]"] }

// Len implements Tokenizer.
func (w *WordPiece) Len() int { return int(slices.Max(slices.Collect(maps.Values(w.ids)))) + 1 }

// spaceOut drops control characters, and accents and capitals unless it is cased, and puts spaces around punctuation and ideographs.
func spaceOut(text string, cased bool) string {
	text = strings.Map(func(r rune) rune {
		if r == utf8.RuneError || is(r, unicode.Cc, unicode.Cf, unicode.Co) && !strings.ContainsRune("\t\n\r", r) {
			return -1
		}
		return r
	}, text)
	if !cased {
		text = lower(norm.NFD.String(text))
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !cased && is(r, unicode.Mn):
		case is(r, unicode.P), unicode.Is(ideographs, r), r < utf8.RuneSelf && unicode.IsSymbol(r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func is(r rune, categories ...*unicode.RangeTable) bool {
	return unicode.In(r, categories...) && unicode.Is(unicode8, r)
}

// word takes the longest known piece each time. A word with an unknown part is unknown as a whole.
func (w *WordPiece) word(word string) (ids []int32) {
	unknown := []int32{w.ids["[UNK]"]}
	if utf8.RuneCountInString(word) > longestWord {
		return unknown
	}
	for prefix := ""; word != ""; prefix = "##" {
		for end := len(word); ; end-- {
			if end == 0 {
				return unknown
			}
			if id, ok := w.ids[prefix+word[:end]]; ok {
				ids, word = append(ids, id), word[end:]
				break
			}
		}
	}
	return ids
}
