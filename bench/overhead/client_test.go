//go:build bench && linux

package overhead

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// sdkHeader is what OpenAI's Python SDK sends.
var sdkHeader = http.Header{
	"Accept":                      {"application/json"},
	"Authorization":               {"Bearer " + clientKey},
	"Content-Type":                {"application/json"},
	"User-Agent":                  {"OpenAI/Python 2.8.0"},
	"X-Stainless-Arch":            {"x64"},
	"X-Stainless-Lang":            {"python"},
	"X-Stainless-Os":              {"Linux"},
	"X-Stainless-Package-Version": {"2.8.0"},
	"X-Stainless-Retry-Count":     {"0"},
	"X-Stainless-Runtime":         {"CPython"},
	"X-Stainless-Runtime-Version": {"3.12.7"},
}

// A client makes a provider's exchange by way of one address.
type client struct {
	base     string
	path     string
	provider *provider
	request  []byte
	replies  [][]byte // it must get one of these
	serial   []byte   // what comes before a reply's random ID, if it has one
	http     http.Client
	begun    atomic.Int64
	calls    atomic.Int64 // that were answered in full
}

func newClient(t *testing.T, url string, p *provider) *client {
	c := &client{base: url, path: "/v1/chat/completions", provider: p, request: p.request, replies: p.replies}
	c.http = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: openStreams}, Timeout: time.Minute}
	t.Cleanup(c.http.CloseIdleConnections)
	return c
}

// buffers are one caller's.
type buffers struct {
	request []byte
	reply   []byte // with enough more room to see a wrong one
}

func (c *client) newBuffers() buffers {
	return buffers{slices.Clone(c.request), make([]byte, len(slices.Concat(c.replies...))+kb)}
}

// call makes one exchange and checks the reply. For a stream, it returns the
// wait for the first token, which is in the second event.
func (c *client) call(ctx context.Context, b buffers) (firstToken time.Duration, err error) {
	number(b.request, c.begun.Add(1))
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+c.path, bytes.NewReader(b.request))
	if err != nil {
		return 0, err
	}
	req.Header = sdkHeader
	start := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()

	var size, n int
	buf := b.reply
	for err == nil && size < len(buf) {
		n, err = resp.Body.Read(buf[size:])
		size += n
		if firstToken == 0 && bytes.Count(buf[:min(size, kb)], []byte("\n\n")) >= 2 {
			firstToken = time.Since(start)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("reply cut after %d bytes: %w", size, err)
	}
	c.blankSerial(buf[:size])
	same := func(want []byte) bool { return bytes.Equal(buf[:size], want) }
	if resp.StatusCode != http.StatusOK || !slices.ContainsFunc(c.replies, same) {
		return 0, fmt.Errorf("wrong reply: %s, %d bytes, ending %q", resp.Status, size, buf[max(0, size-kb):size])
	}
	c.calls.Add(1)
	return firstToken, nil
}

// load has each of several callers make one call after another until d has
// passed, and at least one. It returns how many they made.
func (c *client) load(ctx context.Context, callers int, d time.Duration) (int64, error) {
	before, end := c.calls.Load(), time.Now().Add(d)
	group, ctx := errgroup.WithContext(ctx)
	for i := range callers {
		group.Go(func() error {
			buf := c.newBuffers()
			// Real streams do not tick in step.
			time.Sleep(c.provider.gap * time.Duration(i) / time.Duration(callers))
			for {
				if _, err := c.call(ctx, buf); err != nil || time.Now().After(end) {
					return err
				}
			}
		})
	}
	err := group.Wait()
	return c.calls.Load() - before, err
}
