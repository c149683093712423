package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/kljensen/snowball/english"

	"situ/internal/train/clips"
	"situ/internal/train/corrections"
	"situ/sinks/store"
)

// Verb is one of the vocabulary's.
type Verb struct {
	Verb  string `json:"verb"`
	Sense string `json:"sense"`
}

// Verbs are in the order of their names.
type Verbs struct {
	Verbs []Verb `json:"verbs"`
}

func (s *service) listVerbs(context.Context, *struct{}) (*body[Verbs], error) {
	all := []Verb{}
	for _, v := range s.Vocabulary.Verbs {
		all = append(all, Verb{v.Name, v.Sense})
	}
	slices.SortFunc(all, func(a, b Verb) int { return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Sense, b.Sense)) })
	return &body[Verbs]{Verbs{slices.Compact(all)}}, nil
}

// Correction gives an event's true verb.
type Correction struct {
	Verb string `json:"verb" maxLength:"100" doc:"Any name, or none for an event that shows none of the verbs to be taught."`
}

type correction struct {
	Identified
	Body Correction
}

func (s *service) correct(ctx context.Context, in *correction) (*body[Event], error) {
	e, err := s.entry(ctx, in.ID)
	if err == nil {
		err = corrections.Save(ctx, s.Store, e.Record, s.known(in.Body.Verb))
	}
	if errors.Is(err, corrections.ErrRefused) {
		return nil, huma.Error422UnprocessableEntity(err.Error())
	} else if err != nil {
		return nil, err
	}
	return s.getEvent(ctx, &in.Identified)
}

// known takes "falls" and "lying" for the vocabulary's verbs, and not for new ones.
func (s *service) known(verb string) string {
	stems := func(text string) (all []string) {
		for word := range strings.FieldsSeq(clips.Normal(text)) {
			all = append(all, english.Stem(word, true))
		}
		return all
	}
	meant, wanted := verb, stems(verb)
	for _, v := range s.Vocabulary.Verbs {
		if v.Name == clips.Normal(verb) {
			return v.Name
		} else if slices.Equal(stems(v.Name), wanted) {
			meant = v.Name
		}
	}
	return meant
}

func (s *service) uncorrect(ctx context.Context, in *Identified) (*body[Event], error) {
	if err := s.Store.Correct(ctx, store.Correction{ID: in.ID}); err != nil {
		return nil, err
	}
	return s.getEvent(ctx, in)
}
