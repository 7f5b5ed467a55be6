// Package hops says which of the proxies in front of Hourgate would cut a route's calls.
package hops

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/source"
	"github.com/hourgate/hourgate/internal/record"
)

// A Result compares each hop with each route.
type Result struct {
	Hops   []Hop     `json:"hops"`
	Routes []Verdict `json:"routes"`
}

// A Hop has the limits that were compared. Null is none.
type Hop struct {
	Name        string              `json:"name"`
	FirstByteMS record.Opt[float64] `json:"first_byte_ms"`
	IdleMS      record.Opt[float64] `json:"idle_ms"`
	TotalMS     record.Opt[float64] `json:"total_ms"`
	Buffers     bool                `json:"buffers"`
}

// A Verdict is about a route's streamed calls, or its plain ones.
type Verdict struct {
	Route  string `json:"route"` // "" for calls that name no route
	Stream bool   `json:"stream"`

	// Basis says whether the times are the p99 of Calls, or what the route's settings allow.
	Basis     Basis `json:"basis"`
	Calls     int64 `json:"calls"`
	Simulated bool  `json:"simulated"`
	// SilenceMS is the longest as it leaves Hourgate, with keepalives. Null is not known.
	SilenceMS record.Opt[float64] `json:"silence_ms"`
	TotalMS   record.Opt[float64] `json:"total_ms"`

	// Cuts has the limits that those times reach, shortest first.
	Cuts []Cut `json:"cuts"`
	// Nearest is the shortest limit that a longer call would reach, if there is no cut.
	Nearest *Limit `json:"nearest"`
}

// A Basis says where a verdict's times are from.
type Basis string

// The bases.
const (
	FromHistory Basis = "history"
	FromConfig  Basis = "config"
)

// A Limit is one timeout of one hop.
type Limit struct {
	Hop     string  `json:"hop"`
	Kind    Kind    `json:"kind"`
	LimitMS float64 `json:"limit_ms"`
}

// A Kind says what a limit times.
type Kind string

// The kinds of limit. That on the first byte is an idle one.
const (
	Idle  Kind = "idle"
	Total Kind = "total"
)

// A Cut is a limit that is reached.
type Cut struct {
	Limit
	ReachedMS float64 `json:"reached_ms"`
	Cause     string  `json:"cause"`
	Remedy    string  `json:"remedy"`

	Keys  []string `json:"-"` // of the route, if the remedy has any
	Calls float64  `json:"-"` // that reach the limit; only [Judge] counts them
}

// reach is the share of a limit that counts as all of it. A hop starts its clock before
// Hourgate does, so the calls that it already cuts are recorded as a little shorter.
const reach = 0.98

// Compare judges each route by its history, or by its settings where it has none.
func Compare(cfg *config.Config, history History) *Result {
	result := &Result{Routes: []Verdict{}}
	for _, h := range cfg.Hops {
		result.Hops = append(result.Hops, Hop{h.Name, known(millis(cmp.Or(h.FirstByte, h.Idle))), known(millis(h.Idle)), known(millis(h.Total)), h.Buffers})
	}
	for _, name := range append(slices.Sorted(maps.Keys(cfg.Routes)), "") {
		for _, stream := range []bool{true, false} {
			j := judge{Verdict: Verdict{Route: name, Stream: stream, Basis: FromConfig, Cuts: []Cut{}}, route: cfg.Routes[name]}
			w := allowed(cfg, &j.route, stream)
			if calls, simulated := history.of(name, stream); len(calls) > 0 {
				var count float64
				w, count = p99(calls)
				j.Basis, j.Calls, j.Simulated = FromHistory, figure.Whole(count), simulated
			} else if name == "" && len(cfg.Routes) > 0 {
				continue
			}
			j.pass(cfg.Hops, w)
			result.Routes = append(result.Routes, j.Verdict)
		}
	}
	return result
}

// Judge passes some calls of a route, all streamed or all plain, through some hops.
func Judge(hops []config.Hop, route config.Route, stream bool, each func(source.Visitor)) Verdict {
	fresh := judge{Verdict: Verdict{Stream: stream, Basis: FromHistory}, route: route}
	var calls []weighted
	reached := map[Limit]float64{}
	each(func(rec *record.Record, weight float64) {
		if !isTimed(rec) {
			return
		}
		calls = append(calls, weighted{waitsOf(rec, &route), weight})
		one := fresh
		one.pass(hops, calls[len(calls)-1].waits)
		for _, c := range slices.CompactFunc(one.Cuts, func(a, b Cut) bool { return a.Limit == b.Limit }) {
			reached[c.Limit] += weight
		}
	})
	w, count := p99(calls)
	fresh.Calls = figure.Whole(count)
	fresh.pass(hops, w)
	for i, c := range fresh.Cuts {
		fresh.Cuts[i].Calls = reached[c.Limit]
	}
	return fresh.Verdict
}

func millis(l config.HopLimit) float64 { return config.Limit(l.V).MS() }

func known(ms float64) record.Opt[float64] { return record.Opt[float64]{V: ms, Valid: ms > 0} }

type judge struct {
	Verdict
	route config.Route
	// buffer is the nearest hop so far that passes on only whole replies.
	buffer *config.Hop
}

// pass follows a reply from Hourgate to the client.
func (j *judge) pass(hops []config.Hop, w waits) {
	keepalive := wait{config.Limit(j.route.KeepaliveEvery(j.Stream)).MS(), "the time between keepalives"}
	if keepalive.ms > 0 && !j.Stream && w.first.ms > keepalive.ms {
		w.later = keepalive // padding splits the one wait
	}
	w.first, w.silence = w.first.atMost(keepalive), w.silence.atMost(keepalive)
	if w.later.ms > 0 {
		w.later = w.later.atMost(keepalive)
	}
	j.SilenceMS, j.TotalMS = known(w.silence.ms), known(w.total.ms)
	for _, h := range slices.Backward(hops) {
		if h.FirstByte.Valid {
			j.compare(&h, Idle, h.FirstByte, w.first)
			j.compare(&h, Idle, h.Idle, w.later)
		} else {
			j.compare(&h, Idle, h.Idle, w.silence)
		}
		if j.compare(&h, Total, h.Total, w.total); h.Buffers {
			whole := wait{w.total.ms, w.total.cause + " (buffered by " + h.Name + ")"}
			j.buffer, w = &h, waits{first: whole, silence: whole, total: w.total}
		}
	}
	slices.SortStableFunc(j.Cuts, func(a, b Cut) int { return cmp.Compare(a.LimitMS, b.LimitMS) })
	if len(j.Cuts) > 0 {
		j.Nearest = nil
	}
}

func (j *judge) compare(h *config.Hop, kind Kind, of config.HopLimit, w wait) {
	limit := Limit{h.Name, kind, millis(of)}
	keepalive := config.Limit(j.route.KeepaliveEvery(j.Stream)).MS()
	keptAlive := kind == Idle && j.buffer == nil && keepalive > 0 && keepalive < reach*limit.LimitMS
	switch {
	case limit.LimitMS == 0, keptAlive:
	case w.ms >= reach*limit.LimitMS:
		remedy, keys := j.remedy(h, limit)
		j.Cuts = append(j.Cuts, Cut{Limit: limit, ReachedMS: w.ms, Cause: w.cause, Remedy: remedy, Keys: keys})
	case j.Nearest == nil || limit.LimitMS < j.Nearest.LimitMS:
		j.Nearest = &limit
	}
}
