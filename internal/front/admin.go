package front

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/hourgate/hourgate/internal/wire"
)

type adminPortKey struct{}

// AdminPort returns what to serve on admin_listen, given what is served on listen.
func AdminPort(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), adminPortKey{}, true)))
	})
}

func (g *guard) onAdminPort(r *http.Request) bool {
	return g.cfg.AdminListen != "" && r.Context().Value(adminPortKey{}) != nil
}

// serveAdmin answers all that is not in a provider's API.
func (f *front) serveAdmin(x *exchange) {
	g, w, r := f.guard, x.w, x.r
	path, reads := r.URL.Path, r.Method == http.MethodGet || r.Method == http.MethodHead
	switch {
	case g.cfg.AdminListen != "" && !g.onAdminPort(r):
		why := notFound(r)
		why.Message += "; the dashboard and /metrics are on the port of admin_listen"
		x.refuse(why)
	case path == "/login" && r.Method == http.MethodPost:
		g.signIn(w, r)
	case path == "/logout" && r.Method == http.MethodPost:
		g.signOut(w, r)
	case r.Method == http.MethodPost && !strings.HasPrefix(path, "/api/v1/"):
		x.refuse(notFound(r))
	case reads && (path == "/login" || path == "/favicon.ico" || path == "/assets/style.css" || path == "/assets/icon.svg"):
		f.admin.ServeHTTP(w, r)
	default:
		f.serveGuarded(x, reads)
	}
}

func (f *front) serveGuarded(x *exchange, reads bool) {
	w, r := x.w, x.r
	switch v := f.guard.judgeAdmin(r); {
	case v == admitted:
		f.admin.ServeHTTP(w, r)
	case reads && f.cfg.AdminToken != "" && strings.HasPrefix(r.Header.Get("Accept"), "text/html"):
		http.Redirect(w, r, loginURL(r.URL.RequestURI(), ""), http.StatusSeeOther)
	case v == throttled:
		w.Header().Set("Retry-After", strconv.Itoa(int(longestTurn.Seconds())))
		x.refuse(wire.Errorf(http.StatusTooManyRequests, "too_many_guesses", "too many wrong tokens have come from this address; try again in a few seconds"))
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="Hourgate", charset="UTF-8"`)
		x.refuse(wire.Errorf(http.StatusUnauthorized, "admin_token_required",
			"send the %s as a bearer token, or as the password with any user name; a client's key does not serve", f.guard.tokenFor(r)))
	}
}

func (g *guard) takesMetricsToken(r *http.Request) bool {
	return r.URL.Path == "/metrics" && g.cfg.MetricsToken != ""
}

func (g *guard) tokenFor(r *http.Request) string {
	if g.takesMetricsToken(r) {
		return "metrics token"
	}
	return "admin token"
}

func (g *guard) judgeAdmin(r *http.Request) verdict {
	_, token, isBasic := r.BasicAuth()
	if !isBasic {
		token = secretIn(r.Header.Get("Authorization"))
	}
	given, guarded, metrics := digestOf(token), g.cfg.AdminToken != "", g.takesMetricsToken(r)
	_, isClient := g.keys[given]
	switch {
	case guarded && g.sessionOf(r) != "":
		return admitted
	case guarded || metrics:
		return g.guesses.judge(r, token, guarded && given == g.admin || metrics && given == g.metrics)
	case isClient:
		return denied
	}
	return admitted
}
