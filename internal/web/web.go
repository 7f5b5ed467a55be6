// Package web is the dashboard: pages drawn on the server, and their JSON. It
// only reads the store, and checks no credentials: its caller guards it.
package web

import (
	"cmp"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/hourgate/hourgate/internal/clock/watch"
	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/route"
	"github.com/hourgate/hourgate/internal/store"
)

// Options configure the dashboard. Only Store is required.
type Options struct {
	Store        *store.Store
	Config       *config.Config // for its SLOs and promises; may be nil
	Zone         *time.Location // for readers who choose none; nil is UTC
	Demo         bool           // says on every page that the providers are simulated
	Dropped      func() int64   // how many records never reached the store
	ExampleModel string         // for the curl line that an empty store shows
	Version      string         // of the build, for the footer
	// Routing returns how the routes' targets stand. It may be nil.
	Routing func(now time.Time) []route.Status
	// Clock says how the host's clocks stand. It is nil if this process does not watch them.
	Clock func() *watch.State
	Log   *slog.Logger     // nil discards
	Now   func() time.Time // nil is time.Now
}

type server struct {
	Options
	pages     map[string]*template.Template
	analysing chan struct{} // holds a token while an analysis runs
	advice    adviceMemo
	endpoints []Endpoint
}

// navigation lists the pages in the header. Moving between them keeps the filters.
var navigation = []struct{ label, path string }{
	{"Heat map", "/"},
	{"Advice", "/advise"},
	{"Rhythm", "/report"},
	{"Causes", "/explain"},
	{"Routes", "/routes"},
	{"Caches", "/cache"},
	{"Thinking", "/thinking"},
	{"SLOs", "/slo"},
	{"Stability", "/stability"},
	{"Forecast", "/forecast"},
	{"Capacity", "/capacity"},
	{"Jobs", "/jobs"},
	{"Evals", "/evals"},
	{"Clock", "/clock"},
	{"Usage", "/usage"},
	{"Requests", "/requests"},
}

// New returns the dashboard. It answers every path, with a 404 if need be.
func New(o Options) http.Handler {
	o.Zone = cmp.Or(o.Zone, time.UTC)
	o.Config = cmp.Or(o.Config, new(config.Config))
	o.ExampleModel = cmp.Or(o.ExampleModel, "PROVIDER/MODEL")
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Dropped == nil {
		o.Dropped = func() int64 { return 0 }
	}
	if o.Routing == nil {
		o.Routing = func(time.Time) []route.Status { return nil }
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	s := &server{Options: o, pages: parsePages(), analysing: make(chan struct{}, 1)}
	return secured(s.routes())
}

func (s *server) routes() *http.ServeMux {
	heatmapParams := slices.Concat(filterParams, []string{"metric"})
	listParams := slices.Concat(filterParams, []string{"outcome", "before", "limit"})
	mux := http.NewServeMux()
	mux.Handle("/{$}", s.page(s.overviewPage, slices.Concat(heatmapParams, []string{"percentile"})...))
	mux.Handle("/requests", s.page(s.requestsPage, listParams...))
	mux.Handle("/requests/{id}", s.page(s.requestPage, "tz"))
	serveJSON(s, mux, "/api/v1/heatmap", s.heatmapJSON, heatmapParams...)
	serveJSON(s, mux, "/api/v1/requests", s.requestsJSON, listParams...)
	serveJSON(s, mux, "/api/v1/requests/{id}", s.named)
	serveJSON(s, mux, "/api/v1/alerts", s.alerts, "since", "tz")
	mux.Handle("/login", s.handle([]string{"next", "wrong", "wait"}, s.loginPage))
	advisePage.serve(s, mux)
	reportPage.serve(s, mux)
	explainPage.serve(s, mux)
	routesPage.serve(s, mux)
	cachePage.serve(s, mux)
	thinkingPage.serve(s, mux)
	sloPage.serve(s, mux)
	stabilityPage.serve(s, mux)
	forecastPage.serve(s, mux)
	capacityPage.serve(s, mux)
	clockPage.serve(s, mux)
	usagePage.serve(s, mux)
	s.serveJobs(mux)
	s.serveEvals(mux)
	for _, a := range assets {
		mux.Handle(a.path, s.readOnly(a.ServeHTTP))
	}
	mux.Handle("/favicon.ico", s.readOnly(assets["icon.svg"].ServeHTTP))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, &problem{status: http.StatusNotFound, Message: "Hourgate has nothing at this address."})
	})
	return mux
}

// The pages have no script and no inline style, so the policy allows neither:
// text that ever escaped a template could still do nothing.
const contentSecurityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secured(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func (s *server) readOnly(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			s.refuse(w, r, &problem{status: http.StatusMethodNotAllowed, Message: "This address answers only GET and HEAD."})
			return
		}
		next(w, r)
	})
}
