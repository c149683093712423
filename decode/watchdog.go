package decode

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/asticode/go-astiav"
)

// The first picture may wait for a key frame. After it, a camera is given up soon enough to report its gap within 10 s.
const defaultTimeout, defaultStall = 20 * time.Second, 8 * time.Second

// watchdog interrupts FFmpeg when the caller cancels, or when a deadline passes with no progress.
type watchdog struct {
	parent      context.Context
	ctx         context.Context // Ends with parent, or at the deadline.
	cancel      context.CancelCauseFunc
	interrupter *astiav.IOInterrupter
	timeout     atomic.Int64
	timer       *time.Timer // Nil for inputs with no deadline.
}

func newWatchdog(parent context.Context) *watchdog {
	w := &watchdog{parent: parent, interrupter: astiav.NewIOInterrupter()}
	w.ctx, w.cancel = context.WithCancelCause(parent)
	context.AfterFunc(w.ctx, w.interrupter.Interrupt)
	return w
}

// arm gives the input a deadline, and starts it.
func (w *watchdog) arm(timeout time.Duration) {
	w.timeout.Store(int64(timeout))
	w.timer = time.AfterFunc(timeout, func() {
		w.cancel(fmt.Errorf("%w for %v", ErrSilent, time.Duration(w.timeout.Load())))
	})
}

func (w *watchdog) restart() {
	if w.timer != nil {
		w.timer.Reset(time.Duration(w.timeout.Load()))
	}
}

// rest stops the deadline, while the time is the caller's.
func (w *watchdog) rest() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// cause returns why the input was interrupted, or nil.
func (w *watchdog) cause() error {
	if err := w.parent.Err(); err != nil {
		return err
	}
	return context.Cause(w.ctx)
}

func (w *watchdog) close() {
	w.rest()
	w.cancel(errClosed)
	w.interrupter.Free()
}
