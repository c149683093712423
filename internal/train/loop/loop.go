// Package loop takes a network through epochs of its examples: with warm-up, early stopping, and checkpoints to resume from.
package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"situ/internal/nn"
)

// Examples is a data set, whose items are made as they are needed.
type Examples interface {
	Len() int
	// Size is the least size of the network that holds an example.
	Size(i int) int
	Item(i, size int) nn.Item
}

// Schedule is all that decides a run, beside its network and examples.
type Schedule struct {
	nn.AdamW
	// Rate is the peak learning rate. It rises evenly through the Warmup share of the steps, and then falls evenly to 0.
	Rate, Warmup  float64
	Epochs, Batch int
	// Patience is how many epochs may pass without a lower held-out loss. With 0, all the epochs are run.
	Patience int
	Seed     uint64
}

// RateAt is the learning rate after some of the steps, as in transformers' linear schedule.
func (s Schedule) RateAt(done, steps int) float64 {
	warm := int(math.Ceil(s.Warmup * float64(steps)))
	if done < warm {
		return s.Rate * float64(done) / float64(warm)
	}
	return s.Rate * float64(steps-done) / float64(steps-warm)
}

// Run is one course of training.
type Run struct {
	Schedule
	Learner    *nn.Learner
	Parameters *nn.Parameters
	// With Held, which may be nil, the run ends with the weights of the epoch that had the lowest loss on it.
	Train, Held Examples
	// Checkpoint, unless it is empty, is a file that is written every few minutes, at the end, and when the run is
	// stopped. A run with the same Key goes on from it, exactly as the first would have.
	Checkpoint, Key string
	// These may be nil. Ended is called after each epoch, and Resumed when a checkpoint has been read.
	Progress       func(done float64)
	Ended, Resumed func(History)

	state
}

// History holds the loss of each step, and the held-out loss after each epoch.
type History struct {
	Losses, Held  []float64
	StepsPerEpoch int
}

// Epochs is how many have ended.
func (h History) Epochs() int { return len(h.Losses) / h.StepsPerEpoch }

// Best is the index of the lowest held-out loss.
func (h History) Best() int { return slices.Index(h.Held, slices.Min(h.Held)) }

type state struct {
	history History
	// best holds the values at history.Best.
	best bytes.Buffer
}

const checkpointEvery = 5 * time.Minute

// Do trains, and leaves the result in Parameters.
func (r *Run) Do(ctx context.Context) (History, error) {
	r.history = History{StepsPerEpoch: (r.Train.Len() + r.Batch - 1) / r.Batch}
	r.Parameters.ForgetMoments()
	if err := r.resume(); err != nil {
		return r.history, err
	}
	var plan []batch
	for saved := time.Now(); !r.finished(); {
		if ctx.Err() != nil {
			return r.history, r.stop(ctx)
		}
		at := len(r.history.Losses) % r.history.StepsPerEpoch
		if plan == nil || at == 0 {
			plan = batches(r.Train, r.Batch, rand.New(rand.NewPCG(r.Seed, uint64(r.history.Epochs()))))
		}
		if len(r.history.Held) < r.history.Epochs() && r.Held != nil {
			if err := r.examine(ctx); ctx.Err() == nil && err != nil {
				return r.history, err
			}
		} else if err := r.step(plan[at]); err != nil {
			return r.history, err
		}
		if time.Since(saved) > checkpointEvery {
			if err := r.save(); err != nil {
				return r.history, err
			}
			saved = time.Now()
		}
	}
	if err := r.save(); err != nil || r.best.Len() == 0 {
		return r.history, err
	}
	return r.history, r.Parameters.ReadValues(&r.best)
}

func (r *Run) finished() bool {
	h := r.history
	if r.Held == nil {
		return h.Epochs() == r.Epochs
	}
	return len(h.Held) == r.Epochs || r.Patience > 0 && len(h.Held) > 0 && len(h.Held)-1-h.Best() >= r.Patience
}

func (r *Run) stop(ctx context.Context) error {
	if err := r.save(); err != nil || r.Checkpoint == "" {
		return errors.Join(err, ctx.Err())
	}
	return fmt.Errorf("stopped after step %d; the same command goes on from there: %w", len(r.history.Losses), ctx.Err())
}

func (r *Run) step(b batch) error {
	done, steps := len(r.history.Losses), r.Epochs*r.history.StepsPerEpoch
	loss, err := r.Learner.Backward(b.size, r.Batch, b.items(r.Train), rand.New(rand.NewPCG(r.Seed, ^uint64(done))))
	if err == nil {
		err = r.Step(r.Parameters, done+1, r.RateAt(done, steps))
	}
	if err != nil {
		return fmt.Errorf("step %d: %w", done+1, err)
	}
	r.history.Losses = append(r.history.Losses, loss)
	if r.Progress != nil {
		r.Progress(float64(done+1) / float64(steps))
	}
	if r.Ended != nil && r.Held == nil && (done+1)%r.history.StepsPerEpoch == 0 {
		r.Ended(r.history)
	}
	return nil
}

func (r *Run) examine(ctx context.Context) error {
	results, err := Outputs(ctx, r.Learner, r.Held, r.Batch)
	if err != nil {
		return err
	}
	var loss float64
	for _, result := range results {
		loss += float64(result[0][0]) / float64(len(results))
	}
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return nn.ErrDiverged
	}
	if r.history.Held = append(r.history.Held, loss); r.history.Best() == len(r.history.Held)-1 {
		r.best.Reset()
		err = r.Parameters.WriteValues(&r.best)
	}
	if r.Ended != nil {
		r.Ended(r.history)
	}
	return err
}

// Outputs runs each example through the network, without dropout.
func Outputs(ctx context.Context, l *nn.Learner, e Examples, full int) ([]nn.Result, error) {
	all := make([]nn.Result, e.Len())
	for _, b := range batches(e, full, rand.New(rand.NewPCG(0, 0))) {
		results, err := l.Forward(b.size, full, b.items(e))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, member := range b.members {
			all[member] = results[i]
		}
	}
	return all, nil
}
