package admit

import "sync"

// maxSaved is how many extra calls a quiet spell can save up.
const maxSaved = 10

// A Ration keeps extra calls to a share of all. It starts with none.
type Ration struct {
	Share float64

	mu    sync.Mutex
	saved float64
}

// Earn counts a call, and reports whether an extra one could be made now.
// Scarcity runs from 0, when no more can be saved, toward 1.
func (r *Ration) Earn() (scarcity float64, enough bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.saved = min(r.saved+r.Share, maxSaved)
	return 1 - r.saved/maxSaved, r.saved >= 1
}

// Spend reports whether an extra call may be made, and counts it.
func (r *Ration) Spend() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.saved < 1 {
		return false
	}
	r.saved--
	return true
}
