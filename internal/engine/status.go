package engine

import (
	"fmt"
	"time"

	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/route"
)

// The states in which calls pass a target over, whatever routing makes of it.
const (
	rateLimited route.State = "rate limited"
	passedOver  route.State = "passed over"
)

// Status returns how each route's targets stand on this replica.
func (e *Engine) Status(now time.Time) []route.Status {
	routes := e.table.Status(now)
	for _, r := range routes {
		for i, t := range e.opts.Config.Routes[r.Route].All() {
			s := &r.Targets[i]
			switch standing := e.quotas.Check(e.quotaOf(t), 0, now); {
			case standing.Wait > 0:
				s.State, s.Detail = rateLimited, fmt.Sprintf("it asked for a wait, of which %v is left", roundUp(standing.Wait))
			case standing.Doubt != "":
				s.State, s.Detail = passedOver, standing.Doubt
			case e.breakers[t].IsOpen():
				s.State, s.Detail = passedOver, "it keeps failing, so its breaker lets only trials through"
			}
		}
	}
	return routes
}

// OpenBreakers says, of each target that has a breaker, whether it is open.
func (e *Engine) OpenBreakers() map[config.Target]bool {
	open := map[config.Target]bool{}
	for t, b := range e.breakers {
		open[t] = b.IsOpen()
	}
	return open
}

// Queues says how full the queue of each provider with a limit is.
func (e *Engine) Queues() map[string]admit.Fill {
	queues := map[string]admit.Fill{}
	for name, gate := range e.gates {
		queues[name] = gate.Fill()
	}
	return queues
}
