package daemon

import (
	"sync"
	"time"

	"situ/decode"
	"situ/events"
)

const (
	// A window that has waited for reduceAfter gets less work, and one that has waited for shedAfter gets none.
	reduceAfter, shedAfter = time.Second, 3 * time.Second
	// backlogBytes bounds one camera's waiting frames. Its newest window may be larger.
	backlogBytes = 128 << 20
)

// piece is a stretch of a camera's time: a window, or else the reason that there is none.
type piece struct {
	// to is zero where the end is not known.
	from, to time.Time
	reason   events.Reason

	window *decode.Window
	run    string
	dated  events.TimeSource
	// ended is when the window's end was due, and queued when it began to wait.
	ended, queued time.Time
}

// backlog passes a camera's pieces from the goroutine that decodes, which never waits, to the one that publishes.
type backlog struct {
	// filled gets a value after a push.
	filled chan struct{}
	mu     sync.Mutex
	pieces []piece
}

func newBacklog() *backlog { return &backlog{filled: make(chan struct{}, 1)} }

// push takes over a piece. It gives up, for a reason, the windows that have waited too long or take too much room.
func (b *backlog) push(p piece, reason events.Reason) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pieces = append(b.pieces, p)
	var bytes, count int64
	b.drop(reason, func(old piece) bool {
		bytes, count = bytes+old.window.Bytes(), count+1
		crowded := bytes > backlogBytes || old.window.OnCard() && count >= decode.CardWindows
		return count > 1 && (crowded || p.queued.Sub(old.queued) > shedAfter)
	})
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

// dropAll gives up every window.
func (b *backlog) dropAll(reason events.Reason) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(reason, func(piece) bool { return true })
}

// drop asks about each window, the newest first, and joins neighbours that are missing for the same reason.
func (b *backlog) drop(reason events.Reason, unwanted func(piece) bool) {
	for i := len(b.pieces) - 1; i >= 0; i-- {
		p := &b.pieces[i]
		if p.window != nil && unwanted(*p) {
			p.window.Release()
			p.window, p.reason = nil, reason
		}
		if next := i + 1; next < len(b.pieces) && p.window == nil && b.pieces[next].reason == p.reason {
			p.to = b.pieces[next].to
			b.pieces = append(b.pieces[:next], b.pieces[next+1:]...)
		}
	}
}

// pop returns the oldest piece. Unless windows are wanted, it leaves one where it is.
func (b *backlog) pop(windows bool) (p piece, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.pieces) == 0 || !windows && b.pieces[0].window != nil {
		return piece{}, false
	}
	p, b.pieces = b.pieces[0], b.pieces[1:]
	return p, true
}

func (b *backlog) empty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.pieces) == 0
}
