package allowance

import (
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/store"
)

func (a *Account) appendUnsent(rows []store.KeyUse, now time.Time) []store.KeyUse {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.After(a.drained) {
		a.advance(now)
	}
	for _, w := range a.windows {
		if u := w.unsent; u != (Use{}) {
			rows = append(rows, store.KeyUse{Key: a.name, Starts: w.starts, Ends: w.ends, Calls: u[Calls], Tokens: u[Tokens], USD: u[USD]})
		}
	}
	return rows
}

// sent notes that the store has taken a row.
func (a *Account) sent(row store.KeyUse) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.windows {
		if w := &a.windows[i]; w.is(row) {
			w.stored, w.unsent = w.stored.plus(UseOf(row)), w.unsent.minus(UseOf(row))
		}
	}
}

// stale is the age past which news of other replicas' calls stays out of the buckets, having partly drained already.
const stale = 5 * SyncEvery

// learn takes the store's sums. Those of a store that has lost some do not lower what is known here.
func (a *Account) learn(sums []store.KeyUse, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range a.windows {
		w := &a.windows[i]
		at := slices.IndexFunc(sums, w.is)
		if at < 0 {
			continue
		}
		for m, sum := range UseOf(sums[at]) {
			others := max(0, sum-w.stored[m])
			w.stored[m] += others
			if w.ends == ever.ends && now.Sub(a.learnt) <= stale {
				a.level[m] += others
			}
		}
	}
	a.learnt = now
}
