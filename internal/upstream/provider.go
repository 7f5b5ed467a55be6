// Package upstream makes one attempt at a provider, and times it.
package upstream

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/socket"
	"github.com/hourgate/hourgate/internal/upstream/cloud"
	"github.com/hourgate/hourgate/internal/upstream/direct"
	"github.com/hourgate/hourgate/internal/wire"
)

// A Dialer opens a connection, as net.Dialer's DialContext does.
type Dialer func(ctx context.Context, network, addr string) (net.Conn, error)

const connectTimeout = 10 * time.Second

// NewTransport returns the connections that providers share; dial may be nil.
// It limits only connecting, since a model may think in silence for minutes.
// Keepalives and pings find a connection that has died.
func NewTransport(dial Dialer) *direct.Transport {
	t := &http.Transport{
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 15 * time.Second},
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true,

		MaxResponseHeaderBytes: 1 << 20,
	}
	if dial == nil {
		t.Proxy = http.ProxyFromEnvironment
		dial = (&net.Dialer{Timeout: connectTimeout, KeepAlive: 15 * time.Second}).DialContext
	}
	t.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return socket.Lean(conn), nil
	}
	return direct.New(t)
}

// A Provider is a configured provider and the means to reach it.
type Provider struct {
	*config.Provider
	// Transport takes requests that are passed on as they came.
	Transport http.RoundTripper

	cloud     *cloud.Service // nil unless it is one
	simulated atomic.Bool
}

// NewProvider returns p as it is reached over shared. It dials nothing.
func NewProvider(p *config.Provider, shared http.RoundTripper) *Provider {
	if !p.IsCloud() {
		return &Provider{Provider: p, Transport: shared}
	}
	service := cloud.New(p, shared)
	return &Provider{Provider: p, Transport: service, cloud: service}
}

// ListsModels reports whether p can be asked for its models.
func (p *Provider) ListsModels() bool {
	return p.cloud == nil || p.cloud.Forwards(http.MethodGet, "/models")
}

// Simulated reports whether the provider is the simulator, as of its last reply.
func (p *Provider) Simulated() bool { return p.IsSimulator || p.simulated.Load() }

// NoteReply learns from the header of one of p's replies whether p is the simulator.
func (p *Provider) NoteReply(h http.Header) { p.simulated.Store(h[SimulatedHeader] != nil) }

// URL returns the address of one of p's endpoints.
func (p *Provider) URL(d record.Dialect, path, query string) *url.URL {
	u := *p.URLs[d]
	u.Path, u.RawPath = u.Path+path, ""
	if u.RawQuery != "" && query != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += query
	return &u
}

// CheckKey refuses a request for which p needs a key and there is none, so that
// the error can say where one is looked for.
func (p *Provider) CheckKey(client http.Header) *wire.Error {
	if p.KeyVariable == "" || p.APIKey != "" || p.UsesClientKey(client) {
		return nil
	}
	remedy := "set " + p.KeyVariable + " where hourgate runs"
	switch p.Credential {
	case config.OwnKey:
		remedy += ", or give the provider an api_key"
	case config.ClientKey:
		remedy = "send yours with the request"
	case config.ClientFirst:
		remedy += ", or send yours with the request"
	}
	return wire.Errorf(http.StatusUnauthorized, "no_provider_key", "there is no key for provider %q: %s", p.Name, remedy)
}
