package daemon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"situ/decode"
	"situ/events"
)

func TestABacklogStaysShortAndAccountsForEveryWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, pushed, popped := newBacklog(), noon, noon
		pop := func() bool {
			p, ok := b.pop(true)
			if ok {
				require.Equal(t, popped, p.from)
				require.Equal(t, p.window == nil, p.reason != "")
				popped = p.to
			}
			return ok
		}
		t.Repeat(map[string]func(*rapid.T){
			"push": func(*rapid.T) {
				p := piece{window: &decode.Window{}, from: pushed, to: pushed.Add(2 * time.Second), queued: pushed}
				b.push(p, events.Shed)
				require.Same(t, p.window, b.pieces[len(b.pieces)-1].window)
				require.LessOrEqual(t, len(b.pieces), 3, "one gap, and the windows of the last 3 s")
				pushed = p.to
			},
			"pop":  func(*rapid.T) { pop() },
			"drop": func(*rapid.T) { b.dropAll(events.Shed) },
		})
		for more := true; more; {
			more = pop()
		}
		require.Equal(t, pushed, popped)
	})
}
