package store

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// A Filter selects calls. A field that is zero selects any.
type Filter struct {
	Since, Until time.Time // Since is included, and Until is not

	Route, Provider, Model, Region string

	Source    record.Source
	Traffic   bool // only live and imported calls
	Cache     record.Cache
	Operation record.Operation
	Simulated record.Opt[bool]
}

// Matches leaves out the times.
func (f *Filter) Matches(k *rollup.Key) bool {
	return is(k.Route, f.Route) && is(k.Provider, f.Provider) && is(k.Model, f.Model) && is(k.Region, f.Region) &&
		is(k.Source, f.Source) && is(k.Cache, f.Cache) && is(k.Operation, f.Operation) &&
		(!f.Simulated.Valid || k.Simulated == f.Simulated.V) && (!f.Traffic || k.Source.IsTraffic())
}

// Covers reports whether r is in f's range and went to its target, whatever kind of call it is.
func (f *Filter) Covers(r *record.Record) bool {
	return (f.Since.IsZero() || !r.At.Before(f.Since)) && (f.Until.IsZero() || r.At.Before(f.Until)) &&
		is(r.Route, f.Route) && is(r.Provider, f.Provider) && is(r.Model, f.Model) && is(r.Region, f.Region) && is(r.Cache, f.Cache)
}

func is[T ~string](got, want T) bool { return want == "" || got == rollup.Label(want) }

// conditions returns the SQL for all of q but its times, each part after an AND.
func (q *RecordQuery) conditions() (sql string, args []any) {
	for _, c := range []struct{ column, want string }{
		{"route", q.Route}, {"provider", q.Provider}, {"model", q.Model}, {"region", q.Region},
		{"source", string(q.Source)}, {"cache", string(q.Cache)},
		{"operation", string(q.Operation)}, {"outcome", string(q.Outcome)},
	} {
		if c.want != "" {
			sql, args = sql+" AND "+c.column+" = ?", append(args, rollup.Label(c.want))
		}
	}
	if q.Traffic {
		sql, args = sql+" AND source IN (?, ?)", append(args, string(record.Live), string(record.Import))
	}
	if q.Simulated.Valid {
		sql, args = sql+" AND simulated = ?", append(args, q.Simulated.V)
	}
	return sql, args
}

// A span is a range of stored times. It includes from, and not to.
type span struct{ from, to int64 }

var spanOfAll = span{math.MinInt64, math.MaxInt64}

// spanOf converts the bounds that are set with stored.
func spanOf(since, until time.Time, stored func(time.Time) int64) span {
	s := spanOfAll
	if !since.IsZero() {
		s.from = stored(since)
	}
	if !until.IsZero() {
		s.to = stored(until)
	}
	return s
}

// quarters returns the span of the quarter-hours that start in a range.
func quarters(since, until time.Time) span {
	return spanOf(since, until, func(t time.Time) int64 { return t.Add(time.Second - 1).Unix() })
}
