// Package direct makes HTTP/1.1 calls on the caller's goroutine.
//
// http.Transport gives each connection two goroutines, and hands every call from
// one to the next. Beside a model server on the same network, those hand-offs are
// much of what a gateway adds, and the goroutines are a third of an open stream's
// memory. net/http still parses every reply, and writes every request that is at all unusual.
package direct

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hourgate/hourgate/internal/socket"
)

// A Transport is an [http.RoundTripper] that is safe for concurrent use.
type Transport struct {
	// Standard takes every call that may go by HTTP/2 or a proxy. Its dialer, its
	// settings for TLS and its limits on headers and idle connections hold here too.
	Standard *http.Transport

	noHTTP2 sync.Map // of origins that have answered Standard in HTTP/1.1 over TLS, to when they did

	mu      sync.Mutex
	idle    map[origin][]*conn // the longest idle first
	sweeper *time.Timer        // nil while there are none
}

type origin struct{ scheme, host string }

func originOf(req *http.Request) origin { return origin{req.URL.Scheme, req.URL.Host} }

// offerAgain is how long a server that declined HTTP/2 is not offered it.
const offerAgain = 10 * time.Minute

// New returns a Transport that falls back on std, which must set DialContext,
// TLSHandshakeTimeout, MaxIdleConnsPerHost, IdleConnTimeout and MaxResponseHeaderBytes.
func New(std *http.Transport) *Transport {
	return &Transport{Standard: std, idle: map[origin][]*conn{}}
}

// RoundTrip sends req once. It is never repeated, since it may have been billed.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !t.takes(req) {
		resp, err := t.Standard.RoundTrip(req)
		if err == nil && resp.TLS != nil && resp.ProtoMajor == 1 {
			t.noHTTP2.Store(originOf(req), time.Now())
		}
		return resp, err
	}
	c, err := t.connect(req.Context(), req)
	if err != nil {
		_ = req.Body.Close()
		return nil, err
	}
	if trace := httptrace.ContextClientTrace(req.Context()); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: c.socket})
	}
	return c.roundTrip(req)
}

// takes reports whether req goes in HTTP/1.1 and by no proxy, with its body at hand.
func (t *Transport) takes(req *http.Request) bool {
	if !socket.CanTellQuiet || req.GetBody == nil || req.Body == nil {
		return false
	}
	if req.URL.Scheme != "http" {
		if at, declined := t.noHTTP2.Load(originOf(req)); !declined || time.Since(at.(time.Time)) >= offerAgain {
			return false
		}
	}
	if t.Standard.Proxy == nil {
		return true
	}
	proxy, err := t.Standard.Proxy(req)
	return proxy == nil && err == nil
}

func (t *Transport) connect(ctx context.Context, req *http.Request) (*conn, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	to := originOf(req)
	for c := t.take(to); c != nil; c = t.take(to) {
		if socket.Quiet(c.socket) {
			return c, nil
		}
		c.close()
	}
	name, err := httpguts.PunycodeHostPort(req.URL.Hostname())
	if err != nil {
		return nil, err
	}
	plain, err := t.Standard.DialContext(ctx, "tcp", net.JoinHostPort(name, cmp.Or(req.URL.Port(), usualPorts[to.scheme])))
	if err != nil {
		return nil, err
	}
	stream := plain
	if to.scheme == "https" {
		if stream, err = t.secure(ctx, plain, name); err != nil {
			t.noHTTP2.Delete(to) // it may want HTTP/2 by now
			_ = plain.Close()
			return nil, err
		}
	}
	return newConn(t, to, plain, stream), nil
}

var usualPorts = map[string]string{"http": "80", "https": "443"}

func (t *Transport) secure(ctx context.Context, plain net.Conn, name string) (net.Conn, error) {
	settings := cmp.Or(t.Standard.TLSClientConfig.Clone(), new(tls.Config))
	settings.ServerName, settings.NextProtos = cmp.Or(settings.ServerName, name), []string{"http/1.1"}
	ctx, cancel := context.WithTimeout(ctx, t.Standard.TLSHandshakeTimeout)
	defer cancel()
	secured, done := tls.Client(plain, settings), make(chan error)
	go func() { done <- secured.HandshakeContext(ctx) }() // or the stream would keep the deep stack that this needs
	return secured, <-done
}
