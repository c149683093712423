package daemon

import (
	"context"
	"slices"
	"sync"
)

// rank is a place in the gate's order.
type rank int

const (
	live rank = iota
	archive
)

// gate bounds the windows that the models work on at once. Cameras' go first, and within a rank the longest
// waiting. A camera asks for one window at a time, so cameras take turns.
type gate struct {
	mu      sync.Mutex
	free    int
	waiting [archive + 1][]chan struct{}
}

func newGate(slots int) *gate { return &gate{free: slots} }

// enter waits for a slot. After it returns nil, call leave.
func (g *gate) enter(ctx context.Context, r rank) error {
	turn := make(chan struct{})
	g.change(func() { g.waiting[r] = append(g.waiting[r], turn) })
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	g.change(func() {
		if i := slices.Index(g.waiting[r], turn); i >= 0 {
			g.waiting[r] = slices.Delete(g.waiting[r], i, i+1)
		} else {
			g.free++ // Its turn came meanwhile.
		}
	})
	return ctx.Err()
}

func (g *gate) leave() { g.change(func() { g.free++ }) }

// change gives out the slots that are free after it.
func (g *gate) change(apply func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	apply()
	for r := range g.waiting {
		for ; g.free > 0 && len(g.waiting[r]) > 0; g.free-- {
			close(g.waiting[r][0])
			g.waiting[r] = g.waiting[r][1:]
		}
	}
}
