package upstream

import (
	"context"
	"fmt"
	"net/http/httptrace"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
)

// An expiry is the cause with which a route's timeout ends an attempt.
type expiry struct {
	key   string // under timeouts, in the config
	what  string
	after time.Duration
}

func (e *expiry) Error() string { return fmt.Sprintf("%s %v (timeouts.%s)", e.what, e.after, e.key) }

// A timer that is not set does nothing.
type timer struct {
	*time.Timer
	after time.Duration
}

func (t timer) stop() {
	if t.Timer != nil {
		t.Stop()
	}
}

func (t timer) restart() {
	if t.Timer != nil {
		t.Reset(t.after)
	}
}

// timers end an attempt that takes longer than its route allows.
type timers struct {
	connect, firstToken, stall, total timer

	flowing bool // tokens have begun, and no thinking is hidden
	cancel  context.CancelCauseFunc
}

// start returns the context of the attempt. Only a stream has tokens to time.
func (t *timers) start(ctx context.Context, limits config.Timeouts, stream bool) context.Context {
	if limits == (config.Timeouts{}) {
		return ctx
	}
	ctx, t.cancel = context.WithCancelCause(ctx)
	set := func(limit config.Limit, key, what string) timer {
		after := time.Duration(limit)
		if after == 0 {
			return timer{}
		}
		return timer{time.AfterFunc(after, func() { t.cancel(&expiry{key, what, after}) }), after}
	}
	t.total = set(limits.Total, "total", "the reply was not finished within")
	if stream {
		t.firstToken = set(limits.FirstToken, "first_token", "no first token came within")
		t.stall = set(limits.Stall, "stall", "the stream stalled for")
		t.stall.stop()
	}
	if t.connect = set(limits.Connect, "connect", "no connection was made within"); t.connect.Timer != nil {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { t.connect.stop() }})
	}
	return ctx
}

// observe takes what an event showed. Pings show nothing, so they buy no time.
func (t *timers) observe(s wire.Signal) {
	if t.cancel == nil || !s.Has(wire.Token|wire.Hiding) {
		return
	}
	t.firstToken.stop()
	if t.flowing = s.Has(wire.Streamed | wire.Sealed); t.flowing {
		t.stall.restart()
	} else {
		t.stall.stop()
	}
}

// excusing runs a write to the client, whose slowness is no stall of the provider's.
func (t *timers) excusing(write func() error, isToken bool) error {
	if t.stall.Timer == nil || !t.flowing || !isToken {
		return write()
	}
	t.stall.stop()
	defer t.stall.restart()
	return write()
}

func (t *timers) stop() {
	if t.cancel == nil {
		return
	}
	for _, each := range []timer{t.connect, t.firstToken, t.stall, t.total} {
		each.stop()
	}
	t.cancel(nil)
}
