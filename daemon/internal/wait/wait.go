// Package wait sleeps in a way that can be cancelled.
package wait

import (
	"context"
	"time"
)

// For reports whether ctx outlasted d.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
