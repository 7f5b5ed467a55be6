// Package capacity finds how many workers, each carrying one call at a time, some
// traffic needs: by Little's law, and by replaying its arrivals.
package capacity

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/insight/source"
)

// A Split says by what calls are put in pools.
type Split string

// The splits.
const (
	ByRoute  Split = "route"
	ByTarget Split = "target"
)

// Splits lists them.
var Splits = []Split{ByRoute, ByTarget}

// Options say what the workers must achieve. Start from [DefaultOptions].
type Options struct {
	Zone *time.Location
	By   Split // "" puts a call with its route if it has one, and else with its target

	// In each hour, Percentile percent of the calls may wait no longer than Wait.
	Wait       time.Duration
	Percentile float64

	Growth  float64 // multiplies the rate of arrivals
	Workers int     // a number to try beside those found, unless 0
}

// DefaultOptions asks that 95% of the present traffic waits a second at most.
func DefaultOptions(zone *time.Location) Options {
	return Options{Zone: zone, Wait: time.Second, Percentile: 95, Growth: 1}
}

// Check names the flag that is out of its range.
func (o *Options) Check() error {
	switch {
	case o.Wait < 0 || o.Wait > maxDuration:
		return errors.New("--wait must be from 0s to 1d")
	case !(o.Percentile >= 50 && o.Percentile <= 100):
		return errors.New("--percentile must be from 50 to 100")
	case !(o.Growth >= 0.01 && o.Growth <= 1000):
		return errors.New("--growth must be a factor from 0.01 to 1000, such as 1.5 for half as much again")
	case o.Workers < 0 || o.Workers > 1e7:
		return errors.New("--workers must be from 1 to 10,000,000, or 0 for none")
	}
	return nil
}

// maxKept is the most calls that are replayed, growth included. Each takes 12 bytes.
const maxKept = 5_000_000

// Run sizes one pool for all the calls in set, and one for each route or target.
func Run(ctx context.Context, set *source.Set, o Options) (*Result, error) {
	return run(ctx, set, o, maxKept)
}

func run(ctx context.Context, set *source.Set, o Options, room int) (*Result, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	l := newLedger(&o, room/o.rounds())
	read := l.readFiles
	if set.Store != nil {
		read = l.readStore
	}
	if err := read(ctx, set); err != nil {
		return nil, err
	}
	r := &Result{
		Scope: set.Scope, Timezone: o.Zone.String(), Pools: []*Pool{},
		WaitMS: millis(ticks(o.Wait)), Percentile: o.Percentile, Growth: o.Growth,
	}
	hours := l.inOrder()
	for group := range l.names {
		if group > 0 && len(l.names) == 2 && r.Overall != nil { // the only pool is the overall one
			only := *r.Overall
			only.Name = l.names[group]
			r.Pools = append(r.Pools, &only)
			break
		}
		p, err := l.size(ctx, hours, group)
		if err != nil {
			return nil, err
		}
		if group == everything {
			r.Overall = p
		} else if p != nil {
			r.Pools = append(r.Pools, p)
		}
	}
	slices.SortFunc(r.Pools, func(a, b *Pool) int {
		return cmp.Or(cmp.Compare(b.Peak.MeanInFlight, a.Peak.MeanInFlight), cmp.Compare(a.Name, b.Name))
	})
	r.describe(l)
	return r, nil
}
