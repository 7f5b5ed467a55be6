package front

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/hourgate/hourgate/internal/record"
	"github.com/hourgate/hourgate/internal/upstream"
	"github.com/hourgate/hourgate/internal/upstream/cloud"
	"github.com/hourgate/hourgate/internal/wire"
	"github.com/hourgate/hourgate/internal/wire/dialects"
)

// besideCalls are the other resources that an SDK uses under the same base URL.
// The rest of a provider's API needs its name, under /providers/.
var besideCalls = []string{
	"/responses", "/conversations", "/moderations", "/images", "/audio", "/vector_stores", "/containers",
	"/messages/batches", "/cachedContents",
}

// forwardToOwner passes on a request that names no model to route by.
func (f *front) forwardToOwner(x *exchange) *wire.Error {
	if !slices.ContainsFunc(besideCalls, func(dir string) bool { return dialects.Within(x.path, dir) }) {
		return notFound(x.r)
	}
	if rest, ok := strings.CutPrefix(x.path, "/responses/"); ok {
		id, _, _ := strings.Cut(rest, "/")
		if origin := f.engine.Origin(id); origin != "" {
			return f.forward(x, origin)
		}
	}
	if provider := f.engine.Routes().Default(x.dialect); provider != "" {
		return f.forward(x, provider)
	}
	return wire.Errorf(http.StatusNotFound, "provider_not_found",
		"no provider is the default for %s requests; set default_provider, or name one as in /providers/NAME/v1%s",
		x.dialect, wire.Clip(x.path))
}

var (
	errRedirect = errors.New("the reply is a redirect, which is not followed")
	errEncoding = errors.New("the reply does not match its Content-Encoding")
	silent      = log.New(io.Discard, "", 0)
)

// forward passes a request on as it is, with the provider's key. It is not a
// call to a model, so it is neither timed nor recorded.
func (f *front) forward(x *exchange, provider string) *wire.Error {
	p, dialect := f.engine.Provider(provider), x.dialect
	if p.URLs[dialect] == nil || dialect == record.Chat && !slices.Contains(p.Speaks, dialect) {
		dialect = p.Speaks[0]
	}
	if refusal := p.CheckKey(x.r.Header); refusal != nil {
		return refusal
	}
	done, denied := f.admitForward(x, provider)
	if denied != nil {
		return denied
	}
	defer done()
	if x.r.ContentLength > int64(f.cfg.MaxBody) {
		return tooLarge(f.cfg.MaxBody)
	}
	x.r.Body = http.MaxBytesReader(x.w, x.r.Body, int64(f.cfg.MaxBody))
	client := http.NewResponseController(x.w)

	var refusal *wire.Error
	proxy := httputil.ReverseProxy{
		Transport: p.Transport,
		ErrorLog:  silent,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Header = p.URL(dialect, x.path, r.In.URL.RawQuery), p.Header(dialect, r.In.Header)
			r.Out.Host = r.Out.Header.Get("Host")
			if r.In.Header["Content-Encoding"] != nil {
				r.Out.Header["Content-Encoding"] = r.In.Header["Content-Encoding"]
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			if resp.StatusCode/100 == 3 && resp.StatusCode != http.StatusNotModified {
				return errRedirect
			}
			upstream.CleanReply(resp.Header)
			if p.Mask(x.r.Header, resp) != nil {
				return errEncoding
			}
			_ = client.EnableFullDuplex() // or a reply that starts early ends the reading of the request
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { refusal = f.unforwarded(provider, err) },
	}
	proxy.ServeHTTP(x.w, x.r)
	if refusal == nil && x.r.ContentLength != 0 {
		// In full duplex, net/http breaks the connection if it is left to read the rest of the body itself.
		_ = client.Flush()
		_ = x.r.Body.Close()
	}
	return refusal
}

// unforwarded says why a request that was passed on has no reply to give.
func (f *front) unforwarded(provider string, err error) *wire.Error {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge(f.cfg.MaxBody)
	}
	if unsent, ok := errors.AsType[*cloud.Refusal](err); ok {
		return wire.Errorf(unsent.Status, unsent.Code, "provider %q: %s", provider, unsent.Message)
	}
	if errors.Is(err, errRedirect) || errors.Is(err, errEncoding) {
		return wire.Errorf(http.StatusBadGateway, "bad_reply", "provider %q: %v", provider, err)
	}
	return wire.Errorf(http.StatusBadGateway, "unreachable", "provider %q: no reply came", provider)
}
