package route_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
)

var a, b = config.Target{Provider: "a", Model: "m"}, config.Target{Provider: "b", Model: "m"}

// A router is a table alone, with a clock of its own.
type router struct {
	*route.Table
	pool *route.Pool
	now  time.Time
}

func newRouter(t testing.TB, routeKeys string) *router {
	table := route.NewTable(parse(t, routeKeys))
	to, _ := table.Resolve(record.Chat, "r")
	return &router{table, to.Pool, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}
}

func ask(turn promptcache.Turn) *route.Ask {
	return &route.Ask{Turn: turn, Route: "r", Operation: record.Generate, Stream: true}
}

// show runs n attempts in turn. Only one that ends well has a first token.
func (r *router) show(to config.Target, n int, tokens int64, wait time.Duration, outcome record.Outcome) {
	for range n {
		f := r.Health.Begin(r.now, to, ask(promptcache.Turn{Tokens: tokens}))
		if r.now = r.now.Add(wait); outcome == record.OK {
			f.FirstToken(r.now)
		}
		f.End(r.now, &record.Attempt{Result: record.Result{Outcome: outcome}}, outcome == record.Timeout)
	}
}

func (r *router) first(turn promptcache.Turn) config.Target {
	return r.pool.Order(r.now, ask(turn)).Targets[0]
}

// shareOfA opens a thousand conversations at one moment.
func (r *router) shareOfA(tokens int64) (share float64) {
	for i := range uint64(1000) {
		if r.first(promptcache.Turn{Conversation: uint64(r.now.UnixNano()) + i + uint64(tokens)<<40, Tokens: tokens}) == a {
			share += 0.001
		}
	}
	return share
}

func TestOrder_AToolLoopStaysOnASlowTarget(t *testing.T) {
	r := newRouter(t, twoTargets)
	r.show(a, 50, 100, second, record.OK)
	r.show(b, 50, 100, second, record.OK)
	r.show(a, 10, 100, 20*second, record.OK)
	turn := promptcache.Turn{Continues: true, At: a, Tokens: 100}
	if r.first(turn) != b {
		t.Error("a conversation stayed")
	}
	if turn.InLoop = true; r.first(turn) != a {
		t.Error("a tool loop moved")
	}
}

func TestOrder_ReplicasAgree(t *testing.T) {
	one, other := newRouter(t, twoTargets), newRouter(t, twoTargets)
	for _, r := range []*router{one, other} {
		r.show(a, 100, 100, second, record.OK)
		r.show(b, 100, 100, second, record.OK)
		r.show(a, 30, 100, 1450*ms, record.OK)
	}
	var moved, disagreed int
	for i := range uint64(2000) {
		placed := one.first(promptcache.Turn{Conversation: i, Tokens: 100})
		if placed == b {
			moved++
		}
		for turn := range int64(6) { // the other never sees the turn before
			if other.first(promptcache.Turn{Conversation: i, Continues: true, Tokens: 200 + 100*turn}) != placed {
				disagreed++
				break
			}
		}
	}
	if moved < 200 || moved > 1800 || disagreed > 10 {
		t.Errorf("of 2000 conversations %d moved, and the replicas disagreed on %d", moved, disagreed)
	}
}

func TestOrder_TheTrickleIsNeverOverTwoPercent(t *testing.T) {
	r, trickled := newRouter(t, "targets: [a/m, b/m], fallbacks: [c/m]"), 0
	for n := 1; n <= 20_000; n++ {
		o := r.pool.Order(r.now, ask(promptcache.Turn{Conversation: uint64(n)}))
		if o.Choice == record.Trickle {
			trickled++
		}
		if 50*trickled > n || (o.Targets[0] == b) != (o.Choice == record.Trickle) || o.Targets[2].Provider != "c" {
			t.Fatalf("after %d trickles in %d: %+v", trickled, n, o)
		}
	}
	if trickled < 200 {
		t.Errorf("only %d trickled", trickled)
	}
}

func TestOrder_LongPromptsAreNoSlowdown(t *testing.T) {
	r := newRouter(t, twoTargets)
	for range 20 {
		r.show(a, 3, 500, 300*ms, record.OK)
		r.show(a, 1, 100_000, 6*second, record.OK)
	}
	r.show(b, 30, 500, 300*ms, record.OK)
	r.show(a, 30, 100_000, 6*second, record.OK)
	if share := r.shareOfA(500); share < 0.97 {
		t.Errorf("it keeps %.2f", share)
	}
	for tokens, want := range map[int64]time.Duration{500: 300 * ms, 100_000: 6 * second} {
		if late, _ := r.Health.Late(r.now, a, ask(promptcache.Turn{Tokens: tokens})); late < want*8/10 || late > want*12/10 {
			t.Errorf("%d tokens are late after %v, want about %v", tokens, late, want)
		}
	}
}

// The normal is remembered for weeks, so a few lucky calls must not set it.
func TestOrder_LuckSetsNoStandard(t *testing.T) {
	for name, before := range map[string]int{"at the start": 0, "later": 100} {
		r := newRouter(t, twoTargets)
		usually := func(to config.Target, pairs int, median time.Duration) {
			for range pairs {
				r.show(to, 1, 100, median*4/5, record.OK)
				r.show(to, 1, 100, median*5/4, record.OK)
			}
		}
		usually(a, before, second)
		r.show(a, 1+before/20, 100, 300*ms, record.OK)
		usually(a, 100, second)
		usually(b, 100, 650*ms)
		if share := r.shareOfA(100); share < 0.97 {
			t.Errorf("with luck %s, it keeps %.2f", name, share)
		}
	}
}

func TestOrder_UnfinishedWaitsAreLowerBounds(t *testing.T) {
	for _, c := range []struct {
		outcome record.Outcome
		after   time.Duration
		keeps   bool
	}{
		{record.Cancelled, 4 * second, false}, {record.ClientGone, 4 * second, false}, {record.Timeout, 4 * second, false},
		{record.Cancelled, 10 * ms, true}, {record.ClientError, 10 * ms, true},
	} {
		r := newRouter(t, twoTargets)
		r.show(a, 50, 100, second, record.OK)
		r.show(b, 50, 100, second, record.OK)
		r.show(a, 30, 100, c.after, c.outcome)
		r.show(a, 1, 100, max(c.after, second), record.OK)
		if share := r.shareOfA(100); c.keeps && share < 0.97 || !c.keeps && share > 0.3 {
			t.Errorf("%+v: it keeps %.2f", c, share)
		}
	}
}

// A call that was still sending its body at a reload is routed by the old table, which shares its targets' health.
func TestOrder_IgnoresAnSLOThatCameWithALaterConfig(t *testing.T) {
	old := newRouter(t, twoTargets)
	next := &router{Table: old.With(parse(t, twoTargets+", slo: {first_answer: 1s}"), func(config.Target) bool { return true }), now: old.now}
	for range 20 {
		late := record.Result{Outcome: record.OK, Stream: true, Timing: record.Timing{FirstAnswerMS: record.Millis(2 * second)}}
		next.Health.Begin(next.now, a, ask(promptcache.Turn{})).End(next.now, &record.Attempt{Result: late}, false)
	}
	if state := next.Status(next.now)[0].Targets[0].State; state != route.BreaksSLO {
		t.Fatalf("the new table finds the target %s", state)
	}
	if got := old.first(promptcache.Turn{}); got != a {
		t.Errorf("the old table chose %s", got)
	}
}

func TestLate(t *testing.T) {
	r := newRouter(t, "targets: [a/m], hedge: 5%")
	stream := ask(promptcache.Turn{})
	for i := range time.Duration(100) {
		if _, known := r.Health.Late(r.now, a, stream); known != (i >= 20) {
			t.Fatalf("after %d calls, known is %t", i, known)
		}
		r.show(a, 1, 0, (1+i*37%100)*10*ms, record.OK)
	}
	if late, _ := r.Health.Late(r.now, a, stream); late < 940*ms || late > 960*ms {
		t.Errorf("the p95 of 10 to 1000 ms is %v", late)
	}
	for name, other := range map[string]*route.Ask{"plain": {Operation: record.Generate}, "embedding": {Operation: record.Embed, Stream: true}} {
		if _, known := r.Health.Late(r.now, a, other); known {
			t.Errorf("streams told of a %s call", name)
		}
	}
}

func TestLearn_ARestartInABadHourKnowsWhatIsNormal(t *testing.T) {
	for _, taught := range []bool{false, true} {
		r := newRouter(t, twoTargets)
		past, luck := profile.NewBuilder(record.FirstToken, time.UTC), rand.New(rand.NewPCG(1, 1))
		for at := r.now.Add(-7 * 24 * time.Hour); at.Before(r.now); at = at.Add(5 * minute) {
			past.Add(at, &record.Result{Outcome: record.OK, Timing: record.Timing{FirstTokenMS: record.Some(1000 * math.Exp(0.2*luck.NormFloat64()))}}, 1)
		}
		if taught {
			r.Health.Learn(r.now, a, route.Kind{Operation: record.Generate, Stream: true}, route.History{Profile: past.Build(r.now), Tokens: 100})
		}
		r.show(a, 30, 100, 2200*ms, record.OK)
		r.show(b, 10, 100, second, record.OK)
		if share := r.shareOfA(100); taught && share > 0.3 || !taught && share < 0.9 {
			t.Errorf("taught %t: it keeps %.2f", taught, share)
		}
	}
}

// Whatever has happened, an order holds every target once, and every figure is a number.
func TestOrder_HoldsForAnyHistory(t *testing.T) {
	outcomes := []record.Outcome{record.OK, record.OK, record.OK, record.Timeout, record.Cancelled, record.ClientError}
	for seed := range uint64(30) {
		r, luck := newRouter(t, twoTargets+", fallbacks: [c/m], slo: {first_answer: 1s}"), rand.New(rand.NewPCG(seed, 0))
		all := r.pool.All()
		size := func() int64 { return luck.Int64N(2) * luck.Int64N(1<<luck.IntN(30)) }
		for range 200 {
			turn := promptcache.Turn{Conversation: luck.Uint64N(5), Continues: luck.IntN(2) == 0, At: all[luck.IntN(3)], Tokens: size(), WarmTokens: size()}
			o := r.pool.Order(r.now, ask(turn))
			status, err := json.Marshal(r.Status(r.now))
			if len(o.Targets) != 3 || slices.ContainsFunc(all, func(t config.Target) bool { return !slices.Contains(o.Targets, t) }) ||
				!slices.Contains(record.Choices, o.Choice) || o.Reason == "" || err != nil ||
				strings.Contains(o.Reason+string(status), "NaN") || strings.Contains(o.Reason+string(status), "Inf") {
				t.Fatalf("seed %d: %+v\n%s %v", seed, o, status, err)
			}
			wait := time.Duration(luck.Int64N(1 << luck.IntN(44)))
			r.show(all[luck.IntN(3)], luck.IntN(8), size(), wait, outcomes[luck.IntN(len(outcomes))])
		}
	}
}
