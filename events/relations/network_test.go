package relations_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"situ/events"
	"situ/events/relations"
	"situ/features/transformer/transformertest"
	"situ/internal/nn/cpu"
)

func network(t *testing.T, kind relations.Kind) relations.Network {
	family := map[bool]string{false: "roberta", true: "bart"}[kind == relations.Seq2Seq]
	return relations.Network{Design: relations.Design{Kind: kind, Input: relations.BaseArgs}, Encoder: transformertest.Open(t, transformertest.Tiny(t, family))}
}

func tiny(t *testing.T, kind relations.Kind) *relations.Model {
	executor, err := cpu.New(cpu.Options{Precision: cpu.F32})
	require.NoError(t, err)
	n := network(t, kind)
	m, err := n.Bind(n.Encoder.Weights, executor)
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return m
}

func TestInputs(t *testing.T) {
	s := events.SSR{Sense: "talk.01", Roles: []events.Role{
		{Role: "AMnr", Text: "softly"}, {Role: "Arg0", Text: "girl"}, {Role: "Arg2", Text: "boy"}, {Role: "Arg3", Text: "phone"},
	}}
	for input, want := range map[relations.Input]string{
		relations.OnlyVerbs: "talk.01",
		relations.BaseArgs:  "talk.01 <Arg0> girl <Arg2> boy",
		relations.AllArgs:   "talk.01 <Arg0> girl <Arg2> boy <Arg3> phone <AMnr> softly",
		relations.OnlyArgs:  "<Arg0> girl <Arg2> boy <Arg3> phone <AMnr> softly",
	} {
		assert.Equal(t, want, input.Write(s))
	}
}

func TestTokens(t *testing.T) {
	w := &relations.Window{SSRs: [5]events.SSR{{Sense: "a"}, {Sense: "b"}, {Sense: "c"}, {}, {Sense: "e"}}}
	for kind, texts := range map[relations.Kind][]string{
		relations.Pairwise: {"b", "c"},
		relations.Sequence: {"a", "* b", "** c", "", "e"},
		relations.Seq2Seq:  {"a", "b", "c", "", "e"},
	} {
		n := network(t, kind)
		start, end := n.Encoder.Tokenizer.Marks()
		want := []int32{start}
		for _, text := range texts {
			want = append(append(want, n.Encoder.Tokenizer.Words(text)...), end)
		}
		assert.Equal(t, want, n.Tokens(relations.Pair{Window: w, Other: 1}), kind)
	}

	n := network(t, relations.Sequence)
	whole := n.Tokens(relations.Pair{Window: w, Other: 4})
	w.SSRs[0].Sense = strings.Repeat("a </s>", 1000)
	cut := n.Tokens(relations.Pair{Window: w, Other: 4})
	require.Len(t, cut, n.Encoder.Longest())
	assert.Equal(t, whole[2:], cut[slices.Index(cut, whole[2]):], "only the long event is cut, and it holds no separator")
}

func TestPoolsTheTwoEvents(t *testing.T) {
	w := &relations.Window{SSRs: [5]events.SSR{{Sense: "a"}, {Sense: "b b"}, {Sense: "c"}, {}, {Sense: "e e e"}}}
	for kind, texts := range map[relations.Kind][]string{relations.Pairwise: {"c", "e e e"}, relations.Sequence: {"* c", "** e e e"}} {
		n, p := network(t, kind), relations.Pair{Window: w, Other: 4}
		n.Pool = relations.TwoEvents
		tokens := n.Tokens(p)
		_, end := n.Encoder.Tokenizer.Marks()
		for row, text := range texts {
			want, got := append(n.Encoder.Tokenizer.Words(text), end), []int32{}
			for i, weight := range n.Item(p, tokens, 32)[2].([]float32)[32*row:][:32] {
				if weight > 0 {
					assert.InDelta(t, 1, weight*float32(len(want)), 1e-6)
					got = append(got, tokens[i])
				}
			}
			assert.Equal(t, want, got, kind)
		}
	}
}
