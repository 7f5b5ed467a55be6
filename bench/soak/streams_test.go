//go:build bench && linux

package soak

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/hourgate/hourgate/internal/record"
)

const (
	openStreams  = 10_000
	maxPerStream = 1e9 / openStreams // bytes of resident memory, with all else that the process holds
)

func TestStreams(t *testing.T) {
	binary := build(t)
	for _, s := range []struct {
		upstream string
		promptKB int
		judged   bool
	}{{"clear", 1, true}, {"tls", 1, true}, {"h2", 1, true}, {"clear", 32, false}, {"tls", 32, false}} {
		t.Run(fmt.Sprintf("%s_%dKB", s.upstream, s.promptKB), func(t *testing.T) {
			n := roomFor(t, s.upstream)
			open, busy := holdStreams(t, binary, s.upstream, n, s.promptKB)
			t.Logf("%d streams: %.0f MB once open, and at most %.0f MB with other traffic (%.0f KB each)", n, open/1e6, busy/1e6, busy/1e3/float64(n))
			if s.judged && busy > maxPerStream*float64(n) {
				t.Errorf("that is over %.0f MB", maxPerStream*float64(n)/1e6)
			}
		})
	}
}

// roomFor returns how many streams the limit on descriptors allows. Over HTTP/1.1 each takes two, here and in the gateway.
func roomFor(t *testing.T, upstream string) int {
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	n := min(limit.Cur, 1<<20) - 50
	if upstream != "h2" {
		n /= 2
	}
	if n < openStreams*0.99 {
		t.Fatalf("the limit of %d descriptors is too low; raise it with ulimit -n", limit.Cur)
	}
	return min(int(n), openStreams)
}

// holdStreams returns the gateway's resident memory when n streams have their first token, and
// its peak after garbage has filled the heap to the collector's goal, as other calls would.
func holdStreams(t *testing.T, binary, upstream string, n, promptKB int) (open, busy float64) {
	s, finish := scripts[record.Chat], make(chan struct{})
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, s.opening+s.token)
		w.(http.Flusher).Flush()
		select {
		case <-finish:
			_, _ = io.WriteString(w, s.token+s.closing)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(provider.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if provider.EnableHTTP2 = upstream == "h2"; upstream == "clear" {
		provider.Start()
	} else {
		provider.StartTLS()
		must(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: provider.Certificate().Raw}), 0o600))
	}
	gateway := serve(t, binary, fmt.Sprintf(
		"{admin_token: %s, keys: {open: {secret: open-secret}}, providers: {p: {base_url: %q, api_key: k}}, routes: {chat: {targets: [p/m]}}}",
		adminToken, provider.URL), t.TempDir(), "SSL_CERT_FILE="+roots)

	replies, prompt := make([]*http.Response, n), strings.Repeat("words on", promptKB<<7)
	var opening errgroup.Group
	opening.SetLimit(16)
	for i := range replies {
		opening.Go(func() error {
			conn, err := gateway.dial(t.Context(), "tcp", "")
			if err != nil {
				return err
			}
			t.Cleanup(func() { conn.Close() })
			head, body := call{serial: i, dialect: record.Chat, model: "chat", key: "open", stream: true}.encode(prompt)
			peer{Conn: conn}.send(head + body)
			if replies[i], err = http.ReadResponse(bufio.NewReaderSize(conn, 512), nil); err == nil { //nolint:bodyclose // its connection is closed
				_, err = io.ReadFull(replies[i].Body, make([]byte, len(s.opening+s.token)))
			}
			return err
		})
	}
	must(t, opening.Wait())
	open = gateway.memory(t, "VmRSS")
	gateway.provokeCollections(t, scrape(t, gateway.dial)["go_memstats_next_gc_bytes"])
	busy = gateway.memory(t, "VmHWM")

	close(finish)
	for _, reply := range replies {
		if rest, err := io.ReadAll(reply.Body); err != nil || !strings.HasSuffix(string(rest), "data: [DONE]\n\n") {
			t.Fatalf("a stream ended with %q, %v", rest, err)
		}
	}
	return open, busy
}
