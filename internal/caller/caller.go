// Package caller lets evals and load make calls: by an engine of their own to the
// config's providers, or to one URL, which may be a running Hourgate's.
package caller

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/wire/dialects"
	"github.com/hourgate/hourgate/internal/wire/neutral"
)

// A Caller is safe for concurrent use.
type Caller struct {
	engine *engine.Engine
	cfg    *config.Config
	table  *route.Table // of cfg
	source record.Source
	// remote has an engine for each source, if the calls go to a URL.
	remote map[record.Source]*engine.Engine
}

// New returns a Caller whose calls go through an engine, and are recorded as from a source.
func New(cfg *config.Config, e *engine.Engine, source record.Source) *Caller {
	return &Caller{engine: e, cfg: cfg, table: e.Routes(), source: source}
}

// IsRemote reports whether the calls go to a URL.
func (c *Caller) IsRemote() bool { return c.remote != nil }

// A Reply is how a call went.
type Reply struct {
	*record.Record
	// Body is the whole reply, unless the request asked for a stream.
	Body []byte
	// RetryAfter is the wait that a refusal asked for, or 0.
	RetryAfter time.Duration
}

// Do makes a call. Its times count from req.Arrived, or from now if that is zero. A request
// for a plain reply is streamed from the provider where it can be, so that it has a first token.
func (c *Caller) Do(ctx context.Context, req *engine.Request) *Reply {
	if req.Arrived.IsZero() {
		req.Arrived = time.Now()
	}
	header := http.Header{}
	dialects.API(req.Dialect).Headers.SetNeeded(header)
	maps.Copy(header, req.Header)
	req.Header = header
	reply, out := new(Reply), &engine.Buffer{Discard: req.Stream}
	req.Source, req.StreamUpstream, req.Annotate = c.source, true, func(r *record.Record) { reply.Record = r }
	said := new(remarks)
	if c.IsRemote() {
		req.Provider, ctx = server, context.WithValue(ctx, overhearer{}, said)
	}
	if c.engine.Do(ctx, req, out) {
		reply.Body = out.Body
	}
	reply.RetryAfter = out.RetryAfter()
	if c.IsRemote() {
		c.attribute(reply.Record, said)
	}
	return reply
}

// Targets returns all that the config says may serve a model's name, the preferred first.
// If it says nothing, that is one with no provider.
func (c *Caller) Targets(d record.Dialect, model string) []config.Target {
	to, refusal := c.table.Resolve(d, model)
	if refusal != nil {
		return []config.Target{{Model: model}}
	}
	return to.Receivers()
}

// Spelling returns how to write a request for a model's name, so that its preferred target takes it.
func (c *Caller) Spelling(d record.Dialect, model string) *neutral.Target {
	first, to := c.Targets(d, model)[0], &neutral.Target{Model: model}
	if p := c.cfg.Providers[first.Provider]; p != nil {
		to.Kind, to.Rules = p.Kind, c.cfg.Rules(first)
	}
	return to
}

// As returns a Caller like c, whose calls are recorded as from another source.
func (c *Caller) As(source record.Source) *Caller {
	other := *c
	other.source = source
	if c.IsRemote() {
		other.engine = c.remote[source]
	}
	return &other
}
