package probe

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/week"
	"github.com/hourgate/hourgate/internal/ledger"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// cacheDelay gives a provider time to make a prefix readable after its reply.
const cacheDelay = 2 * time.Second

// A target sends one model its rounds.
type target struct {
	config.Target
	*prober
	dialect record.Dialect
	price   *catalog.Price
	dearest ledger.Amount // the worst case of a call with the longest prompt

	needs needs                         // belongs to the planner
	usual atomic.Pointer[ledger.Amount] // of the last round that was whole

	// turn is held for a round, and guards the rest.
	turn       chan struct{}
	rung       int // of its dialect's ladder
	newCapName bool
	failing    record.Outcome
	stopped    bool
}

func newTarget(p *prober, to config.Target) *target {
	provider := p.Config.Providers[to.Provider]
	t := &target{
		Target: to, prober: p, dialect: provider.Speaks[0], price: p.Config.Price(to), turn: make(chan struct{}, 1),
		needs: needsOf(new([week.Slots]int64)), newCapName: provider.Kind == "openai" || provider.Kind == "azure",
	}
	longest := 0
	for _, prompt := range p.prompts {
		longest = max(longest, prompt.size())
	}
	t.dearest = ledger.WorstCase(t.price, longest, p.settings.MaxTokens)
	// Until one is known, guess four bytes to a token and a quarter of the output cap.
	t.usual.Store(new(t.dearest.Times(callsPerRound / 4.0)))
	return t
}

// fits reports whether a whole day's cap has room for a call.
func (t *target) fits() bool { return t.dearest.Within(capOf(t.settings)) }

// round stops at the first call that fails. It is dropped if the last is still
// running, so that a target which hangs gathers no queue.
func (t *target) round(ctx context.Context, p *prompt) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	default:
		return
	}
	r, total := t.first(ctx, p)
	for range callsPerRound - 1 {
		if !t.healthy(r) || pause.For(ctx, cacheDelay) != nil {
			return
		}
		var cost ledger.Amount
		r, cost, _ = t.call(ctx, p, false)
		total = total.Plus(cost)
	}
	if t.healthy(r) {
		t.usual.Store(&total)
	}
}

// first makes the cold call, going down the ladder while the model refuses the
// settings. If it refuses all, they were not the cause, and the next round starts afresh.
func (t *target) first(ctx context.Context, p *prompt) (*record.Record, ledger.Amount) {
	for {
		r, cost, refusal := t.call(ctx, p, true)
		switch {
		case r == nil || r.Status.V != http.StatusBadRequest && r.Status.V != http.StatusUnprocessableEntity:
			return r, cost
		case !t.newCapName && bytes.Contains(refusal, []byte("max_completion_tokens")):
			t.newCapName = true
		case t.rung+1 < len(ladderOf(t.dialect)):
			t.rung++
		default:
			t.rung = 0
			return r, cost
		}
	}
}

// healthy reports whether a call was made and answered. It logs when that changes.
func (t *target) healthy(r *record.Record) bool {
	switch {
	case r == nil || r.Outcome == record.Cancelled:
		return false
	case r.Outcome == record.OK:
		t.failing = ""
		return true
	case r.Outcome == t.failing:
	case r.Outcome == record.NoAnswer:
		t.Log.Warn("a probe spent its whole output cap on thinking; raise probes.max_tokens", "target", t.String())
	default:
		t.Log.Warn("a probe failed", "target", t.String(), "outcome", r.Outcome, "id", r.ID)
	}
	t.failing = r.Outcome
	return false
}

// call sends one probe, and returns its record, or nil if it was not sent.
func (t *target) call(ctx context.Context, p *prompt, cold bool) (r *record.Record, cost ledger.Amount, refusal []byte) {
	s := ladderOf(t.dialect)[t.rung]
	q := query{
		setting: s, model: t.Model, prefix: p.prefix(cold, s), question: p.question,
		maxTokens: t.settings.MaxTokens, cached: !cold, newCapName: t.newCapName,
	}
	req, bad := q.request(t.dialect)
	if bad != nil {
		t.Log.Error("a probe cannot be sent", "target", t.String(), "error", bad.Message)
	}
	if bad != nil || t.stopped || ctx.Err() != nil {
		return nil, ledger.Amount{}, nil
	}
	held, err := t.ledger.Reserve(time.Now(), ledger.WorstCase(t.price, p.size(), q.maxTokens))
	if err != nil {
		if !errors.Is(err, ledger.ErrCapReached) {
			t.Log.Error("a probe was not sent, since its spending cannot be kept", "error", err)
		}
		return nil, ledger.Amount{}, nil
	}

	req.Provider, req.Arrived, req.Transcript = t.Provider, time.Now(), &strings.Builder{}
	req.Annotate = func(done *record.Record) {
		done.Probe, done.Reason = p.name, "a probe whose prefix is the same each time"
		if cold {
			done.Reason = "a probe whose prefix is new to the cache"
		} else if s.greedy {
			done.AnswerHash = answerHash(done, req.Transcript.String(), q.maxTokens)
		}
		r = new(*done) // the record is no longer ours once this returns
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(t.settings.Timeout), upstream.ErrTimeLimit)
	defer cancel()
	out := &sink{header: http.Header{}, room: replyRoom + roomPerToken*q.maxTokens}
	t.Engine.Do(ctx, req, out)

	cost = ledger.Spent(r, held.Amount)
	if err := t.ledger.Settle(held, cost); err != nil {
		t.Log.Error("a probe counts at its worst case, since its cost cannot be kept", "error", err)
	}
	if t.stopped = out.room < 0 || cost.Tokens > held.Tokens || held.USD > 0 && cost.USD > held.USD; t.stopped {
		t.Log.Error("probes of this target are stopped until a restart: it went past the output cap or its price, so the daily cap could not hold",
			"target", t.String(), "id", r.ID)
	}
	return r, cost, out.refusal
}

// answerHash returns "" unless the answer can be compared with others. One that
// the cap cut short after some thinking ends wherever the thinking left it room.
func answerHash(r *record.Record, transcript string, maxTokens int64) string {
	answer := wire.AnswerIn(transcript)
	if r.Outcome != record.OK || answer == "" || r.OutputTokens.V >= maxTokens && r.Thinking != record.NoThinking {
		return ""
	}
	return digest(answer)
}
