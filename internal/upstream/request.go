package upstream

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/hourgate/hourgate/internal/wire"
)

var (
	acceptGzip     = []string{"gzip"}
	acceptIdentity = []string{"identity"}
)

func (a *attempt) roundTrip(ctx context.Context) (*http.Response, error) {
	p, call := a.provider, a.call
	out := a.dialect.Address(call.Request, wire.Target{Model: call.Model, AskUsage: *p.StreamUsage})
	a.Edits, a.hideUsage = out.Edits, out.HideUsage
	if given := call.Answer; given != nil {
		return &http.Response{
			StatusCode: given.Status, Header: http.Header{"Content-Type": {jsonType}},
			ContentLength: int64(len(given.Body)), Body: io.NopCloser(bytes.NewReader(given.Body)),
		}, nil
	}
	req := http.Request{Method: http.MethodPost, URL: p.URL(call.Dialect, out.Path, call.Query), Header: p.Header(call.Dialect, call.Header)}
	req.Host = req.Header.Get("Host")
	// A compressor may hold events back, which would spoil their times.
	req.Header["Accept-Encoding"] = acceptGzip
	if call.Stream {
		req.Header["Accept-Encoding"] = acceptIdentity
	}
	if !hasType(req.Header, jsonType) {
		req.Header.Set("Content-Type", jsonType)
	}
	if p.cloud == nil {
		a.body.Lend(&req, out.Body)
		return p.Transport.RoundTrip(req.WithContext(ctx))
	}
	return a.viaCloud(req.WithContext(ctx), out)
}

func (a *attempt) viaCloud(req *http.Request, out wire.Outgoing) (*http.Response, error) {
	service := a.provider.cloud
	if err := service.Address(req, a.call.Request, a.call.Model, &out); err != nil {
		return nil, err
	}
	a.Edits = out.Edits
	a.body.Lend(req, out.Body)
	return service.Send(req)
}
