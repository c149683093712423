package daemon

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCamerasGoFirstAndTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, order := newGate(1), ""
		require.NoError(t, g.enter(t.Context(), archive))
		leaving, leave := context.WithCancel(t.Context())
		for _, waiter := range []struct {
			name string
			rank rank
			ctx  context.Context
		}{{"f", archive, t.Context()}, {"a", live, t.Context()}, {"x", live, leaving}, {"b", live, t.Context()}} {
			go func() {
				for range 2 {
					if g.enter(waiter.ctx, waiter.rank) == nil {
						order += waiter.name
					}
				}
			}()
			synctest.Wait()
		}
		leave()
		for range 7 {
			synctest.Wait()
			g.leave()
		}
		assert.Equal(t, "ababff", order)
		assert.Equal(t, 1, g.free)
	})
}
