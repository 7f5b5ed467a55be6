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
	"sync/atomic"
	"testing"
)

func TestLimits_OfFormsAndQueries_JustUnderAndFarOverInLittleMemory(t *testing.T) {
	t.Parallel()
	s := startCapped(t, 512, "admin_token: t")
	const (
		upload, login = "Content-Type: multipart/form-data; boundary=b", "Content-Type: application/x-www-form-urlencoded"
		admin         = "Authorization: Bearer t"
		before        = "--b\r\nContent-Disposition: form-data; name=purpose\r\n\r\nbatch\r\n--b\r\nContent-Disposition: form-data; name=file; filename=f\r\n\r\n"
		after         = "\r\n--b--\r\n"
	)
	file := func(size int64) io.Reader { return padded(before, size+int64(len(before+after)), after) }
	x := func(n int) string { return strings.Repeat("x", n) }
	query := strings.ReplaceAll("route=X&provider=X&model=X&region=X", "X", strings.Repeat("%78", 1024))
	for _, c := range []struct {
		line string
		limitCase
	}{
		{"POST /v1/files", limitCase{"a file", file(200 << 20), upload, 200, `"bytes":209715200`}},
		{"POST /v1/files", limitCase{"an endless file", file(endless), upload, 413, "limit of 200 MiB"}},
		{"POST /login", limitCase{"the login form", padded("next=/slo&token=t&a=", 64<<10, ""), login, 303, "/slo"}},
		{"POST /login", limitCase{"an endless login form", padded("token=t&a=", endless, ""), login, 303, "/login?wrong"}},
		{"GET /api/v1/requests?" + query + strings.Repeat("&", 16<<10-len(query)), limitCase{"a query", nil, admin, 200, "requests"}},
		{"GET /api/v1/requests?" + strings.Repeat("&", 250<<10), limitCase{"a long query", nil, admin, 400, "16384 bytes"}},
		{"GET /api/v1/requests?model=" + x(1024), limitCase{"a value", nil, admin, 200, "requests"}},
		{"GET /api/v1/requests?model=" + x(16_000), limitCase{"a long value", nil, admin, 400, "1024 bytes"}},
	} {
		c.tryAt(t, s, c.line)
	}
	check(t, s.Stop())
}

func TestLimits_OfTheConfig_JustUnderAndFarOverInLittleMemory(t *testing.T) {
	t.Parallel()
	const start = "providers: {openai: {}}\n"
	hosts := func(n int) string { return start + "allowed_hosts: [" + strings.Repeat("a,", n) + "]" }
	var copies strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&copies, "  r%d: *r\n", i)
	}
	aliases := start + "routes:\n  r: &r {targets: [openai/m], match: [" + strings.Repeat("a,", 100_000) + "]}\n" + copies.String()
	for _, c := range []struct {
		name, text string
		size       int64 // to which it is stretched
		says       string
	}{
		{"size", start + "#" + strings.Repeat("x", 4<<20-len(start)-1), 0, "is valid"},
		{"a terabyte", start, 1 << 40, "limit of 4 MiB"},
		{"values", hosts(499_000), 0, "is valid"},
		{"many values", hosts(2_000_000), 0, "more than 500000 values"},
		{"aliases", aliases, 0, "more than 500000 values"},
	} {
		h := newHome(t)
		file := filepath.Join(string(h), "hourgate.yaml")
		check(t, os.WriteFile(file, []byte(c.text), 0o600))
		check(t, os.Truncate(file, max(c.size, int64(len(c.text)))))
		out, _ := under(h.command(t.Context(), "check"), "-d 786432").CombinedOutput()
		contains(t, c.name, string(out[:min(len(out), 1000)]), c.says)
	}
}

// The bodies add up to more than three times the memory that the gateway may have.
func TestLimits_OfAllBodiesTogether_FarOverInLittleMemory(t *testing.T) {
	t.Parallel()
	const calls, size = 120, 15 << 20
	var reached, refused, served atomic.Int64
	release := make(chan struct{})
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Hold") != "" {
			reached.Add(1)
			<-release
		}
		sizedReplies(w, r)
	}))
	t.Cleanup(provider.Close)
	h := newHome(t)
	text := fmt.Appendf(nil, "{providers: {p: {base_url: %q}}, max_body: 16MiB, max_bodies: 96MiB}", provider.URL)
	check(t, os.WriteFile(filepath.Join(string(h), "hourgate.yaml"), text, 0o600))
	s := h.startUnder(t, fmt.Sprint("-d ", 512<<10))

	body := func() io.Reader { return padded(`{"model":"m","a":"`, size, `"}`) }
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = io.Copy(z, body())
	check(t, z.Close())
	var all sync.WaitGroup
	defer all.Wait()
	open := sync.OnceFunc(func() { close(release) })
	defer open()
	for i := range calls {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/v1/chat/completions", body())
		switch req.Header.Set("X-Hold", "yes"); i % 3 {
		case 0:
			req.ContentLength = size
		case 1:
			req.Body = io.NopCloser(bytes.NewReader(packed.Bytes()))
			req.Header.Set("Content-Encoding", "gzip")
		}
		all.Go(func() {
			resp, err := new(http.Transport).RoundTrip(req)
			if err != nil { // the reset that follows a refusal can overtake it, on a busy machine
				refused.Add(1)
				return
			}
			defer resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				served.Add(1)
				return
			}
			equal(t, "a refusal", fmt.Sprint(resp.StatusCode, resp.Header["Retry-After"]), "503 [1]")
			refused.Add(1)
		})
	}
	await(t, "each call to be held or refused", func() bool { return reached.Load()+refused.Load() == calls })
	limitCase{"a small call meanwhile", strings.NewReader(`{"model":"m"}`), "", 200, "stop"}.try(t, s)
	open()
	all.Wait()
	if n := served.Load(); n != reached.Load() || n < 1 || n*size > 96<<20 {
		t.Errorf("%d calls were held, and %d served", reached.Load(), n)
	}
	limitCase{"a large call afterwards", body(), "", 200, "stop"}.try(t, s)
	check(t, s.Stop())
}
