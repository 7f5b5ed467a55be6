package hops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
)

// A wait is a length of time in milliseconds, and what fills it. Zero is one that is not known.
type wait struct {
	ms    float64
	cause string
}

func byLength(a, b wait) int { return cmp.Compare(a.ms, b.ms) }

// longest returns the first of the longest.
func longest(all ...wait) wait { return slices.MaxFunc(all, byLength) }

// atMost returns w under a bound. Zero is no bound, and any bound is better known than nothing.
func (w wait) atMost(bound wait) wait {
	if bound.ms > 0 && (w.ms == 0 || bound.ms < w.ms) {
		return bound
	}
	return w
}

// waits are the parts of a call that a hop may time.
type waits struct {
	first   wait // for the first bytes
	later   wait // the longest silence after them
	silence wait // the longer of the two
	total   wait
}

func (w *waits) parts() []*wait { return []*wait{&w.first, &w.later, &w.silence, &w.total} }

// waitsOf returns those of a past call, had it been made on the route as that is now, but with no keepalives.
func waitsOf(rec *record.Record, r *config.Route) (w waits) {
	w.total = wait{rec.TotalMS.V, "the whole call"}
	switch hidden, held := rec.Thinking == record.HiddenThinking, r.Degrades() && (rec.DeadlineMS.Valid || r.Deadline > 0); {
	case !rec.Stream:
		w.first = wait{rec.TotalMS.V, "the wait for a plain reply"}
	case !rec.FirstTokenMS.Valid && rec.Outcome == record.OK: // a log that has only totals
	case !rec.FirstTokenMS.Valid || held && !rec.FirstAnswerMS.Valid:
		w.first = wait{rec.TotalMS.V, "the wait for an answer that never began"}
	case held && rec.FirstAnswerMS.V > rec.FirstTokenMS.V:
		w.first = wait{rec.FirstAnswerMS.V, "thinking that is held back in case the call is degraded"}
	case hidden:
		// The record does not say when a summary broke the silence.
		w.first, w.later = wait{rec.FirstTokenMS.V, "hidden thinking"}, wait{rec.FirstAnswerMS.V - rec.FirstTokenMS.V, "hidden thinking"}
	default:
		w.first = wait{rec.FirstTokenMS.V, "the wait for the first token"}
	}
	if rec.Stream {
		w.later = longest(wait{rec.MaxGapMS.V, "a gap between tokens"}, w.later)
	}
	// A deadline that the route has been given since would have ended the wait.
	if deadline := r.Deadline.MS(); deadline > 0 && !rec.DeadlineMS.Valid {
		flows := (rec.Stream || r.StreamUpstream) && !r.DeadlineCuts && rec.FirstAnswerMS.V <= deadline
		if !flows {
			w.total.ms, w.later.ms = min(w.total.ms, deadline), min(w.later.ms, deadline)
		}
		if !flows || rec.Stream {
			w.first.ms = min(w.first.ms, deadline)
		}
	}
	w.silence = longest(w.first, w.later)
	return w
}

// allowed returns the waits that a route's own settings allow one attempt, with no keepalives.
func allowed(cfg *config.Config, r *config.Route, stream bool) (w waits) {
	setting := func(limit config.Limit, key string) wait { return wait{limit.MS(), key} }
	w.total = setting(r.Deadline, "deadline").atMost(setting(r.Timeouts.Total, "timeouts.total"))
	w.first = w.total
	if stream {
		w.later = setting(r.Timeouts.Stall, "timeouts.stall")
		// Thinking stops the timer of the first token, though it may be hidden or held back.
		thinks := slices.ContainsFunc(r.All(), func(t config.Target) bool { return cfg.Rules(t).Thinking.Default == catalog.Thinks })
		if held := r.Degrades() && r.Deadline > 0; w.total.ms == 0 || !thinks && !held {
			w.first = w.first.atMost(setting(r.Timeouts.FirstToken, "timeouts.first_token"))
		}
	}
	w.silence = longest(w.first, w.later)
	return w
}

// A series is calls of one kind. They are kept apart, or many quick ones would hide a few slow ones.
type series struct {
	route     string
	stream    bool
	simulated bool
	operation record.Operation
}

type weighted struct {
	waits
	weight float64
}

// A History has the waits of recent calls. The zero value has none.
type History struct{ calls map[series][]weighted }

const (
	// Days is how far back history is read.
	Days = 14
	// mostRecords is about the most that are read: a second's worth.
	mostRecords = 100_000
)

// Recall reads users' recent calls to the routes of cfg, and to no route.
func Recall(ctx context.Context, db *store.Store, cfg *config.Config, now time.Time) (History, error) {
	calls := map[series][]weighted{}
	_, err := db.Sample(ctx, store.Filter{Since: now.AddDate(0, 0, -Days), Traffic: true}, mostRecords, func(rec *record.Record, weight float64) {
		r, listed := cfg.Routes[rec.Route]
		if (listed || rec.Route == "") && isTimed(rec) {
			s := series{rec.Route, rec.Stream, rec.Simulated, rec.Operation}
			calls[s] = append(calls[s], weighted{waitsOf(rec, &r), weight})
		}
	})
	if err != nil {
		return History{}, err
	}
	return History{calls}, nil
}

func isTimed(rec *record.Record) bool { return rec.TotalMS.Valid && rec.Outcome != record.Rejected }

// of returns a route's real calls if it has any, and of those its generations if it has any.
func (h History) of(route string, stream bool) (calls []weighted, simulated bool) {
	for _, simulated := range []bool{false, true} {
		for _, operation := range record.Operations {
			if calls := h.calls[series{route, stream, simulated, operation}]; len(calls) > 0 {
				return calls, simulated
			}
		}
	}
	return nil, false
}

// p99 returns for each part the least wait that 99% of the calls keep within, and counts the calls.
func p99(calls []weighted) (w waits, count float64) {
	for _, c := range calls {
		count += c.weight
	}
	for i, part := range w.parts() {
		slices.SortStableFunc(calls, func(a, b weighted) int { return byLength(*b.parts()[i], *a.parts()[i]) })
		above := 0.0
		for _, c := range calls {
			if above += c.weight; above > count/100 {
				*part = *c.parts()[i]
				break
			}
		}
	}
	return w, count
}
