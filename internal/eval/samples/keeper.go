// Package samples keeps the text of a few live calls, and grades it later.
package samples

import (
	"bytes"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

// The bounds on what waits for the store.
const (
	maxWaiting      = 256
	maxWaitingBytes = 32 << 20 // of requests
)

// A Keeper chooses calls, and stores them away from their path.
type Keeper struct {
	config.Samples
	zone *time.Location
	db   *store.Store
	log  *slog.Logger

	waiting      chan *capture
	waitingBytes atomic.Int64
	dropped      atomic.Int64

	mu      sync.Mutex
	quarter int64 // the latest in which a call came
	taken   int64 // in that one
}

// A capture is a call whose request has yet to be read.
type capture struct {
	store.KeptCall
	endpoint wire.Endpoint
	model    string
	body     []byte
}

// NewKeeper returns a Keeper of e's calls, or nil if the config asks for none.
func NewKeeper(cfg *config.Config, e *engine.Engine, db *store.Store, log *slog.Logger) *Keeper {
	if cfg.Samples.Share == 0 {
		return nil
	}
	k := &Keeper{Samples: cfg.Samples, zone: cfg.Timezone.Location, db: db, log: log, waiting: make(chan *capture, maxWaiting)}
	e.Sample(k.choose)
	return k
}

// Inherit counts the places that old has taken in this quarter-hour. It must be called before the first call. Old may be nil.
func (k *Keeper) Inherit(old *Keeper) {
	if old != nil {
		old.mu.Lock()
		defer old.mu.Unlock()
		k.quarter, k.taken = old.quarter, old.taken
	}
}

func quarterOf(t time.Time) int64 { return t.Unix() / int64(rollup.Width/time.Second) }

// allowance returns a quarter-hour's part of the cap. Those of any 24 hours add up to it, and no hour has none.
func (k *Keeper) allowance(quarter int64) int64 {
	const inDay = int64(24 * time.Hour / rollup.Width)
	return (quarter+1)*k.PerDay/inDay - quarter*k.PerDay/inDay
}

// choose takes a place for a call as it starts. If the first to end got them, short answers would be favoured.
func (k *Keeper) choose(req *engine.Request, route string) func(*record.Record, string) {
	if rand.Float64() >= float64(k.Share) || len(k.Routes) > 0 && !slices.Contains(k.Routes, route) {
		return nil
	}
	quarter := quarterOf(req.Arrived)
	if !k.take(quarter, 1) {
		return nil
	}
	return func(r *record.Record, text string) {
		if !k.offer(req, r, text) {
			k.take(quarter, -1)
		}
	}
}

// take takes places in a quarter-hour, or gives them back.
func (k *Keeper) take(quarter, places int64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	// A call may be a little late, but a clock that has been set back starts afresh.
	if quarter > k.quarter || quarter < k.quarter-1 && places > 0 {
		k.quarter, k.taken = quarter, 0
	}
	if quarter != k.quarter || k.taken+places > k.allowance(quarter) {
		return false
	}
	k.taken += places
	return true
}

func (k *Keeper) offer(req *engine.Request, r *record.Record, text string) bool {
	if r.Outcome != record.OK {
		return false
	}
	// A part of an answer cannot be judged fairly.
	answer, size := wire.AnswerIn(text), int64(len(req.Body))
	if answer == "" || len(answer) > int(k.MaxBytes) {
		return false
	}
	if k.waitingBytes.Add(size) <= maxWaitingBytes {
		kept := store.KeptCall{Conditions: trial.ConditionsOf(r, k.zone), FinishReason: r.FinishReason, Answer: strings.Clone(answer)}
		select {
		case k.waiting <- &capture{kept, req.Endpoint, req.Model, bytes.Clone(req.Body)}:
			return true
		default:
		}
	}
	k.waitingBytes.Add(-size)
	k.dropped.Add(1)
	return false
}

// Run stores samples until ctx is done, and then those that are waiting.
func (k *Keeper) Run(ctx context.Context) {
	report := time.NewTicker(time.Minute)
	defer report.Stop()
	var failure error
	tell := func() {
		if n := k.dropped.Swap(0); n > 0 {
			k.log.Warn("dropped samples, since they were too large or the store did not take them", "count", n, "error", failure)
		}
		failure = nil
	}
	defer tell()
	for ctx.Err() == nil || len(k.waiting) > 0 {
		select {
		case c := <-k.waiting:
			if err := k.keep(c); err != nil {
				k.dropped.Add(1)
				failure = err
				if ctx.Err() != nil { // a failing store must not hold up the end
					k.dropped.Add(int64(len(k.waiting)))
					return
				}
			}
		case <-report.C:
			tell()
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) keep(c *capture) error {
	defer k.waitingBytes.Add(-int64(len(c.body)))
	request := &wire.Request{Endpoint: c.endpoint, Model: c.model}
	if refusal := request.Parse(c.body); refusal == nil { // as it was once before
		c.Prompt = shorten(promptOf(request), int(k.MaxBytes))
	}
	c.Answer = strings.ToValidUTF8(c.Answer, "")
	return k.db.KeepCall(&c.KeptCall, k.allowance(quarterOf(c.Conditions.At)))
}
