package daemon

import (
	"context"
	"runtime"

	"situ/decode"
)

// placePixels is the largest picture that takes one place. A file of larger ones takes more, since its frames take more memory.
const placePixels = 4_000_000

// fileThreads lets one file fill the cores, since an idle one is little but decoding.
func fileThreads() int { return min(runtime.GOMAXPROCS(0), 8) }

// cameraThreads is few, since a decoder holds a frame back for each.
func cameraThreads() int { return min(max(runtime.GOMAXPROCS(0)/2, 1), 2) }

// places is how many files are read at once. It keeps busy either the cores, or a card's several decoders and its batches.
func (j Job) places() int64 {
	if j.Cards != nil {
		return int64(max(32, runtime.GOMAXPROCS(0)))
	}
	return int64(max(2, runtime.GOMAXPROCS(0)/2))
}

// slots is how many windows the models work on at once.
func (j Job) slots() int {
	if j.Cards != nil {
		return int(j.places()) * decode.CardWindows
	}
	return max(2, runtime.GOMAXPROCS(0))
}

// decoding says how to read an input, with so many threads.
func (j Job) decoding(in input, threads int) decode.Options {
	o := in.options()
	o.Cards, o.Threads = j.Cards, threads
	return j.Extra.Decoding(j.Models.Decoding(o))
}

// turn is the places that one input holds.
type turn struct {
	*running
	held int64
}

func (t *turn) leave() {
	t.files.Release(t.held)
	t.held = 0
}

// open opens an input. What proves to be a file with too few places, as a URL or a large picture may, is closed
// again until it has them.
func (t *turn) open(ctx context.Context, in input) (*decode.Source, error) {
	source, err := decode.Open(ctx, in.URI, t.decoding(in, fileThreads()))
	if err != nil || source.Info().Live || in.URI == "-" {
		return source, err
	}
	need := min(int64(1+source.Pixels()/placePixels), t.places())
	if t.held == need || need == 1 && t.held == 0 && t.files.TryAcquire(1) {
		t.held = need
		return source, nil
	}
	source.Close()
	t.leave()
	if t.files.Acquire(ctx, need) != nil {
		return nil, errNotBegun
	}
	t.held = need
	return decode.Open(ctx, in.URI, t.decoding(in, fileThreads()))
}
