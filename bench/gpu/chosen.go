//go:build cuda

package main

import (
	"context"
	"path/filepath"

	"situ/decode"
	"situ/features"
	"situ/features/extract"
	"situ/features/hub"
	"situ/internal/nn"
)

// chosen loads the models of situ features, with seeded weights.
func (b *bench) chosen(ctx context.Context, e nn.Executor) (extract.Set, error) {
	specs, err := extract.Parse("vgg16", "c3d", "slowfast", "xclip")
	if err != nil {
		return nil, err
	}
	for i, s := range specs {
		if specs[i].Weights = filepath.Join(b.work, "models", s.Name+".pth"); s.Hub == &hub.XCLIP {
			specs[i].Weights = filepath.Join(b.work, "models", s.Hub.Repo, "model.safetensors")
		}
	}
	return extract.Load(ctx, specs, extract.Options{Executor: e, Arithmetic: "cuda", CacheDir: filepath.Join(b.work, "cache"), Log: b.log})
}

// showChosen takes the clip's first window through them.
func (b *bench) showChosen(ctx context.Context, set extract.Set, cards decode.Cards) error {
	source, err := decode.Open(ctx, b.clip, set.Decoding(decode.Options{Step: features.Step, Threads: 1, Cards: cards}))
	if err != nil {
		return err
	}
	defer source.Close()
	window, err := source.Next()
	if err != nil {
		return err
	}
	defer window.Release()
	_, err = set.Events(window)
	return err
}
