package prewarm

import (
	"context"
	"errors"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/ledger"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
)

const (
	timeLimit = time.Minute
	// A copy is left alone for a short rest after a failure, and a long one once warming it has proved useless.
	shortRest, longRest = 5 * time.Minute, 6 * time.Hour
)

// send makes a warm-up, and notes what came of it.
func (w *Warmer) send(ctx context.Context, st *stock, u warmUp) {
	rec, special, err := w.call(ctx, st, u)
	st.mu.Lock()
	defer st.mu.Unlock()
	s, now := u.shelf, time.Now()
	s.sending = false
	rest := func(d time.Duration, why string, detail ...any) {
		s.resting = now.Add(d)
		w.log.Warn("warm-ups of a prefix are paused: "+why, append(detail, "route", st.name, "target", s.String(), "prefix", u.hash, "for", d)...)
	}
	switch {
	case errors.Is(err, ledger.ErrCapReached):
		s.resting = now.Add(shortRest)
		if today := now.In(w.cfg.Timezone.Location).Format(time.DateOnly); st.capNoted != today {
			st.capNoted = today
			w.log.Warn("a warm-up that would pay was not sent, as cache.prewarm.daily_usd has no room for it", "route", st.name)
		}
	case err != nil:
		rest(longRest, err.Error())
	case rec.Outcome == record.Cancelled:
	case rec.Outcome == record.ClientError && special:
		s.plain = true
	case rec.Outcome == record.ClientError, rec.Outcome == record.Rejected:
		rest(longRest, "one was refused", "id", rec.ID)
	case rec.Outcome != record.OK && rec.Outcome != record.NoAnswer:
		rest(shortRest, "one failed", "id", rec.ID)
	default:
		if s.learn(rec, u.warm); s.misses >= 2 {
			s.misses = 0
			rest(longRest, "the target did not keep it", "id", rec.ID)
		}
	}
}

// learn takes in a warm-up that was answered, and that should have found the prefix if warm.
func (s *shelf) learn(rec *record.Record, warm bool) {
	if rec.At.After(s.renewed) {
		s.renewed = rec.At
	}
	held := rec.CachedTokens.V + rec.CacheWriteTokens.V
	if held > 0 {
		s.tokens = held
	}
	if rec.CachedTokens.V > 0 {
		s.misses = 0
	} else if warm {
		s.misses++
	}
}

// call returns the warm-up's record, and whether it took the provider's own form.
func (w *Warmer) call(ctx context.Context, st *stock, u warmUp) (rec *record.Record, special bool, err error) {
	to := u.shelf.Target
	req, err := w.engine.FitPrefix(st.name, u.stem, u.header, u.key, to)
	if err != nil {
		return nil, false, err
	}
	if special, err = cheapen(&req.Request, to.Model, w.cfg.Rules(to), u.plain); err != nil {
		return nil, false, err
	}
	price := w.cfg.Price(to)
	worst := ledger.WorstCase(price, len(req.Body), smallCap)
	if u.stem.Lifetime >= time.Hour {
		all := record.Some(int64(worst.Tokens))
		usage := record.Usage{InputTokens: all, CacheWriteTokens: all, OutputTokens: record.Some[int64](smallCap)}
		worst.USD = max(worst.USD, price.Cost(catalog.Bill{Usage: usage, HourWrites: all.V}).V)
	}
	held, err := st.ledger.Reserve(time.Now(), worst)
	if err != nil {
		return nil, false, err
	}

	req.Arrived = time.Now()
	req.Annotate = func(done *record.Record) {
		done.Route, done.PrefixHash, done.Reason = st.name, u.hash, u.bet.String()
		rec = new(*done) // the record is no longer ours once this returns
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, upstream.ErrTimeLimit)
	defer cancel()
	w.engine.Do(ctx, req, &engine.Buffer{Discard: true})

	cost := ledger.Spent(rec, worst)
	if err := st.ledger.Settle(held, cost); err != nil {
		w.log.Error("a warm-up counts at its worst case, since its cost cannot be kept", "error", err)
	}
	if cost.USD > worst.USD {
		return nil, false, errors.New("one cost more than its worst case, so the daily cap could not hold")
	}
	return rec, special, nil
}
