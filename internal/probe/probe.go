// Package probe sends fixed prompts at random times, so that hours without traffic
// have figures too, and so that answers can be compared from hour to hour. It
// keeps neither prompts nor answers, and spends no more than a daily cap.
package probe

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/ledger"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/upstream"
)

// Options are what Run needs.
type Options struct {
	Config *config.Config // with probes on
	Engine *engine.Engine
	Store  *store.Store // says which hours have traffic
	Log    *slog.Logger
	Rand   *rand.Rand // chooses times and prompts; nil for a seed of its own
}

type prober struct {
	Options
	settings *config.Probes
	prompts  []prompt
	targets  []*target
	ledger   *ledger.Ledger
}

// Run sends probes until ctx is done, and returns once all have their records.
func Run(ctx context.Context, o Options) {
	if o.Rand == nil {
		o.Rand = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	p := newProber(o)
	p.targets = slices.DeleteFunc(p.targets, func(t *target) bool { return !t.fits() })
	o.Log.Info(Describe(o.Config).Summary)

	// A probe that is cut by a shutdown is cancelled. No client has left.
	calls, cut := context.WithCancelCause(context.WithoutCancel(ctx))
	var rounds sync.WaitGroup
	defer rounds.Wait()
	defer cut(upstream.ErrStopping)
	var lastSurvey time.Time
	for now := time.Now(); ctx.Err() == nil; now = time.Now() {
		if now.Sub(lastSurvey) >= surveyEvery {
			lastSurvey = now
			p.survey(ctx, now)
		}
		for _, r := range p.plan(now) {
			rounds.Go(func() {
				if pause.For(ctx, r.after) == nil {
					r.target.round(calls, r.prompt)
				}
			})
		}
		_ = pause.For(ctx, untilNextHour(now, p.Config.Timezone.Location))
	}
}

func newProber(o Options) *prober {
	s := &o.Config.Probes
	p := &prober{Options: o, settings: s, prompts: promptsOf(s)}
	p.ledger = ledger.New(filepath.Join(o.Config.Data, "probes"), o.Config.Timezone.Location, capOf(s))
	for _, t := range s.Targets {
		p.targets = append(p.targets, newTarget(p, t))
	}
	return p
}

func capOf(p *config.Probes) ledger.Amount {
	return ledger.Amount{USD: cmp.Or(p.DailyUSD, math.Inf(1)), Tokens: cmp.Or(float64(p.DailyTokens), math.Inf(1))}
}
