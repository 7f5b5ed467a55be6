// Package plan decides when, where and by which lane waiting jobs run, and says why.
// It reads no clock, file or network. docs/planner.md has the method.
package plan

import (
	"math"
	"time"

	"github.com/hourgate/hourgate/internal/record"
)

// Slot is the width of the spans that work is shared among.
const Slot = 15 * time.Minute

// horizon is how many slots a plan looks ahead. A week has every hour that a forecast tells apart.
const horizon = int(7 * 24 * time.Hour / Slot)

// Work is some jobs that are alike.
type Work struct {
	Count               int64
	Tokens              int64 // of input, in each
	FinishBy, NotBefore time.Time
	// Options are the targets that may serve it, in order of preference.
	Options []Option
	// Spares are tried, in order, when every option is sagging.
	Spares []Option
	// Hold, if set, says why it is not to wait for a better time.
	Hold string
	// Ordered keeps it at the first target that is well, whatever the others cost.
	Ordered bool
}

// An Option is a target, and the cheaper ways in which it can take some work.
type Option struct {
	*Outlook
	Batch   bool
	NoBatch string             // why not, if that is worth saying
	Tiers   map[string]float64 // to their shares of the price
}

// A Share is some of the jobs of a [Work], and their place in the plan.
type Share struct {
	Count  int64
	Lane   record.Lane
	Target string
	Tier   string
	// Urgent is set if they have no time to lose.
	Urgent bool
	Slot   time.Time
	Reason string

	from, to time.Time // when they start
	before   int64     // the jobs that were in the slot already
	choice   *choice
}

// Start returns when the nth job of s is to start. Jobs fall evenly over a slot however they were added.
func (s *Share) Start(n int64) time.Time {
	_, phase := math.Modf(float64(s.before+n) * (math.Phi - 1))
	return s.from.Add(time.Duration(phase * float64(s.to.Sub(s.from))))
}

// A Board is the plan at one moment: how much each provider is to do in each slot.
// It is not safe for concurrent use.
type Board struct {
	now   time.Time
	first time.Time // the start of the slot that holds now
	zone  *time.Location
	loads map[string]*[horizon]int64 // by provider
	hours map[*Outlook]*hours
}

// NewBoard returns an empty Board. Its reasons give times in zone.
func NewBoard(now time.Time, zone *time.Location) *Board {
	return &Board{now: now, first: now.Truncate(Slot), zone: zone, loads: map[string]*[horizon]int64{}, hours: map[*Outlook]*hours{}}
}

// Advance moves the board on to now, and reports whether that is still in its first slot. If not, it needs replacing.
func (b *Board) Advance(now time.Time) bool {
	b.now = now
	return now.Truncate(Slot).Equal(b.first)
}

// index returns the number of the slot that holds t. Work that is overdue counts in the first.
func (b *Board) index(t time.Time) int {
	return int(min(max(t.Sub(b.first)/Slot, 0), time.Duration(horizon-1)))
}

func (b *Board) start(i int) time.Time { return b.first.Add(time.Duration(i) * Slot) }

func (b *Board) load(provider string) *[horizon]int64 {
	if b.loads[provider] == nil {
		b.loads[provider] = new([horizon]int64)
	}
	return b.loads[provider]
}

// Count adds shares that were planned before to the board.
func (b *Board) Count(shares []Share) { b.count(shares, 1) }

func (b *Board) count(shares []Share, sign int64) {
	for i := range shares {
		if s := &shares[i]; s.Lane != record.Batch {
			b.load(providerOf(s.Target))[b.index(s.Slot)] += sign * s.Count
		}
	}
}

// Place plans some work, and adds it to the board. The shares are in the order of their starts.
func (b *Board) Place(w *Work) []Share {
	c := b.choices(w)
	shares := c.fill()
	c.explain(shares)
	return shares
}

// What a new plan must gain to replace one that still holds. Without this, jobs would move with every wobble of a forecast.
const worthCost, worthSpeed = 0.98, 0.9

// Review returns a new plan for work whose shares are on the board, or nil if they are to stay.
func (b *Board) Review(w *Work, current []Share) []Share {
	b.count(current, -1)
	c := b.choices(w)
	shares := c.fill()
	if was, holds := c.worth(current); holds {
		if is, _ := c.worth(shares); is.cost >= worthCost*was.cost && (is.cost > sameCost*was.cost || is.speed >= worthSpeed*was.speed) {
			b.count(shares, -1)
			b.count(current, 1)
			return nil
		}
	}
	c.explain(shares)
	return shares
}
