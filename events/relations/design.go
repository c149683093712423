package relations

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	// Format names the version of a Design's file. It changes with the meaning of anything that a model reads.
	Format = "situ.relations/3"
	// DesignFile is that file's name in a model's folder.
	DesignFile = "relations.json"
)

// Kind is a family of models.
type Kind string

// The kinds of model.
const (
	// Head is a logistic regression over cues and frozen embeddings.
	Head Kind = "head"
	// Pairwise is the paper's baseline: an encoder reads the two events.
	Pairwise Kind = "pair"
	// Sequence is the Event-Sequence model: an encoder reads all five, with the two marked.
	Sequence Kind = "sequence"
	// Seq2Seq has BART read the five events and write their four relations.
	Seq2Seq Kind = "seq2seq"
	// VideoOnly reads no text.
	VideoOnly Kind = "video"
)

// Input says which parts of an SSR an encoder reads.
type Input string

// The inputs.
const (
	OnlyVerbs Input = "verbs"
	OnlyArgs  Input = "args"
	// BaseArgs is the verb with Arg0, Arg1 and Arg2.
	BaseArgs Input = "base"
	AllArgs  Input = "all"
)

// Pool says which of an encoder's states a classifier reads.
type Pool string

// The choices. A kind with no such classifier has neither.
const (
	// FirstToken is what transformers' classifiers read.
	FirstToken Pool = "first"
	// TwoEvents is the mean state of each of the two events. It needs far fewer examples.
	TwoEvents Pool = "events"
)

// Video describes the features that a model reads.
type Video struct {
	// Dim is 0 for a model that reads none.
	Dim int `json:"dim"`
	// Frames and Regions, unless they are 0, are how many of those that best match the SSR are pooled.
	Frames  int `json:"frames,omitempty"`
	Regions int `json:"regions,omitempty"`
}

// Design is what situ must know of a model, beside an encoder's own files.
type Design struct {
	Format string `json:"format"`
	Kind   Kind   `json:"model"`
	Input  Input  `json:"input,omitempty"`
	Pool   Pool   `json:"pool,omitempty"`
	Video  Video  `json:"video,omitzero"`
	// TextModel and Weights are a head's. The first names the model whose embeddings it was trained on.
	TextModel string `json:"text_model,omitempty"`
	Weights   []Row  `json:"weights,omitempty"`
}

// Encodes reports whether the kind has an encoder.
func (k Kind) Encodes() bool { return k == Pairwise || k == Sequence || k == Seq2Seq }

// Pools reports whether the kind classifies an encoder's states.
func (k Kind) Pools() bool { return k == Pairwise || k == Sequence }

// Check says what is wrong with a choice of kind and input.
func (d Design) Check() error {
	switch {
	case !d.Kind.Encodes() && d.Kind != Head && d.Kind != VideoOnly:
		return fmt.Errorf("the model is %q, not head, pair, sequence, seq2seq or video", d.Kind)
	case d.Kind.Encodes() && !slices.Contains([]Input{OnlyVerbs, OnlyArgs, BaseArgs, AllArgs}, d.Input):
		return fmt.Errorf("the input is %q, not verbs, args, base or all", d.Input)
	case !slices.Contains([]Pool{"", FirstToken, TwoEvents}, d.Pool) || d.Pool != "" && !d.Kind.Pools():
		return fmt.Errorf("the pool is %q, not first or events of a pair or sequence model", d.Pool)
	case min(d.Video.Dim, d.Video.Frames, d.Video.Regions) < 0:
		return errors.New("a number of frames, regions or features is below 0")
	}
	return nil
}

// ParseDesign reads what Marshal wrote.
func ParseDesign(data []byte) (d Design, err error) {
	switch err := json.Unmarshal(data, &d); {
	case d.Format != Format:
		return d, fmt.Errorf("not a relation model in the format %s", Format)
	case err != nil:
		return d, err
	case d.Kind == Head && len(d.Weights) != HeadInputs:
		return d, errors.New("the relation head has the wrong number of weights")
	case d.Kind == VideoOnly && d.Video.Dim == 0:
		return d, errors.New("the model reads neither text nor video")
	}
	return d, d.Check()
}

// Marshal returns the design as JSON, with one row of weights a line.
func (d Design) Marshal() ([]byte, error) {
	d.Format = Format
	data, err := json.Marshal(d)
	return append(bytes.ReplaceAll(data, []byte("],"), []byte("],\n")), '\n'), err
}
