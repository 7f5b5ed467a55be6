package pg

import (
	"context"
	"testing"
	"time"
)

// An overdue context has passed its deadline, and has yet to be told so.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(0, 0), true }

func TestUnreached_OnlyTheServersOwnTimeoutIsASilence(t *testing.T) {
	s, err := Parse("postgres://127.0.0.1/db")
	if err != nil {
		t.Fatal(err)
	}
	if _ = s.unreached(overdue{t.Context()}, context.DeadlineExceeded); s.silence() != nil {
		t.Error("a caller's deadline keeps the others from connecting")
	}
	if _ = s.unreached(t.Context(), context.DeadlineExceeded); s.silence() == nil {
		t.Error("a server that timed out is tried again at once")
	}
}
