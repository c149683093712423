//go:build cuda

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"situ/decode"
	"situ/features"
	"situ/features/picture"
	"situ/internal/nn"
)

const sentence = "a person in a red jacket falls down"

// show takes the clip's third window through the networks for pictures. The window is never released.
func (b *bench) show(ctx context.Context, models *features.Models, cards decode.Cards) error {
	source, err := b.open(ctx, cards)
	if err != nil {
		return err
	}
	defer source.Close()
	var decoded *decode.Window
	for range 3 {
		if decoded, err = source.Next(); err != nil {
			return err
		}
	}
	window, err := models.NewAnalyser().Analyse(decoded)
	if err != nil {
		return err
	}
	bounds := window.Frames[0].Bounds
	_, err = window.Pose(3, picture.Square{Centre: picture.Point{X: 0.45 * bounds.Width(), Y: bounds.Height() / 2}, Side: 0.6 * bounds.Height()})
	return err
}

// sample is one item of a network.
type sample struct {
	Network string
	// Inputs are as software draws them.
	Inputs [][]byte
	Shapes []nn.Shape
	// Outputs has a result for each way that frames were decoded, and CPU the pose model's, which has no PyTorch.
	Outputs []nn.Result
	CPU     nn.Result
}

// outputs runs each network from frames that were decoded in software, and then on the card.
func (b *bench) outputs(ctx context.Context) (any, error) {
	t := &tap{Device: b.device}
	models, err := b.models(ctx, t)
	if err != nil {
		return nil, err
	}
	chosen, err := b.chosen(ctx, t)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var failure error
	samples := map[string]*sample{}
	t.seen = func(c call, results []nn.Result) {
		mu.Lock()
		defer mu.Unlock()
		key := c.graph.Name
		if views, ok := c.items[0][0].(picture.Views); ok {
			key += fmt.Sprint(" at ", views[0].Frame.Time)
		}
		if samples[key] == nil {
			samples[key] = &sample{Network: c.graph.Name}
			failure = errors.Join(failure, b.describe(samples[key], c))
		}
		var kept nn.Result // The caller may change its own.
		for _, output := range results[0] {
			kept = append(kept, slices.Clone(output))
		}
		samples[key].Outputs = append(samples[key].Outputs, kept)
	}
	_, textErr := models.Text.Embed(sentence)
	_, phraseErr := models.Phrases.Embed([]string{fmt.Sprint(sentence, time.Now().Unix())}) // One that is not in the cache.
	err = errors.Join(textErr, phraseErr, b.show(ctx, models, nil), b.show(ctx, models, b.device),
		b.showChosen(ctx, chosen, nil), b.showChosen(ctx, chosen, b.device))
	return samples, errors.Join(err, failure)
}

func (b *bench) describe(s *sample, c call) error {
	for i, in := range c.graph.Inputs {
		bytes := make([]byte, in.Shape.Size()*map[nn.Type]int{nn.Byte: 1, nn.Int: 4, nn.Float: 4}[in.Type])
		if err := nn.Fill(bytes, c.items[0][i]); err != nil {
			return err
		}
		s.Inputs, s.Shapes = append(s.Inputs, bytes), append(s.Shapes, in.Shape)
	}
	if s.Network != "pose" {
		return nil
	}
	program, err := b.reference.Compile(c.graph)
	if err != nil {
		return err
	}
	defer program.Close()
	results, err := program.Run(c.items[0])
	if err == nil {
		s.CPU = results[0]
	}
	return err
}

// networks gives each one's items a second, with as many callers as there are sources. The main job's are drawn from frames on the card.
func (b *bench) networks(ctx context.Context) (any, error) {
	t := &tap{Device: b.device}
	models, err := b.models(ctx, t)
	if err != nil {
		return nil, err
	}
	chosen, err := b.chosen(ctx, t)
	if err != nil {
		return nil, err
	}
	var calls sync.Map
	t.seen = func(c call, _ []nn.Result) { calls.Store(c.graph.Name, c) }
	// The main job's call of X-CLIP comes last, and is the one that is timed.
	if err := errors.Join(b.showChosen(ctx, chosen, b.device), b.show(ctx, models, b.device)); err != nil {
		return nil, err
	}
	rates := map[string]float64{}
	for _, value := range calls.Range {
		c, began := value.(call), time.Now()
		var group errgroup.Group
		var done atomic.Int64
		for range b.sources {
			group.Go(func() (err error) {
				for ; err == nil && time.Since(began) < 3*time.Second; done.Add(1) {
					_, err = c.program.Run(c.items[0])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		rates[c.graph.Name] = float64(done.Load()) / time.Since(began).Seconds()
	}
	return rates, nil
}
