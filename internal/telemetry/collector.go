package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/hourgate/hourgate/internal/config"
	"github.com/hourgate/hourgate/internal/pause"
)

const (
	postWithin = 10 * time.Second
	retryFor   = 30 * time.Second // before a batch is given up
	maxReply   = 64 << 10

	protobufType = "application/x-protobuf"
)

var (
	errRejected = errors.New("the collector rejected them; its own log may say why")
	errNoReply  = fmt.Errorf("no reply came in %v", postWithin)
	errWebPage  = errors.New("the reply is a web page; check observe.traces.endpoint")
)

// A collector is the far end of OTLP over HTTP. OpenTelemetry's own exporter is
// not used because it links gRPC, obeys the environment, follows redirects with
// its headers, and puts the collector's reply in its errors.
type collector struct {
	url       *url.URL
	header    http.Header
	transport http.RoundTripper
	zipper    *gzip.Writer
}

func newCollector(traces *config.Traces, transport http.RoundTripper, version string) *collector {
	c := &collector{url: traces.URL, transport: transport, header: http.Header{"User-Agent": {"hourgate/" + version}}}
	for name, value := range traces.Headers {
		c.header.Set(name, value)
	}
	c.header.Set("Content-Type", protobufType)
	c.header.Set("Content-Encoding", "gzip")
	c.zipper, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return c
}

// A passingError is one after which the same request may succeed.
type passingError struct {
	error
	wait time.Duration // the least that the collector asked for
}

// export sends data, and returns how many of its spans the collector rejected.
func (c *collector) export(ctx context.Context, data *tracepb.TracesData) (rejected int64, err error) {
	// OTLP defines TracesData to have the same bytes as an export request.
	message, err := proto.Marshal(data)
	if err != nil {
		return 0, err
	}
	var body bytes.Buffer
	c.zipper.Reset(&body)
	_, _ = c.zipper.Write(message) // a buffer takes anything
	_ = c.zipper.Close()

	giveUp := time.Now().Add(retryFor)
	for backoff := 250 * time.Millisecond; ; backoff *= 2 {
		rejected, err = c.post(ctx, body.Bytes())
		passing, ok := errors.AsType[passingError](err)
		wait := max(passing.wait, backoff+rand.N(backoff)) // replicas must not return in step
		if !ok || wait > time.Until(giveUp) || pause.For(ctx, wait) != nil {
			return rejected, err
		}
	}
}

// post makes one try. Its errors hold nothing of the reply, which may quote a header.
func (c *collector) post(ctx context.Context, body []byte) (rejected int64, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, postWithin, errNoReply)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header, req.Host = c.header, c.header.Get("Host")
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return 0, passingError{error: cmp.Or(context.Cause(ctx), err)}
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, maxReply)) // the status has said whether they arrived

	switch contentType := resp.Header.Get("Content-Type"); {
	case resp.StatusCode/100 != 2:
		return 0, statusError(resp)
	case strings.HasPrefix(contentType, "text/html") && len(reply) > 0:
		return 0, errWebPage // a tracing tool's own pages answer at any path
	case strings.HasPrefix(contentType, protobufType):
		return rejectedSpans(reply), nil
	}
	return 0, nil
}

func statusError(resp *http.Response) error {
	err := fmt.Errorf("the collector answered HTTP %d", resp.StatusCode)
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests, status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		asked, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		return passingError{err, time.Duration(asked) * time.Second}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w; check observe.traces.headers", err)
	case status/100 == 3, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return fmt.Errorf("%w; observe.traces.endpoint is the whole URL, which most often ends in /v1/traces", err)
	}
	return err
}

// rejectedSpans reads partial_success.rejected_spans, which is field 1 of field 1.
// The reply's generated type would bring gRPC along.
func rejectedSpans(reply []byte) int64 {
	partial, _ := protowire.ConsumeBytes(firstField(reply, protowire.BytesType))
	n, _ := protowire.ConsumeVarint(firstField(partial, protowire.VarintType))
	return max(0, int64(n))
}

// firstField returns the encoded value of a message's field 1, or nil.
func firstField(message []byte, want protowire.Type) []byte {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == 1 && kind == want {
			return message[protowire.SizeTag(1):size]
		}
		message = message[size:]
	}
}
