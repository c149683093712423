package relations

import (
	"slices"
	"strings"

	"situ/events"
)

// Write gives an SSR as VidSitu's models read it: "talk.01 <Arg0> girl <Arg2> boy". Modifiers follow the numbered roles.
func (in Input) Write(s events.SSR) string {
	var words []string
	if in != OnlyArgs && s.Sense != "" {
		words = append(words, s.Sense)
	}
	for _, numbered := range []bool{true, false} {
		for _, r := range s.Roles {
			base := r.Role == "Arg0" || r.Role == "Arg1" || r.Role == "Arg2"
			if strings.HasPrefix(r.Role, "Arg") == numbered && in != OnlyVerbs && (base || in != BaseArgs) {
				words = append(words, "<"+r.Role+">", r.Text)
			}
		}
	}
	return strings.Join(words, " ")
}

// The most tokens that each kind reads. The first is VidSitu's limit.
const pairTokens, sequenceTokens = 120, 512

// Tokens is what the encoder reads for a pair, with a separator after each event. If that is too much, the longest events are cut.
func (n Network) Tokens(p Pair) []int32 {
	if n.Encoder == nil {
		return nil
	}
	earlier, later := p.Ends()
	var parts [][]int32
	for i, s := range p.SSRs {
		switch text := n.Input.Write(s); {
		case n.Kind == Sequence && i == earlier:
			parts = append(parts, n.Encoder.Tokenizer.Words("* "+text))
		case n.Kind == Sequence && i == later:
			parts = append(parts, n.Encoder.Tokenizer.Words("** "+text))
		case n.Kind != Pairwise || i == earlier || i == later:
			parts = append(parts, n.Encoder.Tokenizer.Words(text))
		}
	}
	limit := sequenceTokens
	if n.Kind == Pairwise {
		limit = pairTokens
	}
	room := min(limit, n.Encoder.Longest()) - 1 - len(parts)
	most := share(parts, room)
	start, end := n.Encoder.Tokenizer.Marks()
	tokens := []int32{start}
	for _, part := range parts {
		tokens = append(append(tokens, part[:min(len(part), most)]...), end)
	}
	return tokens
}

// spans gives each token's weight in the mean of the earlier event, and then in that of the later. An event includes its separator.
func (n Network) spans(p Pair, tokens []int32, length int) []float32 {
	earlier, later := p.Ends()
	if n.Kind == Pairwise {
		earlier, later = 0, 1
	}
	_, end := n.Encoder.Tokenizer.Marks()
	weights := make([]float32, 2*length)
	for event, from := 0, 1; event <= later; event++ {
		count := slices.Index(tokens[from:], end) + 1
		if row := slices.Index([]int{earlier, later}, event); row >= 0 {
			copy(weights[row*length+from:], slices.Repeat([]float32{1 / float32(count)}, count))
		}
		from += count
	}
	return weights
}

// share is the most tokens that a part may keep, for all of them to fit the room.
func share(parts [][]int32, room int) int {
	for i, part := range slices.SortedFunc(slices.Values(parts), func(a, b []int32) int { return len(a) - len(b) }) {
		if each := room / (len(parts) - i); len(part) > each {
			return each
		}
		room -= len(part)
	}
	return sequenceTokens
}
