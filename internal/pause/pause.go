// Package pause is a sleep that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits for d. If ctx is done first, it returns that one's error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
