package front

import (
	"crypto/sha256"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/wire"
)

// A digest stands for a secret, so that comparing takes no telling time.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// A guard decides who may use the gateway and the dashboard.
type guard struct {
	*Commons
	cfg      *config.Config
	loopback bool
	keys     map[digest]string // to their names

	adminLoopback  bool // of admin_listen
	admin, metrics digest
}

func newGuard(cfg *config.Config, c *Commons) *guard {
	g := &guard{Commons: c, cfg: cfg, keys: map[digest]string{}, admin: digestOf(cfg.AdminToken), metrics: digestOf(cfg.MetricsToken)}
	_, g.loopback = config.CheckListen(cfg.Listen)
	_, g.adminLoopback = config.CheckListen(cfg.AdminListen)
	for name, key := range cfg.Keys {
		g.keys[digestOf(key.Secret)] = name
		if key.OldSecret != "" {
			g.keys[digestOf(key.OldSecret)] = name
		}
	}
	return g
}

// checkSender keeps web pages out. Any page that the user opens can send
// requests to loopback, directly or by pointing its own name at it.
func (g *guard) checkSender(r *http.Request, isAPI bool) *wire.Error {
	if r.URL.Path == "/healthz" || r.URL.Path == "/readyz" {
		return nil // a probe names the pod's address, and its answer gives nothing away
	}
	if host := (&url.URL{Host: r.Host}).Hostname(); g.onLoopback(r) && !config.IsLoopback(host) && !g.allowsHost(host) {
		return wire.Errorf(http.StatusForbidden, "host_not_allowed",
			"the host name %q is not loopback; if it is yours, list it under allowed_hosts", wire.Clip(host))
	}
	foreign := false
	if origin := r.Header["Origin"]; origin != nil {
		_, host, _ := strings.Cut(origin[0], "://")
		foreign = !strings.EqualFold(host, r.Host)
	} else if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		foreign = isAPI || r.Header.Get("Sec-Fetch-Dest") != "document" // a link to the dashboard is fine
	}
	if foreign {
		return wire.Errorf(http.StatusForbidden, "origin_not_allowed", "requests from another origin's pages are refused")
	}
	return nil
}

func (g *guard) onLoopback(r *http.Request) bool {
	if g.onAdminPort(r) {
		return g.adminLoopback
	}
	return g.loopback
}

func (g *guard) allowsHost(host string) bool {
	return slices.ContainsFunc(g.cfg.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold((&url.URL{Host: allowed}).Hostname(), host)
	})
}

// identify returns the name of the request's key. It takes Hourgate's own
// secrets out of the request, so that nothing further on can pass them on.
func (g *guard) identify(r *http.Request) (name string, refusal *wire.Error) {
	moveQueryKey(r)
	if len(g.keys) == 0 && g.cfg.AdminToken == "" && g.cfg.MetricsToken == "" {
		return "", nil
	}
	for _, header := range keyHeaders {
		for _, value := range r.Header[header] {
			secret := digestOf(secretIn(value))
			owner, isKey := g.keys[secret]
			if isKey || secret == g.admin || secret == g.metrics {
				delete(r.Header, header)
			}
			if name == "" {
				name = owner
			}
		}
	}
	if name == "" && len(g.keys) > 0 {
		return "", wire.Errorf(http.StatusUnauthorized, "invalid_api_key",
			"send one of this gateway's keys, as the API key or in the Hourgate-Key header")
	}
	return name, nil
}

var keyHeaders = append([]string{"Hourgate-Key"}, upstream.KeyHeaders...)

func secretIn(value string) string {
	if scheme, token, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return value
}

func hasQueryKey(r *http.Request) bool { return r.URL.RawQuery != "" && r.URL.Query().Has("key") }

// moveQueryKey puts Gemini's ?key= in its header, where every other key is.
func moveQueryKey(r *http.Request) {
	if r.URL.RawQuery == "" {
		return
	}
	params := slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(param string) bool {
		values, _ := url.ParseQuery(param)
		if key := values.Get("key"); key != "" && r.Header.Get("X-Goog-Api-Key") == "" {
			r.Header.Set("X-Goog-Api-Key", key)
		}
		return values.Has("key")
	})
	r.URL.RawQuery = strings.Join(params, "&")
}
