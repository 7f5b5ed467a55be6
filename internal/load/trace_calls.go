package load

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hourgate/hourgate/internal/record"
)

// A call is what a replay keeps of a record.
type call struct {
	at              time.Time
	input, output   int64
	cached          record.Opt[int64]
	prefix, session uint64 // hashes; a session of 0 is none
}

// A callLog gathers records for a trace.
type callLog struct {
	calls     []call
	simulated bool
}

func (l *callLog) add(r *record.Record) error {
	if r.At.IsZero() {
		return nil
	}
	if len(l.calls) == MaxCalls {
		return errTooLong
	}
	c := call{at: r.At, input: max(r.InputTokens.V, 0), output: max(r.OutputTokens.V, 0), cached: r.CachedTokens, prefix: xxhash.Sum64String(r.PrefixHash)}
	if r.OutputTokens.Valid && r.Outcome == record.OK {
		c.output = max(c.output, 1)
	}
	if r.Session != "" {
		c.session = xxhash.Sum64String("session " + r.Session)
	}
	l.calls, l.simulated = append(l.calls, c), l.simulated || r.Simulated
	return nil
}

// trace infers what the prompts shared, since no record holds one. A system prompt is as long as
// the least that was ever cached of it. Beyond that a call shares what was cached for it, and a
// turn of a session also what was cached for the next turn, or everything if the log does not say.
func (l *callLog) trace() *Trace {
	slices.SortStableFunc(l.calls, func(a, b call) int { return a.at.Compare(b.at) })
	system := map[uint64]int64{}
	for _, c := range l.calls {
		if n := c.cached.V; n > 0 {
			system[c.prefix] = min(n, cmp.Or(system[c.prefix], n))
		}
	}
	t := &Trace{Start: l.calls[0].at, Simulated: l.simulated, shots: make([]Shot, len(l.calls))}
	nextCached := map[uint64]int64{} // by session
	for i, c := range slices.Backward(l.calls) {
		shared, rest := c.cached.V, c.prefix+1
		if c.session != 0 {
			if !c.cached.Valid {
				shared = c.input
			}
			shared, nextCached[c.session], rest = max(shared, nextCached[c.session]), shared, c.session
		}
		t.shots[i] = Shot{At: c.at.Sub(t.Start), Input: c.input, Output: c.output}
		if opening := system[c.prefix]; shared > 0 {
			t.shots[i].Shared = []Block{{c.prefix, opening}, {rest, max(shared-opening, 0)}}
		}
	}
	t.finish()
	return t
}
