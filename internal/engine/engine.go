// Package engine runs one call, from its admission to its record. Every call to
// a model goes through it, whoever makes it.
package engine

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/admit"
	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/budget"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/timenote"
	"github.com/hourgate/hourgate/internal/translate"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Request is a call to a model. Its body may be reused once the call returns.
type Request struct {
	wire.Request
	Arrived time.Time // with its monotonic reading
	Source  record.Source
	// Provider, if set, gets the request whatever its model's name.
	Provider string

	Header http.Header // without Hourgate's own secrets
	Query  string

	Key, Session string
	Tags         map[string]string
	BeforeMS     record.Opt[float64]
	Deadline     time.Duration    // in place of the route's; BeforeMS counts against either
	When         timenote.Context // for a route that tells the model the time
	Deferral     *Deferral        // set for a job

	// StreamUpstream does for this call what the route's setting does for all.
	StreamUpstream bool

	// These are for Hourgate's own calls. Transcript gets the reply's text, and
	// Annotate may add to the finished record before anything else sees it.
	Transcript *strings.Builder
	Annotate   func(*record.Record)
}

// A Sink receives a reply as it arrives.
type Sink = upstream.Sink

// Options are what an Engine is built from.
type Options struct {
	Config    *config.Config
	Transport http.RoundTripper
	Node      string
	// Record takes each finished record. It must not block.
	Record func(*record.Record)
	// Keys counts what clients' keys use, and is given their limits. It is nil where no client is served.
	Keys *allowance.Book
	// Heedless sends every call, whatever wait the reply to an earlier one asked for.
	Heedless bool
	// ClockDoubt says why the host's wall clock is not to be trusted, or "" if it is. It may
	// be nil. It is asked during calls, so it must not block. The reason may reach a model.
	ClockDoubt func() string
}

// An Engine is safe for concurrent use.
type Engine struct {
	opts      Options
	table     *route.Table
	providers map[string]*upstream.Provider
	gates     map[string]*admit.Gate   // of the providers with a limit
	demands   map[string]*admit.Demand // likewise
	keys      map[string]*limitedKey
	origins   *lru.Cache[string, string]
	origin    func(string) string // [Engine.Origin], made once

	translator    *translate.Translator
	conversations *promptcache.Conversations
	marker        *promptcache.Marker
	notebooks     map[string]*promptcache.Notebook // of the routes with now
	prefixWatcher func(*Request, *record.Record)
	sampler       Sampler
	accounts      map[string]string // by provider
	quotas        *admit.Quotas
	gauging       *atomic.Bool                     // jobs want to know how full the quotas are
	breakers      map[config.Target]*admit.Breaker // of the targets that have an alternative
	hedging       map[string]*admit.Ration         // by route

	learner  *budget.Learner
	holdings *budget.Holdings
	paced    atomic.Int64 // new conversations with a deadline

	clock *causal.Clock
}

// Do runs a call and records it. Whatever happens, sink gets a reply in the
// request's dialect, unless Do returns false: then the reply broke off where no
// error can be put, and the caller must abort it so that it is not taken as whole.
func (e *Engine) Do(ctx context.Context, req *Request, sink Sink) (whole bool) {
	c := e.begin(req, sink)
	defer c.finish()
	defer c.settleTab()
	defer func() { whole = c.keeper.settle(c.rec) && whole }()
	return c.run(ctx)
}

// Reject answers and records a request that could not be read.
func (e *Engine) Reject(req *Request, sink Sink, why *wire.Error) {
	c := e.begin(req, sink)
	defer c.finish()
	c.refuse(record.Rejected, why)
}

// Routes returns the table by which requests are routed.
func (e *Engine) Routes() *route.Table { return e.table }

// Clock returns the hybrid clock that stamps replies and jobs. Its fields may be set before the first request.
func (e *Engine) Clock() *causal.Clock { return e.clock }

// Pace returns what follows the targets' pace, for deadlines.
func (e *Engine) Pace() *budget.Learner { return e.learner }

// Provider returns the provider with a name, or nil.
func (e *Engine) Provider(name string) *upstream.Provider { return e.providers[name] }

// Origin returns the name of the provider that made a stored response, or "" if
// that is no longer known.
func (e *Engine) Origin(responseID string) string {
	if name, _ := e.origins.Get(responseID); e.providers[name] != nil {
		return name
	}
	return ""
}
