package tokenize

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// CLIPLimit is the most tokens that CLIP's text tower reads.
const CLIPLimit = 77

const clipStart, clipEnd = "<|startoftext|>", "<|endoftext|>"

var clipWord = regexp.MustCompile(`<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|\pL+|\pN|[^\t-\r\x85\pZ\pL\pN]+`)

// CLIP is CLIP's byte-pair tokenizer. It is safe for concurrent use.
//
// Its vocabulary follows from the list of merges: the 256 bytes, the same at the end of a word,
// the result of each merge in order, and the start and end tokens.
type CLIP struct {
	pairs
	start, end int32
}

const wordEnd = 256 // What a byte's id gains at the end of a word.

// LoadCLIP reads merges.txt in dir.
func LoadCLIP(dir string) (*CLIP, error) {
	name := filepath.Join(dir, "merges.txt")
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	c, err := parseMerges(string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

func parseMerges(text string) (*CLIP, error) {
	table, ids, err := numberMerges(text)
	if err != nil {
		return nil, err
	}
	start := slices.Max(slices.Collect(maps.Values(ids))) + 1
	return &CLIP{table, start, start + 1}, nil
}

// pairs is a list of merges, with the tokens numbered as CLIP numbers them.
type pairs struct {
	bytes  [256]int32
	merges merges
}

// numberMerges also returns the number of each token.
func numberMerges(text string) (c pairs, ids map[string]int32, err error) {
	lines := splitLines(text)[1:] // The first gives the version.
	c.merges = make(merges, len(lines))

	// Printable bytes come first and stand for themselves. The others are written from U+0100 on.
	ids = make(map[string]int32, 2*wordEnd+len(lines))
	printable, other := int32(0), int32(0)
	for b := range int32(256) {
		symbol := b
		if b > ' ' && b < 0x7f || b > 0xa0 && b != 0xad {
			c.bytes[b] = printable
			printable++
		} else {
			c.bytes[b], symbol = 188+other, 0x100+other
			other++
		}
		ids[string(symbol)], ids[string(symbol)+"</w>"] = c.bytes[b], c.bytes[b]+wordEnd
	}
	for i, line := range lines {
		a, b, _ := strings.Cut(line, " ")
		left, okLeft := ids[a]
		right, okRight := ids[b]
		if !okLeft || !okRight {
			return c, nil, fmt.Errorf("line %d is not a pair of known tokens", i+2)
		}
		id := int32(2*wordEnd + i)
		ids[a+b], c.merges[[2]int32{left, right}] = id, id
	}
	return c, ids, nil
}

// Encode returns text's ids between the start and end tokens, cut to limit in all, without padding.
func (c *CLIP) Encode(text string, limit int) []int32 {
	return frame(c.start, c.end, min(limit, CLIPLimit), func(yield func([]int32) bool) {
		// The end token counts only as it is spelt, and the start token in any case.
		for i, part := range strings.Split(text, clipEnd) {
			if i > 0 && !yield([]int32{c.end}) {
				return
			}
			for j, piece := range strings.Split(lower(norm.NFC.String(part)), clipStart) {
				if j > 0 && !yield([]int32{c.start}) {
					return
				}
				for _, word := range clipWord.FindAllString(piece, CLIPLimit) {
					if !yield(c.word(word)) {
						return
					}
				}
			}
		}
	})
}

func (c *CLIP) word(word string) []int32 {
	if word == clipEnd {
		return slices.Concat(c.word("<|"), c.word("endoftext"), c.word("|>"))
	}
	ids := c.spell(word)
	ids[len(ids)-1] += wordEnd
	return c.merges.apply(ids)
}

func (p *pairs) spell(word string) []int32 {
	ids := make([]int32, len(word))
	for i := range ids {
		ids[i] = p.bytes[word[i]]
	}
	return ids
}
