package main

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"situ/decode"
	"situ/features"
	"situ/internal/nn"
	"situ/internal/nn/cpu"
)

// trialVariable, in situ-cuda's environment, ends it after its start-up check.
const trialVariable = "SITU_GPU_TRIAL"

// errNoCard is the one reason for using the CPU that deserves no warning.
var errNoCard = errors.New("no NVIDIA card")

// device is where networks run, with the main job's models on it.
type device struct {
	// name tells apart the devices and precisions that give different results.
	name     string
	executor nn.Executor
	models   *features.Models
	// cards is nil where video is decoded in software.
	cards decode.Cards
}

// openDevice chooses the device, says why, and loads the models. On a GPU it is also the start-up check, and
// situ becomes situ-cuda, which starts the command again: so call it before the command does anything else.
func (a *app) openDevice(ctx context.Context) (d device, err error) {
	if a.config.Device != "cpu" {
		say := a.log.Info
		switch d, err = a.openCards(ctx); {
		case err == nil, ctx.Err() != nil:
			return d, err
		case a.config.Device == "cuda":
			return d, fmt.Errorf("--device cuda: %w", err)
		case !errors.Is(err, errNoCard):
			say = a.log.Warn
		}
		say("using the CPU", zap.String("why", err.Error()))
	}
	executor, err := a.openCPU()
	d = device{name: "cpu " + a.config.Precision, executor: executor}
	if err == nil && !a.featuresOnly {
		d.models, err = features.Load(ctx, executor, a.hub(), a.config.Cache)
	}
	return d, err
}

func (a *app) openCPU() (nn.Executor, error) {
	return cpu.New(cpu.Options{Precision: cpu.Precision(a.config.Precision), CacheDir: a.config.Cache, Log: a.log})
}
