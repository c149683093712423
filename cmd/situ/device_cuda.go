//go:build cuda

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"go.uber.org/zap"

	"situ/decode"
	"situ/features"
	"situ/features/gpu"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
	"situ/internal/nn/cuda"
)

// openCards opens the cards, and checks their decoders and the networks on them.
func (a *app) openCards(ctx context.Context) (device, error) {
	if os.Getenv(trialVariable) == "" {
		return a.checkCards(ctx)
	}
	a.log = zap.NewNop() // The first line must be the cause.
	decode.SetLogger(a.log)
	if _, err := a.checkCards(ctx); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(failed)
	}
	os.Exit(0)
	return device{}, nil
}

func (a *app) checkCards(ctx context.Context) (d device, err error) {
	reference, err := cpu.New(cpu.Options{Precision: cpu.F32, Log: a.log})
	if err != nil {
		return d, err
	}
	c := &checked{app: a, reference: reference}
	if c.Device, err = gpu.Open(cuda.Options{Reference: reference, CacheDir: a.config.Cache, Lost: c.lost, Log: a.log}); err != nil {
		return d, err
	}
	d = device{name: "cuda", executor: c, cards: c.Device}
	if err := c.CheckPixels(ctx); errors.Is(err, gpu.ErrNoDecoder) {
		a.log.Warn("decoding in software", zap.String("why", err.Error()))
		d.cards = nil
	} else if err != nil {
		return d, err
	}
	if !a.featuresOnly {
		if d.models, err = features.Load(ctx, c, a.hub(), a.config.Cache); err != nil {
			return d, err
		}
		if err := d.models.Prepare(); err != nil {
			d.models.Close()
			return d, err
		}
	}
	c.passed.Store(true)
	a.log.Info("using the GPU", zap.String("why", "it passed its checks against the CPU"), zap.Stringer("cards", c.Device))
	return d, nil
}

// checked decides what a card's failure means once the start-up check has passed. Before that, it is only an error.
type checked struct {
	gpu.Device
	app       *app
	reference nn.Executor
	passed    atomic.Bool
}

// Compile serves the networks that are first needed later, such as the detector for another shape of picture.
func (c *checked) Compile(g *nn.Graph) (nn.Program, error) {
	program, err := c.Device.Compile(g)
	switch {
	case err == nil, !c.passed.Load():
	case c.app.config.Device == "auto":
		c.app.log.Warn("using the CPU for one network", zap.String("why", err.Error()))
		return c.reference.Compile(g)
	default:
		c.lost(err)
	}
	return program, err
}

// lost ends the process, since a context does not recover. Each event has been stored whole, or not at all.
func (c *checked) lost(err error) {
	if c.passed.Load() {
		c.app.terminal.Failed(err)
		c.app.terminal.close()
		os.Exit(failed)
	}
}
