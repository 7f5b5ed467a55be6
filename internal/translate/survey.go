package translate

import (
	"slices"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Verdict says whether a target can take a request, and at what loss.
type Verdict struct {
	Target    string         `json:"target"`
	Fallback  bool           `json:"fallback"`
	DegradeTo bool           `json:"degrade_to"`
	Fit       bool           `json:"fit"`
	Dialect   record.Dialect `json:"dialect,omitempty"` // in which it would be sent
	Edits     []string       `json:"edits"`
	Reason    string         `json:"reason,omitempty"` // why it cannot
}

// Survey fits a request to each of a route's targets, as a gateway that has just started would.
func Survey(cfg *config.Config, r *wire.Request, route config.Route) (verdicts []Verdict) {
	t, src := New(cfg), &Source{Request: r, Peers: route.Receivers()}
	t.sealing.Store(true) // the request may hold another gateway's seals
	for _, target := range src.Peers {
		v := Verdict{Target: target.String(), Fallback: slices.Contains(route.Fallbacks, target), DegradeTo: target == route.DegradeTo, Edits: []string{}}
		if plan, err := t.Fit(src, target); err != nil {
			v.Reason = err.Error()
		} else {
			v.Fit, v.Dialect, v.Edits = true, plan.Dialect, append(v.Edits, plan.Edits...)
			if plan.Reply != nil {
				v.Edits = v.Edits[1:] // the first only names the dialects
			}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}
