package grade

import (
	"context"
	"errors"
	"fmt"

	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
)

func cost(s *spec) (check, error) {
	most, ok := s.Threshold.Get()
	if !ok || most < 0 {
		return nil, errors.New("it needs a threshold, in dollars")
	}
	return func(_ context.Context, s *subject) (finding, error) {
		if s.Conditions == nil || !s.Conditions.CostUSD.Valid {
			return finding{}, errors.New("the call's cost is not known; give its model a price in the config")
		}
		usd := s.Conditions.CostUSD.V
		return found(usd <= most, "the call cost $%.6f, and the limit is $%g", usd, most), nil
	}, nil
}

// timing returns the kind that holds one of a call's times to a limit.
func timing(what string, measure func(*trial.Conditions) record.Opt[float64]) kind {
	build := func(s *spec) (check, error) {
		most := s.Threshold
		if !most.Valid || most.V < 0 {
			return nil, errors.New("it needs a threshold, in milliseconds or as a duration such as 1.5s")
		}
		return func(_ context.Context, s *subject) (finding, error) {
			if s.Conditions == nil || !measure(s.Conditions).Valid {
				return finding{}, fmt.Errorf("%s was not timed", what)
			}
			ms := measure(s.Conditions).V
			return found(ms <= most.V, "%s took %.0f ms, and the limit is %g ms", what, ms, most.V), nil
		}, nil
	}
	return kind{build: build, traits: suite.Traits{Timed: true}}
}
