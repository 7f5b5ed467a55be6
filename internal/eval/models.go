package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/caller"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/eval/suite"
	"github.com/hourgate/hourgate/internal/insight/story"
	"github.com/hourgate/hourgate/internal/pause"
	"github.com/hourgate/hourgate/internal/profile"
	"github.com/hourgate/hourgate/internal/promptcache"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/trial"
	"github.com/hourgate/hourgate/internal/wire"
)

// DefaultEmbedder is promptfoo's.
const DefaultEmbedder = "openai:embedding:text-embedding-3-large"

// Models makes a run's calls, within its cap. It is a [grade.Models], and is safe for concurrent use.
type Models struct {
	Purse caller.Purse

	cfg             *config.Config
	caller          *caller.Caller
	judge, embedder suite.Provider
	tags            map[string]string

	bound  sync.Map // *suite.Provider to *suite.Model
	capped atomic.Bool
}

// NewModels returns Models whose records are tagged with a run's id. The judge must be named.
func NewModels(cfg *config.Config, c *caller.Caller, run string, j Judges, capUSD record.Opt[float64]) *Models {
	return &Models{
		Purse: caller.Purse{Cap: capUSD}, cfg: cfg, caller: c, tags: map[string]string{"eval": run},
		judge: suite.Provider{ID: j.Judge}, embedder: suite.Provider{ID: cmp.Or(j.Embedder, DefaultEmbedder)},
	}
}

func (m *Models) bind(p *suite.Provider) (*suite.Model, error) {
	if model, ok := m.bound.Load(p); ok {
		return model.(*suite.Model), nil
	}
	model, err := p.Bind(m.cfg, m.caller.IsRemote())
	if err == nil {
		m.bound.Store(p, model)
	}
	return model, err
}

// UsualOutput is the tokens that an answer is taken to have, for estimates, unless its cap is lower.
const UsualOutput = 500

// estimate is null if the price is unknown.
func (m *Models) estimate(model *suite.Model, input, output int64) record.Opt[float64] {
	return m.caller.Estimate(model.Dialect, model.Name, input, min(output, cmp.Or(model.MaxTokens(), output)))
}

const (
	maxTries     = 4
	firstBackoff = 500 * time.Millisecond // it doubles with each try
	callTime     = 30 * time.Minute       // for a provider that never answers
)

// call makes a request, and makes it again after a failure that may pass. Its error is ctx's or [caller.ErrCapReached].
func (m *Models) call(ctx context.Context, model *suite.Model, request *wire.Request) (*caller.Reply, error) {
	// What is set aside is the most that the answer can cost, where it has a cap.
	estimate := m.estimate(model, promptcache.EstimateTokens(request), cmp.Or(model.MaxTokens(), 4*UsualOutput)).V
	for try := 1; ; try++ {
		reply, err := m.caller.DoWithin(ctx, &m.Purse, estimate, callTime, &engine.Request{Request: *request, Tags: m.tags})
		if err != nil {
			m.capped.Store(true)
			return nil, err
		}
		if _, failed := profile.Judge(reply.Outcome); !failed && reply.Status.V != http.StatusTooManyRequests || try == maxTries {
			return reply, ctx.Err()
		}
		if err := pause.For(ctx, max(reply.RetryAfter, firstBackoff<<(try-1))); err != nil {
			return nil, err
		}
	}
}

// Withheld reports whether a grade may lack a call that the cap refused. That is no error of the answer's or the judge's.
// A case that fails without that call would still have the wrong score.
func (m *Models) Withheld(g *trial.Grade) bool {
	return m.capped.Load() && slices.ContainsFunc(g.Checks, func(c trial.Check) bool { return c.Verdict == trial.Error })
}

// failure says why a call gave no answer, or returns nil.
func failure(r *record.Record) error {
	if r.Outcome == record.OK || r.Outcome == record.NoAnswer {
		return nil
	}
	text := story.Outcome(r.Outcome)
	if r.Status.V >= 300 {
		text += fmt.Sprintf(" (HTTP %d)", r.Status.V)
	}
	if r.Error != "" {
		text += ": " + r.Error
	}
	return errors.New(text)
}

// consult makes one of a grader's calls.
func (m *Models) consult(ctx context.Context, p *suite.Provider, build func(*suite.Model) (*wire.Request, error)) (*suite.Model, *caller.Reply, error) {
	model, err := m.bind(p)
	if err != nil {
		return nil, nil, err
	}
	request, err := build(model)
	if err != nil {
		return nil, nil, err
	}
	reply, err := m.call(ctx, model, request)
	if err != nil {
		return nil, nil, err
	}
	return model, reply, failure(reply.Record)
}

// Ask implements [grade.Models].
func (m *Models) Ask(ctx context.Context, p *suite.Provider, prompt string) (text, target string, err error) {
	model, reply, err := m.consult(ctx, cmp.Or(p, &m.judge), func(model *suite.Model) (*wire.Request, error) { return model.Request(prompt, suite.Settings{}) })
	if err != nil {
		return "", "", err
	}
	switch reply.FinishReason {
	case "length", "max_tokens", "max_output_tokens", "MAX_TOKENS":
		return "", reply.Target(), errors.New("its reply was cut off at the output cap")
	}
	return model.Text(reply.Body), reply.Target(), nil
}

// Embed implements [grade.Models].
func (m *Models) Embed(ctx context.Context, p *suite.Provider, text string) (vector []float64, target string, err error) {
	model, reply, err := m.consult(ctx, cmp.Or(p, &m.embedder), func(model *suite.Model) (*wire.Request, error) { return model.EmbedRequest(text) })
	if err != nil {
		return nil, "", err
	}
	vector, err = model.Vector(reply.Body)
	return vector, reply.Target(), err
}
