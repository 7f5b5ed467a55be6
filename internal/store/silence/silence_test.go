package silence

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemory_KeepsOnlyTheServersOwnTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := Memory{Limit: 5 * time.Second}
		if m.Note(time.Now().Add(-time.Second), context.DeadlineExceeded); m.Err() != nil {
			t.Error("a caller's deadline keeps the others from connecting")
		}
		if m.Note(time.Now().Add(-m.Limit), errors.New("refused")); m.Err() != nil {
			t.Error("a slow refusal passes for a silence")
		}
		if m.Note(time.Now().Add(-m.Limit), context.DeadlineExceeded); m.Err() == nil {
			t.Error("a server that timed out is tried again at once")
		}
		if time.Sleep(m.Limit); m.Err() != nil {
			t.Error("a silence is remembered for longer than it lasted")
		}
	})
}
