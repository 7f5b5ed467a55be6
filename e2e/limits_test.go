//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// A filler yields x for ever.
type filler struct{}

var block = bytes.Repeat([]byte("x"), 64<<10)

func (filler) Read(p []byte) (int, error) { return copy(p, block), nil }

// padded yields size bytes, which are x between before and after.
func padded(before string, size int64, after string) io.Reader {
	return io.MultiReader(strings.NewReader(before), io.LimitReader(filler{}, size-int64(len(before)+len(after))), strings.NewReader(after))
}

const endless = 1 << 50

// sizedReplies answers with as much as the request's headers ask for.
func sizedReplies(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	kind, size := "reply", int64(200)
	_, _ = fmt.Sscan(r.Header.Get("X-Send"), &kind, &size)
	body := padded(`{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],"pad":"`, 200, `"}`)
	w.Header().Set("Content-Type", "application/json")
	switch kind {
	case "headers":
		w.Header().Set("X-Pad", strings.Repeat("x", int(size)))
	case "event":
		w.Header().Set("Content-Type", "text/event-stream")
		body = io.MultiReader(
			strings.NewReader(`data: {"choices":[{"index":0,"delta":{"content":"hi"}}]}`+"\n\n"),
			padded(`data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"pad":"`, size, "\"}\n\n"), strings.NewReader("data: [DONE]\n\n"))
	case "opening", "text":
		w.Header().Set("Content-Type", "text/event-stream")
		sendEvents(w, kind, size)
		return
	default:
		body = padded(`{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],"pad":"`, size, `"}`)
	}
	_, _ = io.Copy(w, body)
}

// sendEvents sends size bytes of an answer's text, or of events with no token and then an error.
func sendEvents(w io.Writer, kind string, size int64) {
	event, last := `data: {"choices":[{"index":0,"delta":{"content":"%s"}}]}`+"\n\n", `{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`
	if kind == "opening" {
		event, last = `data: {"choices":[],"pad":"%s"}`+"\n\n", `{"error":{"message":"busy","code":"server_is_overloaded"}}`
	}
	for one := fmt.Appendf(nil, event, block); size >= int64(len(one)); size -= int64(len(one)) {
		if _, err := w.Write(one); err != nil {
			return
		}
	}
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", last)
}

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1000
	t.text = append(t.text[max(len(t.text)-kept, 0):], p[max(len(p)-kept, 0):]...)
	return len(p), nil
}

// bomb returns a gigabyte of request, compressed. Both formats allow one stream after another.
func bomb(t *testing.T, compressor func(io.Writer) io.WriteCloser) io.Reader {
	var one bytes.Buffer
	w := compressor(&one)
	_, err := io.CopyN(w, filler{}, 4<<20)
	check(t, err)
	check(t, w.Close())
	return bytes.NewReader(bytes.Repeat(one.Bytes(), 256))
}

// windowed returns a small call as a zstd frame that asks for a window of 2^bits bytes (RFC 8878, 3.1.1).
func windowed(bits byte) io.Reader {
	const call = `{"model":"m"}`
	return bytes.NewReader(append([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, (bits - 10) << 3, byte(len(call))<<3 | 1, 0, 0}, call...))
}

type limitCase struct {
	name   string
	body   io.Reader
	header string
	status int
	says   string
}

func (c limitCase) try(t *testing.T, s *server) { c.tryAt(t, s, "POST /v1/chat/completions") }

// tryAt sends the case as "METHOD /path".
func (c limitCase) tryAt(t *testing.T, s *server, line string) {
	method, path, _ := strings.Cut(line, " ")
	req, _ := http.NewRequestWithContext(t.Context(), method, s.url+path, c.body)
	if name, value, _ := strings.Cut(c.header, ": "); name != "" {
		req.Header.Set(name, value)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := (&http.Client{Transport: new(http.Transport), CheckRedirect: stay, Timeout: 2 * patience}).Do(req)
	if err != nil {
		t.Errorf("%s: %v", c.name, err)
		return
	}
	defer resp.Body.Close()
	var end tail
	_, _ = io.Copy(&end, resp.Body) // a 431 ends with the connection
	end.text = append(end.text, resp.Header.Get("Location")...)
	if resp.StatusCode != c.status || !strings.Contains(string(end.text), c.says) {
		t.Errorf("%s: got %d %s, want %d with %q", c.name, resp.StatusCode, end.text, c.status, c.says)
	}
}

func startCapped(t *testing.T, mebibytes int, settings string) *server {
	provider := httptest.NewServer(http.HandlerFunc(sizedReplies))
	t.Cleanup(provider.Close)
	h := newHome(t)
	text := fmt.Appendf(nil, "providers: {p: {base_url: %q, speaks: [chat]}}\n%s", provider.URL, settings)
	check(t, os.WriteFile(filepath.Join(string(h), "hourgate.yaml"), text, 0o600))
	return h.startUnder(t, fmt.Sprint("-d ", mebibytes<<10))
}

func TestLimits_OfARequest_JustUnderAndFarOverInLittleMemory(t *testing.T) {
	t.Parallel()
	const maxBody = 4 << 20
	s := startCapped(t, 512, "max_body: 4MiB\nroutes: {pair: {targets: [p/a, p/b], strategy: ordered}}")
	call := func(more string) io.Reader { return strings.NewReader(`{"model":"m"` + more + "}") }
	named := func(n int) io.Reader { return padded(`{"model":"`, int64(n+len(`{"model":""}`)), `"}`) }
	nested := func(n int) io.Reader { return call(`,"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1)) }
	numbered := func(format string, n int) string {
		var all strings.Builder
		for i := range n {
			fmt.Fprintf(&all, format, i)
		}
		return all.String()
	}
	pair := func() io.Reader { return strings.NewReader(`{"model":"pair","stream":true}`) }
	x := func(n int) string { return strings.Repeat("x", n) }
	gzipped := bomb(t, func(w io.Writer) io.WriteCloser { z, _ := gzip.NewWriterLevel(w, gzip.BestCompression); return z })
	zstded := bomb(t, func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z })
	var all sync.WaitGroup
	for _, c := range []limitCase{
		{"body", padded(`{"model":"m","a":"`, maxBody, `"}`), "", 200, "stop"},
		{"an endless body", padded(`{"model":"m","a":"`, endless, ""), "", 413, "limit of 4.0 MiB (max_body)"},
		{"gzip", gzipped, "Content-Encoding: gzip", 413, "max_body"},
		{"zstd", zstded, "Content-Encoding: zstd", 413, "max_body"},
		{"a zstd window", windowed(27), "Content-Encoding: zstd", 200, "stop"},
		{"another at once", windowed(27), "Content-Encoding: zstd", 200, "stop"},
		{"a wide zstd window", windowed(40), "Content-Encoding: zstd", 400, "window is over the limit of 128 MiB"},
		{"nesting", nested(512), "", 200, "stop"},
		{"deep nesting", nested(2_000_000), "", 400, "512"},
		{"fields", call(numbered(`,"f%d":0`, 1023)), "", 200, "stop"},
		{"many fields", call(numbered(`,"f%d":0`, 300_000)), "", 400, "1024"},
		{"model", named(256), "", 200, "stop"},
		{"a long model", named(4_000_000), "", 400, "256"},
		{"headers", call(""), "X-Pad: " + x(255<<10), 200, "stop"},
		{"long headers", call(""), "X-Pad: " + x(32<<20), 431, "Too Large"},
		{"tags", call(""), "Hourgate-Tags: " + numbered("t%d="+x(256)+",", 32), 200, "stop"},
		{"many tags", call(""), "Hourgate-Tags: " + numbered("t%d=v,", 20_000), 400, "32 tags"},
		{"a long tag", call(""), "Hourgate-Tags: t=" + x(200_000), 400, "256 bytes"},
		{"session", call(""), "Hourgate-Session: " + x(256), 200, "stop"},
		{"a long session", call(""), "Hourgate-Session: " + x(200_000), 400, "256 bytes"},
		{"opening events", pair(), fmt.Sprint("X-Send: opening ", 8<<20), 503, "provider_error"},
		{"many opening events", pair(), fmt.Sprint("X-Send: opening ", 512<<20), 200, "busy"},
		{"a provider's headers", call(""), "X-Send: headers 1000000", 200, "stop"},
		{"a provider's long headers", call(""), "X-Send: headers 32000000", 502, "header"},
	} {
		all.Go(func() { c.try(t, s) })
	}
	all.Wait()
	check(t, s.Stop())
}

func TestLimits_OfAReply_JustUnderAndFarOverInAGigabyte(t *testing.T) {
	t.Parallel()
	for _, c := range []limitCase{
		{"event", nil, fmt.Sprint("X-Send: event ", 64<<20-100), 200, "[DONE]"},
		{"an endless event", nil, fmt.Sprint("X-Send: event ", endless), 200, "limit of 64 MiB"},
		{"reply", nil, fmt.Sprint("X-Send: reply ", 256<<20), 200, `xx"}`},
		{"an endless reply", nil, fmt.Sprint("X-Send: reply ", endless), 502, "limit of 256 MiB"},
	} {
		s := startCapped(t, 1024, "")
		c.body = strings.NewReader(fmt.Sprintf(`{"model":"m","stream":%t}`, strings.Contains(c.name, "event")))
		c.try(t, s)
		check(t, s.Stop())
	}
}
