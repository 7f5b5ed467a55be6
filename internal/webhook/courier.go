package webhook

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

const (
	firstBackoff = 5 * time.Second
	maxBackoff   = 10 * time.Minute
	maxAsked     = time.Hour          // the longest Retry-After that is obeyed
	giveUpAfter  = 3 * 24 * time.Hour // outlasts a weekend
	// partingTime is how long a try may go on once Hourgate stops. One that is cut
	// off may have arrived, and is sent again.
	partingTime = 3 * time.Second
)

// A Queue holds the messages for one webhook.
type Queue interface {
	// Next returns those that are to be tried now, with their bodies.
	Next(context.Context) ([]*store.Message, error)
	// Save stores what came of a try at each.
	Save(context.Context, []*store.Message) error
}

// Options are what a Courier is built from.
type Options struct {
	To        config.Webhook
	Queue     Queue
	Width     int // the most that Queue returns at once
	Transport http.RoundTripper
	Log       *slog.Logger
}

// A Courier delivers a queue in rounds, whose messages are sent side by side.
type Courier struct {
	Options
	work   chan struct{}
	outage int // full rounds in a row of which every message failed
	warned time.Time
}

// NewCourier returns a Courier that does nothing until it is run.
func NewCourier(o Options) *Courier { return &Courier{Options: o, work: make(chan struct{}, 1)} }

// Wake has the courier look at its queue. It never blocks.
func (c *Courier) Wake() {
	select {
	case c.work <- struct{}{}:
	default:
	}
}

// Run works until ctx is done.
func (c *Courier) Run(ctx context.Context) {
	parting, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, cut) })()
	for ctx.Err() == nil {
		switch round, err := c.Queue.Next(ctx); {
		case err != nil:
			c.storeFailed(ctx, err)
		case len(round) > 0:
			rest := c.try(parting, round)
			// They are not read again until that is stored, or they would be sent twice.
			for err := c.Queue.Save(parting, round); err != nil && c.storeFailed(ctx, err); {
				err = c.Queue.Save(parting, round)
			}
			_ = pause.For(ctx, rest)
		default:
			select {
			case <-c.work:
			case <-ctx.Done():
			}
		}
	}
}

// storeFailed waits, and reports whether to try again. That is soon: once the queue's lease lapses, another replica sends the round again.
func (c *Courier) storeFailed(ctx context.Context, err error) bool {
	if ctx.Err() == nil && time.Since(c.warned) >= time.Minute {
		c.warned = time.Now()
		c.Log.Warn("messages are held up, since the store failed", "error", err)
	}
	return pause.For(ctx, time.Second) == nil
}

// try sends a round and notes in each message how that went. It returns how long to leave the receiver alone.
func (c *Courier) try(ctx context.Context, round []*store.Message) (rest time.Duration) {
	errs := make([]error, len(round))
	var sending sync.WaitGroup
	for i, m := range round {
		sending.Go(func() { errs[i] = Send(ctx, c.Transport, c.To, m.ID, m.Body) })
	}
	sending.Wait()
	failed, soonest := 0, maxAsked
	for i, m := range round {
		if wait, asked := c.note(m, errs[i]); m.State == store.Waiting {
			failed, soonest, rest = failed+1, min(soonest, wait), max(rest, asked)
			time.AfterFunc(wait, c.Wake)
		}
	}
	if failed < c.Width {
		c.outage = 0
		return rest
	}
	// The fault is the receiver's, so a backlog must not be tried on it message by message.
	c.outage++
	return max(rest, soonest, backoff(c.outage))
}

// note returns how long a message waits for its next try, and how much of that the receiver asked for.
func (c *Courier) note(m *store.Message, err error) (wait, asked time.Duration) {
	if m.Tries++; err == nil {
		m.State, m.Error = store.Delivered, record.Opt[string]{}
		return 0, 0
	}
	m.Error = record.Some(err.Error())
	reply := new(refusal)
	if errors.As(err, &reply) && reply.status == http.StatusGone || time.Since(m.QueuedAt) >= giveUpAfter {
		m.State = store.GivenUp
		c.Log.Error("gave up on a message", "id", m.ID, "tries", m.Tries, "error", err)
		return 0, 0
	}
	wait, asked = backoff(m.Tries), min(reply.retryAfter, maxAsked)
	wait = max(wait+rand.N(wait/10), asked)
	m.RetryAt = time.Now().Add(wait)
	c.Log.Warn("a message was not delivered", "id", m.ID, "error", err, "retry_in", wait.Round(time.Second))
	return wait, asked
}

func backoff(failures int) time.Duration { return min(firstBackoff<<min(failures-1, 16), maxBackoff) }
