//go:build !cuda

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/ebitengine/purego"

	"situ/features/hub"
)

const (
	oldestDriver = 12000
	trialTimeout = 10 * time.Minute
)

// openCards replaces this process by situ-cuda, or returns why it cannot.
func (a *app) openCards(ctx context.Context) (device, error) {
	driver, err := probeDriver()
	if err != nil {
		return device{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return device{}, err
	}
	program := filepath.Join(filepath.Dir(self), "situ-cuda")
	info, err := os.Stat(program)
	if err != nil {
		return device{}, fmt.Errorf("there is a card, but no %s: install the package situ-cuda, or make build CUDA=1", program)
	}
	if a.config.Device == "auto" {
		if err := a.try(ctx, program, fmt.Sprint(program, info.Size(), info.ModTime().UnixNano(), driver, a.featuresOnly)); err != nil {
			return device{}, err
		}
	}
	return device{}, fmt.Errorf("starting %s: %w", program, syscall.Exec(program, os.Args, os.Environ()))
}

// probeDriver describes the driver and its cards, since situ-cuda would end without a reason where there is none.
func probeDriver() (string, error) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	if err != nil {
		return "", fmt.Errorf("%w, or no driver for it", errNoCard)
	}
	var start func(flags uint32) int32
	var getVersion, getCount func(*int32) int32
	var getName func(name *byte, size, card int32) int32
	for name, function := range map[string]any{
		"cuInit": &start, "cuDriverGetVersion": &getVersion, "cuDeviceGetCount": &getCount, "cuDeviceGetName": &getName,
	} {
		purego.RegisterLibFunc(function, library, name)
	}
	const stubLibrary, noDevice = 34, 100
	var version, count int32
	switch code := start(0); {
	case code == noDevice, code == stubLibrary:
		return "", fmt.Errorf("%w is visible", errNoCard)
	case code != 0:
		return "", fmt.Errorf("NVIDIA's driver does not start (CUDA error %d): see what nvidia-smi says", code)
	case getVersion(&version) != 0 || version < oldestDriver:
		return "", errors.New("NVIDIA's driver is older than CUDA 12")
	}
	getCount(&count)
	names := make([][64]byte, count)
	for card := range count {
		getName(&names[card][0], int32(len(names[card])), card)
	}
	return fmt.Sprint(version, names), nil
}

// try runs the start-up check in a child, where a crash or a hang still leaves the CPU. One pass is enough for each setup.
func (a *app) try(ctx context.Context, program, setup string) error {
	passed := filepath.Join(a.config.Cache, fmt.Sprintf("cuda-%.12x.passed", sha256.Sum256([]byte(setup))))
	if _, err := os.Stat(passed); err == nil {
		return nil
	}
	for _, model := range hub.All { // Downloads take a time of their own.
		if a.featuresOnly {
			break
		}
		if _, err := a.hub().Fetch(ctx, model); err != nil {
			return err
		}
	}
	a.log.Info("trying the GPU for the first time, which compiles and checks the networks")
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	trial := exec.CommandContext(ctx, program, os.Args[1:]...)
	trial.Env = append(os.Environ(), trialVariable+"=1")
	output, err := trial.CombinedOutput()
	a.log.Debug("situ-cuda said:\n" + string(output))
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return fmt.Errorf("the GPU failed its trial (%w): %s; --device cuda shows more", err, first)
	}
	if os.MkdirAll(a.config.Cache, 0o700) == nil {
		_ = os.WriteFile(passed, nil, 0o600) // Without it, the next start has a trial too.
	}
	return nil
}
