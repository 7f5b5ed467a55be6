package load

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/slo"
	"github.com/hourgate/hourgate/internal/record"
)

// A tally sums up a run in bounded memory. It is safe for concurrent use.
type tally struct {
	warmup, duration time.Duration
	slo              *config.SLO
	mayMiss          int64 // before the run is given up

	mu  sync.Mutex
	out Result // the counts so far
	all part
	by  [10]part // tenth of the run

	lateness, firstAnswer, interToken, maxGap sample

	sent                int64
	lastSend, lastEnd   time.Duration
	cached, couldCache  int64 // input tokens
	cost                float64
	hasUnpriced, priced bool
}

// A part holds the requests that were scheduled in a span of time.
type part struct {
	offered, ended, failed, good int64
	firstToken, total            sample
}

func newTally(s Schedule, objective *config.SLO) *tally {
	return &tally{warmup: s.Warmup, duration: s.Duration, slo: objective, mayMiss: math.MaxInt64}
}

func (t *tally) parts(at time.Duration) [2]*part {
	n := time.Duration(len(t.by))
	return [2]*part{&t.all, &t.by[min((at-t.warmup)*n/t.duration, n-1)]}
}

func (t *tally) hopeless() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all.ended-t.all.good > t.mayMiss
}

func (t *tally) hold(at time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at >= t.warmup {
		t.out.Held++
	}
}

// abandon counts a request that was due, and not sent.
func (t *tally) abandon(at time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at >= t.warmup {
		for _, p := range t.parts(at) {
			p.offered++
		}
	}
}

func (t *tally) add(s *Shot, r *record.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ok := r.Outcome == record.OK
	t.out.Simulated = t.out.Simulated || r.Simulated
	t.cost, t.priced, t.hasUnpriced = t.cost+r.CostUSD.V, t.priced || r.CostUSD.Valid, t.hasUnpriced || ok && !r.CostUSD.Valid
	if s.At < t.warmup {
		t.out.Warmup++
		return
	}
	if len(r.Attempts) > 0 {
		late := r.Attempts[0].StartMS
		t.lateness.add(record.Some(late))
		t.sent, t.lastSend = t.sent+1, max(t.lastSend, s.At+record.FromMillis(late))
	}
	if len(r.Attempts) > 1 {
		t.out.Retried++
	}
	good := ok && t.slo != nil && slo.Judge(t.slo, r).Missed == 0
	for _, p := range t.parts(s.At) {
		p.add(r, good)
	}
	switch {
	case ok:
		t.succeed(s, r)
	case !r.Outcome.Abandoned():
		t.fail(r)
	}
}

func (p *part) add(r *record.Record, good bool) {
	p.offered++
	if r.Outcome.Abandoned() {
		return
	}
	p.ended++
	if r.Outcome != record.OK {
		p.failed++
		return
	}
	if good {
		p.good++
	}
	p.firstToken.add(r.FirstTokenMS)
	p.total.add(r.TotalMS)
}

func (t *tally) succeed(s *Shot, r *record.Record) {
	t.lastEnd = max(t.lastEnd, s.At+record.FromMillis(r.TotalMS.V))
	t.firstAnswer.add(r.FirstAnswerMS)
	t.maxGap.add(r.MaxGapMS)
	if r.TokensPerS.V > 0 {
		t.interToken.add(record.Some(1000 / r.TokensPerS.V))
	}
	k := &t.out.Tokens
	k.Input, k.AskedInput = k.Input+r.InputTokens.V, k.AskedInput+s.Input
	k.Output, k.AskedOutput = k.Output+r.OutputTokens.V, k.AskedOutput+s.Output
	k.Estimated = k.Estimated || r.TokensEstimated || !r.InputTokens.Valid || !r.OutputTokens.Valid
	if state := r.CacheState(); state != "" {
		t.cached, t.couldCache = t.cached+r.CachedTokens.V, t.couldCache+r.InputTokens.V
		t.out.Cache.Reported++
		if state == record.Warm {
			t.out.Cache.Warm++
		}
	}
}

func (t *tally) fail(r *record.Record) {
	i := slices.IndexFunc(t.out.Failures, func(f Failure) bool { return f.Outcome == r.Outcome })
	if i < 0 {
		i, t.out.Failures = len(t.out.Failures), append(t.out.Failures, Failure{Outcome: r.Outcome, Example: r.Error})
	}
	t.out.Failures[i].Requests++
}

// result is for when every call has ended. The schedule was followed until end.
func (t *tally) result(model string, end time.Duration, stop Stop) *Result {
	r, all := &t.out, &t.all
	window := max(end-t.warmup, 0)
	r.Model, r.Stopped, r.DurationS = model, record.Opt[Stop]{V: stop, Valid: stop != ""}, figure.Round(window.Seconds(), 3)
	r.Requests, r.Errors, r.Unfinished = all.ended, all.failed, all.offered-all.ended
	r.Failures = append([]Failure{}, r.Failures...)
	slices.SortFunc(r.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Outcome, b.Outcome))
	})

	// A server that keeps up ends its replies over the same span, one latency later.
	// One that does not takes longer, and only that excess lowers its rate.
	served := max(window, t.lastEnd-t.warmup-record.FromMillis(all.total.least))
	r.OfferedRate, r.SentRate = rate(all.offered, window), rate(t.sent, max(window, t.lastSend-t.warmup))
	r.AchievedRate, r.Tokens.OutputPerS = rate(all.ended-all.failed, served), rate(r.Tokens.Output, served)

	r.Lateness, r.FirstToken, r.FirstAnswer = t.lateness.times(), all.firstToken.times(), t.firstAnswer.times()
	r.InterToken, r.MaxGap, r.Total = t.interToken.times(), t.maxGap.times(), all.total.times()
	if t.slo != nil && all.ended > 0 {
		met := all.ended-all.good <= t.allowed(all.ended)
		r.Goodput = record.Some(Goodput{rate(all.good, served), share(all.good, all.ended).V, float64(t.slo.Target), met})
	}
	r.Cache.Share = share(t.cached, t.couldCache)
	r.CostUSD = record.Opt[float64]{V: figure.Round(t.cost, 9), Valid: t.priced && !t.hasUnpriced}
	r.Timeline = t.timeline(window)
	return r
}

// allowed returns how many of n requests may miss the SLO.
func (t *tally) allowed(n int64) int64 {
	return int64(figure.Round(t.slo.Target.Budget()*float64(n), 6))
}

func (t *tally) timeline(window time.Duration) []Slice {
	line, n := []Slice{}, time.Duration(len(t.by))
	for i := range n {
		p, from, to := &t.by[i], t.duration*i/n, min(t.duration*(i+1)/n, window)
		if from >= window {
			break
		}
		s := Slice{StartS: from.Seconds(), OfferedRate: rate(p.offered, to-from), Errors: p.failed, FirstToken: p.firstToken.times(), Total: p.total.times()}
		if t.slo != nil {
			s.GoodShare = share(p.good, p.ended)
		}
		line = append(line, s)
	}
	return line
}

func rate(n int64, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return figure.Round(float64(n)/d.Seconds(), 4)
}

func share(n, of int64) record.Opt[float64] {
	if of == 0 {
		return record.Opt[float64]{}
	}
	return record.Some(figure.Round(float64(n)/float64(of), 6))
}
