// Package front is Hourgate as HTTP clients see it: the providers' APIs, and
// the checks that stand before them and before the dashboard.
package front

import (
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/hourgate/hourgate/causal"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/engine"
	"github.com/hourgate/hourgate/internal/jobs"
	"github.com/hourgate/hourgate/internal/jobs/openaibatch"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

type front struct {
	*Commons
	cfg     *config.Config
	engine  *engine.Engine
	jobs    *jobs.Desk
	batches *openaibatch.Service
	guard   *guard
	admin   http.Handler
}

// New returns the handler for Hourgate's port. Admin gets every path that is
// not part of a provider's API, once the request has passed the guard.
func New(cfg *config.Config, c *Commons, e *engine.Engine, desk *jobs.Desk, batches *openaibatch.Service, admin http.Handler) http.Handler {
	return &front{Commons: c, cfg: cfg, engine: e, jobs: desk, batches: batches, guard: newGuard(cfg, c), admin: admin}
}

// An exchange is a request to one of the providers' APIs.
type exchange struct {
	w       http.ResponseWriter
	r       *http.Request
	arrived time.Time
	dialect record.Dialect
	pinned  string        // the provider named under /providers/
	path    string        // what follows that, and the API's version
	key     string        // the name of the client's key
	clock   *causal.Clock // set once the client is known
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{w: w, r: r, arrived: time.Now()}
	isAPI := x.locate()
	if refusal := f.guard.checkSender(r, isAPI); refusal != nil {
		x.refuse(refusal)
		return
	}
	switch path := r.URL.Path; {
	case isAPI && f.guard.onAdminPort(r):
		x.refuse(wire.Errorf(http.StatusNotFound, "not_found", "this is the admin port; the providers' APIs are on the port of listen"))
	case isAPI:
		if refusal := f.serveAPI(x); refusal != nil {
			x.refuse(refusal)
		}
	case path == "/healthz", path == "/readyz", path == "/" && r.Method == http.MethodHead:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "ok\n")
	case path == "/upload/v1beta/files":
		x.dialect = record.Gemini
		x.refuse(foreignFiles(x))
	default:
		f.serveAdmin(x)
	}
}

// locate reads the URL, and reports whether it is in one of the providers' APIs.
func (x *exchange) locate() bool {
	rest, pinned := strings.CutPrefix(strings.TrimSuffix(x.r.URL.Path, "/"), "/providers/")
	if pinned {
		x.pinned, _, _ = strings.Cut(rest, "/")
		if rest = rest[len(x.pinned):]; x.pinned == "" {
			return true // with no path, which is not found
		}
	}
	var version string
	version, x.path = dialects.CutVersion(rest)
	if x.dialect = dialects.Recognize(version, x.path, x.r.Header); hasQueryKey(x.r) {
		x.dialect = record.Gemini
	}
	return pinned || version != ""
}

// serveAPI answers x, or returns why it will not.
func (f *front) serveAPI(x *exchange) (refusal *wire.Error) {
	call, isCall := dialects.Find(x.path)
	if isCall {
		x.dialect = call.Dialect
	}
	if strings.EqualFold(x.r.Header.Get("Upgrade"), "websocket") {
		// This is the one status on which Codex turns to HTTP without retrying.
		return wire.Errorf(http.StatusUpgradeRequired, "websocket_unsupported", "WebSockets are not served; use HTTP")
	}
	if x.key, refusal = f.guard.identify(x.r); refusal != nil {
		return refusal
	}
	x.clock = f.engine.Clock()
	if x.mergeStamp(); !isCall || x.r.Method != http.MethodPost {
		stamp(x.clock, x.w.Header()) // for the replies that do not stamp themselves
	}
	switch {
	case x.path != "" && path.Clean(x.path) != x.path:
		return notFound(x.r) // it could climb out of a provider's base URL
	case x.pinned != "" && f.engine.Provider(x.pinned) == nil:
		return wire.Errorf(http.StatusNotFound, "provider_not_found", "there is no provider %q", wire.Clip(x.pinned))
	case isCall && x.r.Method == http.MethodPost:
		return f.infer(x, call)
	case isCall && x.pinned == "":
		x.w.Header().Set("Allow", http.MethodPost)
		return wire.Errorf(http.StatusMethodNotAllowed, "method_not_allowed", "this endpoint takes POST")
	case x.pinned != "":
		return f.forward(x, x.pinned)
	case dialects.Within(x.path, "/jobs"):
		return f.serveJobs(x)
	case dialects.Within(x.path, "/files"), dialects.Within(x.path, "/batches"):
		return f.serveBatches(x)
	case dialects.Within(x.path, "/models") && x.r.Method == http.MethodGet:
		return f.models(x)
	}
	return f.forwardToOwner(x)
}

func notFound(r *http.Request) *wire.Error {
	return wire.Errorf(http.StatusNotFound, "not_found",
		"there is nothing at %s %q; the base URL ends in /v1 for OpenAI's SDKs, and has no path for Anthropic's and Gemini's",
		wire.Clip(r.Method), wire.Clip(r.URL.Path))
}

func (x *exchange) refuse(why *wire.Error) {
	x.writeJSON(why.Status, dialects.For(x.dialect).ErrorBody(why))
}

func (x *exchange) writeJSON(status int, body []byte) {
	x.w.Header().Set("Content-Type", "application/json")
	stamp(x.clock, x.w.Header())
	x.w.WriteHeader(status)
	_, _ = x.w.Write(body)
}
