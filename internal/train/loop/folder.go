package loop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"gonum.org/v1/gonum/stat"

	"situ/internal/nn"
	"situ/internal/replace"
)

// A stage's files are named for it, with these.
const checkpointSuffix, plotSuffix = ".checkpoint", "-loss.svg"

// Observer follows training.
type Observer interface {
	// Begin returns a function that is told the share that is done, until that is 1.
	Begin(stage string) func(done float64)
	Say(format string, args ...any)
}

// Claim makes a run's folder, and keeps other runs out of it until release is called. It refuses a folder that holds
// anything but an unfinished run, so that no work is overwritten.
func Claim(dir string) (release func() error, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if free, err := lock.TryLock(); !free {
		return nil, errors.Join(err, fmt.Errorf("another run is training into %s", dir))
	}
	if err := vacant(dir); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

func vacant(dir string) error {
	entries, err := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), checkpointSuffix) }) {
		return nil
	}
	for _, e := range entries {
		// A run that was killed while it wrote its first checkpoint leaves a longer name.
		if name := e.Name(); !strings.Contains(name, checkpointSuffix) && !strings.HasSuffix(name, plotSuffix) {
			return fmt.Errorf("%s already holds %s; name a new or empty folder", dir, name)
		}
	}
	return err
}

// Begun reports whether a folder has a stage's checkpoint.
func Begun(dir, stage string) bool {
	_, err := os.Stat(filepath.Join(dir, stage+checkpointSuffix))
	return err == nil
}

// Finish removes the checkpoints of a run that has come to its end.
func Finish(dir string, stages ...string) error {
	for _, stage := range stages {
		path := filepath.Join(dir, stage+checkpointSuffix)
		replace.Sweep(path)
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// SavePlot draws a stage's losses in a folder, unless dir is empty.
func (h History) SavePlot(dir, stage string) error {
	if dir == "" {
		return nil
	}
	return renameio.WriteFile(filepath.Join(dir, stage+plotSuffix), h.Plot(), 0o644)
}

// Follow is Do, with a report of each epoch. Unless dir is empty, it keeps the stage's checkpoint and plot there.
func (r *Run) Follow(ctx context.Context, dir, stage string, o Observer) error {
	if dir != "" {
		r.Checkpoint = filepath.Join(dir, stage+checkpointSuffix)
	}
	r.Progress = o.Begin(stage)
	defer r.Progress(1)
	var plotted error
	r.Resumed = with(r.Resumed, func(h History) { o.Say("%s goes on after step %d", stage, len(h.Losses)) })
	r.Ended = with(r.Ended, func(h History) {
		held := ""
		if len(h.Held) > 0 {
			held = fmt.Sprintf(", held out %.3f", h.Held[len(h.Held)-1])
		}
		o.Say("%s, epoch %d of %d: loss %.3f%s", stage, h.Epochs(), r.Epochs, stat.Mean(h.Losses[len(h.Losses)-h.StepsPerEpoch:], nil), held)
		plotted = h.SavePlot(dir, stage)
	})
	h, err := r.Do(ctx)
	switch {
	case errors.Is(err, nn.ErrDiverged):
		return fmt.Errorf("%w; try a lower --rate", err)
	case err == nil && len(h.Held) > 0:
		o.Say("keeping epoch %d, which has the lowest held-out loss", h.Best()+1)
	}
	return errors.Join(err, plotted)
}

// with calls report, and then the caller's own function if there is one.
func with(own, report func(History)) func(History) {
	return func(h History) {
		if report(h); own != nil {
			own(h)
		}
	}
}
