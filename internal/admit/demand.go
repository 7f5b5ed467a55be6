package admit

import (
	"sync"
	"time"
)

// demandPeriod is how long the most calls at once are remembered: for between one and two of these.
const demandPeriod = 10 * time.Minute

// Demand follows how many live calls have lately wanted a provider's slots at once.
type Demand struct {
	mu             sync.Mutex
	open           int64
	since          time.Time
	most, previous int64
}

// Add counts a call that begins, with 1, or ends, with -1.
func (d *Demand) Add(n int64, now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.turn(now)
	d.open += n
	d.most = max(d.most, d.open)
}

func (d *Demand) turn(now time.Time) {
	if age := now.Sub(d.since); age >= demandPeriod {
		d.previous = d.most
		if age >= 2*demandPeriod {
			d.previous = d.open
		}
		d.since, d.most = now, d.open
	}
}

// Spare returns how many of some slots jobs may take. A job keeps its slot until it
// ends, so live calls are left what they have lately needed, and one more of four or more.
func (d *Demand) Spare(slots int64, now time.Time) int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.turn(now)
	return max(slots-max(d.most, d.previous)-min(slots/4, 1), 0)
}
