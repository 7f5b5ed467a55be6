package capacity

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hourgate/hourgate/internal/insight/figure"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// Time is counted in whole ticks, so that a call which ends as another arrives
// hands over its worker with no rounding between them.
const tick = 100 * time.Microsecond

func ticks(d time.Duration) int64 { return int64(d / tick) }

func millis[T int64 | float64](n T) float64 { return math.Round(float64(n)) / 10 }

// The limits, which bound the memory.
const (
	maxGroups   = 200 // later names share one more
	maxHours    = 50_000
	maxDuration = 24 * time.Hour
)

// ErrTooLong means that the calls are spread over too many hours.
var ErrTooLong = errors.New("the calls fall in more than 50,000 different hours; narrow the range with --since and --until")

// everything is the group that each call is in, beside its own.
const everything = 0

// A ledger has the load of each group in every hour, and the calls of the busiest hours.
type ledger struct {
	*Options
	names  []string // of the groups
	groups map[groupKey]int
	hours  map[int64]*hour

	room, kept int // in calls

	figure.Extent       // of the arrivals
	untimed, unmeasured int64
	grain               time.Duration // that every arrival is a multiple of, up to an hour
}

type groupKey struct{ route, provider, model string }

type hour struct {
	start time.Time
	loads []load // by group
	calls []call
	whole bool // whether calls has them all
}

type load struct {
	calls int64
	held  float64 // the ticks for which they held a worker
}

type call struct {
	after, held uint32 // in ticks, the first from the start of its hour
	group       uint16
}

func newLedger(o *Options, room int) *ledger {
	return &ledger{Options: o, names: []string{"all"}, groups: map[groupKey]int{}, hours: map[int64]*hour{}, room: room, grain: time.Hour}
}

func (l *ledger) group(route, provider, model string) int {
	key := groupKey{provider: provider, model: model}
	if l.By == ByRoute || l.By == "" && route != "" {
		key = groupKey{route: route}
	}
	group, ok := l.groups[key]
	switch {
	case ok:
		return group
	case len(l.groups) < maxGroups:
		key = groupKey{strings.Clone(key.route), strings.Clone(key.provider), strings.Clone(key.model)}
		l.groups[key] = len(l.names)
		l.names = append(l.names, cmp.Or(key.route, story.Target(key.provider, key.model), "unnamed"))
	case len(l.names) == maxGroups+1:
		l.names = append(l.names, rollup.Other)
	}
	return len(l.names) - 1
}

// hourAt returns nil if there is no room for another hour.
func (l *ledger) hourAt(at time.Time) *hour {
	start := profile.HourStart(at, l.Zone)
	h := l.hours[start.Unix()]
	if h == nil && len(l.hours) < maxHours {
		h = &hour{start: start, whole: true}
		l.hours[start.Unix()] = h
	}
	return h
}

func (h *hour) load(group int) load {
	if group < len(h.loads) {
		return h.loads[group]
	}
	return load{}
}

func (h *hour) charge(group int, more load) {
	if group >= len(h.loads) {
		h.loads = append(h.loads, make([]load, group+1-len(h.loads))...)
	}
	for _, g := range [...]int{everything, group} {
		h.loads[g] = load{h.loads[g].calls + more.calls, h.loads[g].held + more.held}
	}
}

// held returns for how many ticks a call held a worker, however it ended. Its wait in
// Hourgate's own queue is left out, as that is what a replay works out anew.
func held(r *record.Record) (uint32, bool) {
	total, ok := r.TotalMS.Get()
	if !ok || !(total >= 0 && total <= float64(maxDuration.Milliseconds())) {
		return 0, false
	}
	if r.QueueMS.V > 0 {
		total -= r.QueueMS.V
	}
	return uint32(max(math.Round(total*float64(ticks(time.Millisecond))), 1)), true
}

// add enters a call that arrived in h.
func (l *ledger) add(h *hour, r *record.Record) {
	length, ok := held(r)
	if !ok {
		l.unmeasured++
		return
	}
	group, after := l.group(r.Route, r.Provider, r.Model), r.At.Sub(h.start)
	h.charge(group, load{1, float64(length)})
	l.Reach(r.At)
	for rest := after; rest%l.grain != 0; { // Euclid's algorithm
		rest, l.grain = l.grain, rest%l.grain
	}
	if h.whole {
		h.calls, l.kept = append(h.calls, call{uint32(ticks(after)), length, uint16(group)}), l.kept+1
	}
}

func (l *ledger) drop(h *hour) {
	l.kept -= len(h.calls)
	h.calls, h.whole = nil, false
}

// A ranked hour has the most that it comes to of any group's busiest hour. So a small
// route's night counts for as much as a large one's noon.
type ranked struct {
	*hour
	share float64
}

func (l *ledger) busiestFirst() []ranked {
	peaks := make([]float64, len(l.names))
	for _, h := range l.hours {
		for group, load := range h.loads {
			peaks[group] = max(peaks[group], load.held)
		}
	}
	all := make([]ranked, 0, len(l.hours))
	for _, h := range l.hours {
		r := ranked{hour: h}
		for group, load := range h.loads {
			if load.held > 0 {
				r.share = max(r.share, load.held/peaks[group])
			}
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(b.load(everything).held, a.load(everything).held), a.start.Compare(b.start))
	})
	return all
}

// inOrder sorts the hours, and the calls in each. Calls that came together go
// longest first, so that the order of a file's rows changes nothing.
func (l *ledger) inOrder() []*hour {
	for _, h := range l.hours {
		slices.SortFunc(h.calls, func(a, b call) int { return cmp.Or(cmp.Compare(a.after, b.after), cmp.Compare(b.held, a.held)) })
	}
	return slices.SortedFunc(maps.Values(l.hours), func(a, b *hour) int { return a.start.Compare(b.start) })
}

// together returns the share of the kept calls that arrived with the one before. They must be in order.
func (l *ledger) together() float64 {
	var n float64
	for _, h := range l.hours {
		for i := 1; i < len(h.calls); i++ {
			if h.calls[i].after == h.calls[i-1].after {
				n++
			}
		}
	}
	return n / float64(max(l.kept, 1))
}
