package features

import (
	"context"
	"errors"
	"io"
	"iter"
	"runtime"

	"golang.org/x/sync/semaphore"

	"situ/decode"
)

// aheadBytes bounds the decoded frames that all sources together have under analysis in host memory.
var aheadBytes = int64(max(2, runtime.GOMAXPROCS(0))) * 48 << 20

// Windows is a source of decoded windows, such as a *decode.Source.
type Windows interface {
	// Next returns io.EOF after the last.
	Next() (*decode.Window, error)
}

// Decoding completes the options of a source whose windows are to be analysed.
func (m *Models) Decoding(o decode.Options) decode.Options {
	if o.Step = Step; m.Shortcuts {
		o.Alike = alike
	}
	return o
}

// pending is a window that is being analysed.
type pending[T any] struct {
	decoded *decode.Window
	result  T
	err     error
	ready   chan struct{}
	// vacate gives back the window's room.
	vacate func()
}

// Stream yields a source's windows in order, and analyses the next few meanwhile. Each is valid for
// one turn of the loop. An error comes last. A loop that is left early waits for the source's
// current Next, so cancel the source first.
func (m *Models) Stream(source Windows) iter.Seq2[*Window, error] {
	return StreamBy(m, source, m.NewAnalyser().Analyse)
}

// StreamBy is Stream with an analysis of the caller's own, which gets each window in turn.
func StreamBy[T any](m *Models, source Windows, analyse func(*decode.Window) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, stop := context.WithCancel(context.Background())
		queue := make(chan *pending[T], max(2, runtime.GOMAXPROCS(0)/2))
		var failure error
		go func() {
			defer close(queue)
			failure = readAhead(ctx, m, source, analyse, queue)
		}()
		defer stop()
		for p := range queue {
			<-p.ready
			if ctx.Err() == nil && (!yield(p.result, p.err) || p.err != nil) {
				stop()
			}
			p.decoded.Release()
			p.vacate()
		}
		if ctx.Err() == nil && !errors.Is(failure, io.EOF) {
			var none T
			yield(none, failure)
		}
	}
}

func readAhead[T any](ctx context.Context, m *Models, source Windows, analyse func(*decode.Window) (T, error), queue chan<- *pending[T]) error {
	leased := semaphore.NewWeighted(decode.CardWindows)
	last := make(chan struct{})
	close(last)
	for {
		decoded, err := source.Next()
		if err != nil {
			return err
		}
		whole := decoded.Thin(Step)                           // Any frames between these have been sketched, and have no pictures left.
		room, cost := m.ahead, min(whole.Bytes(), aheadBytes) // A window that is larger than the budget goes alone.
		if whole.OnCard() {
			room, cost = leased, 1
		}
		if err := room.Acquire(ctx, cost); err != nil {
			decoded.Release()
			return err
		}
		p := &pending[T]{decoded: decoded, ready: make(chan struct{}), vacate: func() { room.Release(cost) }}
		go func(before <-chan struct{}) {
			defer close(p.ready)
			<-before
			p.result, p.err = analyse(decoded)
		}(last)
		last = p.ready
		queue <- p
	}
}
