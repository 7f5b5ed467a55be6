package caller

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/testkit/timedchat"
)

func TestDoWithin_StopsOnlyWhenWhatWasSpentLeavesNoRoom(t *testing.T) {
	// No two estimates fit at once, and one fits until ten cents are spent.
	c, purse := callerOf(t, timedchat.Reply{Wait: time.Millisecond}), &Purse{Cap: record.Some(1.095)}
	var made atomic.Int64
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() {
			_, err := c.DoWithin(t.Context(), purse, 1, time.Minute, &engine.Request{Request: timedchat.Turn("route", true, 0, 0)})
			if err == nil {
				made.Add(1)
			} else if spent, _ := purse.Spent(); !errors.Is(err, ErrCapReached) || spent < 0.095 {
				t.Errorf("got %v with $%.2f spent", err, spent)
			}
		})
	}
	calls.Wait()
	if made.Load() != 10 {
		t.Errorf("made %d calls, want 10", made.Load())
	}
}
