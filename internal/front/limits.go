package front

import (
	"net/http"
	"strings"

	"github.com/hourgate/hourgate/internal/allowance"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/wire"
)

// admitForward holds a request that is passed on unread to its key's limits. If it passes, done must follow.
func (f *front) admitForward(x *exchange, provider string) (done func(), refusal *wire.Error) {
	defer func() { f.engine.CountRefusal(x.key, refusal) }()
	key := f.cfg.Keys[x.key]
	// With no body, a request has no prompt for a model.
	idle := x.r.ContentLength == 0 && (x.r.Method == http.MethodGet || x.r.Method == http.MethodHead || x.r.Method == http.MethodDelete ||
		x.r.Method == http.MethodPost && strings.HasSuffix(x.path, "/cancel"))
	// What a model call leaves behind is the client's to fetch, whichever provider its route chose.
	followsCall := idle && x.pinned == "" && strings.HasPrefix(x.path, "/responses/")
	describes := idle && describesAllowed(&key, provider, x.path)
	switch {
	case !key.AllowsProvider(provider) && !followsCall && !describes:
		return nil, wire.Errorf(http.StatusForbidden, "route_not_allowed",
			"key %q may not use this endpoint, which needs %q among its routes", x.key, provider+"/*")
	case key.Metered() && !idle:
		return nil, wire.Errorf(http.StatusForbidden, "cost_unknown",
			"key %q has a limit on tokens or spending, and what this endpoint uses cannot be counted; use a key without one", x.key)
	}
	account := f.engine.Account(x.key)
	if account == nil {
		return func() {}, nil
	}
	if refusal := account.Pass(); refusal != nil {
		refusal.Advise(x.w.Header())
		return nil, refusal.Why
	}
	return func() { account.Settle(allowance.Use{}, allowance.Use{}) }, nil
}

func describesAllowed(key *config.Key, provider, path string) bool {
	model, ok := strings.CutPrefix(path, "/models/")
	return ok && key.Allows("", config.Target{Provider: provider, Model: model})
}
