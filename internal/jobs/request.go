package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/catalog"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/plan"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/store"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

var errDamaged = errors.New("the job's stored request is damaged")

// request returns the call that a job stands for, as of a time.
func request(j *store.Job, at time.Time) (*engine.Request, error) {
	s, err := parseShape(j.Shape)
	if err != nil {
		return nil, err
	}
	var l labels
	req := &engine.Request{Request: s.endpoint(), Arrived: at, Source: cmp.Or(s.Source, record.Job), Provider: s.Provider, Header: http.Header{}, Key: j.Owner}
	if req.Parse(j.Request) != nil || json.Unmarshal([]byte(j.Labels), &l) != nil {
		return nil, errDamaged
	}
	req.Session, req.Tags = l.Session, l.Tags
	dialects.API(req.Dialect).Headers.SetNeeded(req.Header)
	for name, value := range map[string]string{"Anthropic-Version": s.Version, "Anthropic-Beta": s.Betas, "Openai-Beta": s.Preview, "Traceparent": l.Traceparent} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	req.When.Event = j.EventTime
	req.When.Zone, _ = timenote.ParseZone(l.Timezone) // one that this build does not know gives way to the config's
	if s.Source == record.Eval {
		req.StreamUpstream = true
		return req, nil // it is to meet all that a live call would
	}
	req.Deferral = &engine.Deferral{Reason: j.Reason, Tier: j.Tier, Urgent: j.Kind == store.UrgentQueue}
	if req.When.Asked = j.CreatedAt; j.Tier == catalog.Batch {
		req.Deferral.Within = plan.BatchWindow
	} else if window, background := catalog.BackgroundWindow(j.Tier); background {
		req.Deferral.Within = window
	}
	_ = req.Deferral.Target.UnmarshalText([]byte(j.Target)) // with no target, the route's order holds
	return req, nil
}
