package source

import (
	"context"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/rollup"
)

// EachAttempt shows visit the attempts at the filter's target, and other, unless it is nil, the rest.
// A record names the target that served it, so [Set.Each] would hide the failures that another made good.
func (s *Set) EachAttempt(ctx context.Context, visit func(r *record.Record, a *record.Attempt, weight float64), other func(*record.Attempt)) error {
	all, simulated := *s, false
	all.Filter.Provider, all.Filter.Model, all.Filter.Region = "", "", ""
	err := all.Each(ctx, func(r *record.Record, weight float64) {
		for i := range r.Attempts {
			if a := &r.Attempts[i]; s.Selects(a) {
				simulated = simulated || r.Simulated
				visit(r, a, weight)
			} else if other != nil {
				other(a)
			}
		}
	})
	s.Scope.Simulated = simulated
	return err
}

// Selects reports whether an attempt is at the filter's target, which a call's other attempts need not be.
func (s *Set) Selects(a *record.Attempt) bool {
	is := func(got, want string) bool { return want == "" || rollup.Label(got) == rollup.Label(want) }
	return is(a.Provider, s.Filter.Provider) && is(a.Model, s.Filter.Model) && is(a.Region, s.Filter.Region)
}
