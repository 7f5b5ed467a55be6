package budget

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
)

// A Learner follows each target's pace. It is safe for concurrent use.
type Learner struct {
	cfg     *config.Config
	targets *lru.Cache[config.Target, *target]
}

// maxTargets bounds the memory, since clients can name any model.
const maxTargets = 1024

// NewLearner returns a Learner that has seen nothing.
func NewLearner(cfg *config.Config) *Learner {
	l := &Learner{cfg: cfg}
	l.targets, _ = lru.New[config.Target, *target](maxTargets) // fails only for a size under 1
	return l
}

// With returns a Learner for another config, which shares what l learns.
func (l *Learner) With(cfg *config.Config) *Learner {
	for _, to := range l.targets.Keys() {
		if t, ok := l.targets.Peek(to); ok {
			t.mu.Lock()
			t.defaultEffort = cfg.Rules(to).Thinking.DefaultEffort
			t.mu.Unlock()
		}
	}
	return &Learner{cfg, l.targets}
}

// A target's speed is the same for every route, while lengths are each route's own.
type target struct {
	mu            sync.Mutex
	defaultEffort string // by the latest config
	rate, prefill trend
	routes        map[string]*lengths
	turnedAway    time.Time // when that began, if nothing has been learned since
}

// The log-SDs that are assumed until history shows them.
const (
	ratePrior     = 0.15
	prefillPrior  = 0.4
	answerPrior   = 0.4
	thinkingPrior = 0.8
	degradedPrior = 0.25
)

// A Prompt is the size of a call's input in tokens, and how much of it should be cached.
type Prompt struct{ Tokens, Cached int64 }

// weight is a prompt's prefill over that of an empty one. History gives the scale.
func (p Prompt) weight() float64 {
	const doubling = 10_000
	return 1 + float64(max(p.Tokens-p.Cached, 0))/doubling
}

// Outlook returns what a route's call to a target can expect now.
func (l *Learner) Outlook(now time.Time, to config.Target, route string, prompt Prompt) Outlook {
	o := Certain(Assumed)
	t, ok := l.targets.Get(to)
	if !ok {
		return o
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	learned := func(dst *Spread, s Spread) {
		if s.Samples > 0 {
			*dst = s
		}
	}
	learned(&o.Rate, t.rate.spread(now, ratePrior))
	if learned(&o.Prefill, t.prefill.spread(now, prefillPrior)); o.Prefill.Samples > 0 {
		o.Cold = seconds(o.Prefill.Median * (Prompt{Tokens: prompt.Tokens}.weight() - prompt.weight()))
		o.Prefill.Median *= prompt.weight()
		o.Prefill.Down += math.Log(prompt.weight()) / -lucky // others may have warmed its prefix
	}
	if r := t.routes[route]; r != nil {
		r.foresee(now, &o)
	}
	return o
}

// secondLook is how long calls are turned away from a target before one is let through.
const secondLook = 30 * time.Second

// TurnsAway reports whether a call that seems too slow for a target is to be kept
// from it. Now and then it is not, or a target that has recovered would never show it.
func (l *Learner) TurnsAway(now time.Time, to config.Target) bool {
	t := l.target(to)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turnedAway = cmp.Or(t.turnedAway, now); now.Sub(t.turnedAway) < secondLook {
		return true
	}
	t.turnedAway, t.rate.weight, t.prefill.weight = now, 0, 0 // so that the call counts for much
	return false
}

func (l *Learner) target(to config.Target) *target {
	if t, ok := l.targets.Get(to); ok {
		return t
	}
	t := &target{defaultEffort: l.cfg.Rules(to).Thinking.DefaultEffort, routes: map[string]*lengths{}}
	if other, raced, _ := l.targets.PeekOrAdd(config.Target{Provider: strings.Clone(to.Provider), Model: strings.Clone(to.Model)}, t); raced {
		return other
	}
	return t
}

// Add learns from a call's attempts. It keeps nothing of the record.
func (l *Learner) Add(rec *record.Record) {
	if rec.Operation != record.Generate || rec.Source == record.Warmup {
		return
	}
	if len(rec.Attempts) == 0 && rec.Source == record.Import {
		l.add(rec, &record.Attempt{Result: rec.Result})
	}
	for i := range rec.Attempts {
		l.add(rec, &rec.Attempts[i])
	}
}

// instructive reports whether an attempt says anything of its target's pace.
func instructive(a *record.Attempt) bool {
	const longest = 7 * 24 * 3600e3 // ms
	// Counts are a provider's word, and an imported time may be anything.
	credible := a.TotalMS.Valid && a.TotalMS.V >= 0 && a.TotalMS.V <= longest &&
		min(a.OutputTokens.V, a.ThinkingTokens.V) >= 0 && max(a.OutputTokens.V, a.ThinkingTokens.V) < mostTokens
	return credible && (a.Outcome == record.OK || a.Outcome == record.NoAnswer || a.Outcome == record.Deadline)
}

func (l *Learner) add(rec *record.Record, a *record.Attempt) {
	if !instructive(a) {
		return
	}
	t := l.target(config.Target{Provider: a.Provider, Model: a.Model})
	t.mu.Lock()
	defer t.mu.Unlock()
	at := rec.At.Add(seconds((a.StartMS + a.TotalMS.V) / 1000))
	weight := Prompt{a.InputTokens.V, a.CachedTokens.V}.weight()
	usual := Assumed
	if t.prefill.errors.added > 0 {
		usual.Prefill = seconds(math.Exp(t.prefill.level) * weight)
	}
	if t.rate.errors.added > 0 {
		usual.Rate = math.Exp(t.rate.level)
	}
	m := measure(a, usual)
	if r := t.routes[rec.Route]; m.rate > 0 && (r == nil || !r.doubts(a)) {
		t.rate.add(at, m.rate)
	}
	if m.prefill > 0 {
		t.prefill.add(at, m.prefill/weight)
	}
	t.turnedAway = time.Time{}
	if rec.Source != record.Probe { // whose lengths are not those of users
		t.lengthsOf(rec.Route).add(at, a, m, cmp.Or(a.Effort, t.defaultEffort))
	}
}

func (t *target) lengthsOf(route string) *lengths {
	r := t.routes[route]
	if r == nil {
		r = newLengths()
		t.routes[strings.Clone(route)] = r
	}
	return r
}
