//go:build unix

package direct

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/hourgate/hourgate/internal/socket"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a Transport that counts its dials.
type rig struct {
	*Transport
	t     *testing.T
	dials atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.Transport = New(&http.Transport{
		MaxIdleConnsPerHost: 2, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 8 << 10, TLSHandshakeTimeout: time.Minute,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			r.dials.Add(1)
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	})
	t.Cleanup(r.CloseIdleConnections)
	return r
}

func (r *rig) open(ctx context.Context, url, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	return r.RoundTrip(req)
}

// post returns the status and body of the reply, or the error.
func (r *rig) post(url, body string) string {
	resp, err := r.open(r.t.Context(), url, body)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, reply)
}

func serve(t *testing.T, h http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s
}

// listen gives each connection in turn to answer, and returns the address.
func listen(t *testing.T, answer func(net.Conn)) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			defer c.Close() // they stay open until the listener closes
			answer(c)
		}
	}()
	return l.Addr().String()
}

// serveRaw answers the head of each connection's first request with reply. It
// then reads nothing more, and hangs up only if told to.
func serveRaw(t *testing.T, reply string, hangUp bool) string {
	return "http://" + listen(t, func(c net.Conn) {
		if _, err := http.ReadRequest(bufio.NewReader(c)); err == nil {
			_, _ = io.WriteString(c, reply)
		}
		if hangUp {
			c.Close()
		}
	})
}

func countBody(w http.ResponseWriter, r *http.Request) {
	n, _ := io.Copy(io.Discard, r.Body)
	fmt.Fprint(w, n)
}

func TestRoundTrip_UsesAConnectionAgain(t *testing.T) {
	r, s := newRig(t), serve(t, countBody)
	for _, size := range []int{1, inlineBody, inlineBody + 1, 8 << 20, 1} {
		if got, want := r.post(s.URL, strings.Repeat("a", size)), fmt.Sprint("200 ", size); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if n := r.dials.Load(); n != 1 {
		t.Errorf("dialled %d times", n)
	}
}

func TestRoundTrip_PassesOverAConnectionThatTheServerClosed(t *testing.T) {
	r, s := newRig(t), serve(t, countBody)
	r.post(s.URL, "a")
	s.CloseClientConnections()
	for socket.Quiet(r.idle[origin{"http", s.Listener.Addr().String()}][0].socket) {
		time.Sleep(time.Millisecond) // until the kernel has heard
	}
	if got := r.post(s.URL, "ab"); got != "200 2" || r.dials.Load() != 2 {
		t.Errorf("got %q after %d dials", got, r.dials.Load())
	}
}

// The servers here stay open, as one that is about to hang up seems to be.
func TestRoundTrip_DropsAConnectionThatMayCloseUnannounced(t *testing.T) {
	const plain, stream = "Content-Length: 0\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
	for reply, wantKept := range map[string]bool{
		"200 OK\r\nServer: llama.cpp\r\n" + stream: false,
		"200 OK\r\nServer: llama.cpp\r\n" + plain:  true,
		"200 OK\r\nServer: uvicorn\r\n" + stream:   true,
		"413 No\r\n" + plain:                       false,
		"500 No\r\n" + plain:                       false,
		"429 No\r\n" + plain:                       true,
		"503 No\r\n" + plain:                       true,
	} {
		r := newRig(t)
		got := r.post(serveRaw(t, "HTTP/1.1 "+reply, false), "a")
		if kept := len(r.idle) > 0; got != reply[:4] || kept != wantKept {
			t.Errorf("%q: got %q, and kept is %v", reply, got, kept)
		}
	}
}

// Each of these leaves a connection that must not carry another call.
func TestRoundTrip_OddReplies(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n"
	for name, tt := range map[string]struct {
		reply  string
		hangUp bool
		size   int
		want   string
	}{
		"informational first":     {reply: "HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Connection: close\r\n\r\nhi", want: "200 hi"},
		"ended by closing":        {reply: "HTTP/1.0 200 OK\r\n\r\nhi", hangUp: true, want: "200 hi"},
		"more than it announced":  {reply: ok + "\r\nhi" + ok + "\r\nno", want: "200 hi"},
		"less than it announced":  {reply: ok + "\r\nh", hangUp: true, want: "unexpected EOF"},
		"none":                    {hangUp: true, want: "EOF"},
		"endless headers":         {reply: ok + strings.Repeat("X: y\r\n", 2000), want: "its headers are over the limit of 8192 bytes"},
		"before the body is read": {reply: "HTTP/1.1 429 No\r\nContent-Length: 0\r\n\r\n", size: 32 << 20, want: "429 "},
	} {
		t.Run(name, func(t *testing.T) {
			r, url := newRig(t), serveRaw(t, tt.reply, tt.hangUp)
			for range 2 {
				if got := r.post(url, strings.Repeat("a", tt.size+1)); got != tt.want {
					t.Errorf("got %q, want %q", got, tt.want)
				}
			}
			if n := r.dials.Load(); n != 2 {
				t.Errorf("two calls took %d dials", n)
			}
		})
	}
}

func TestRoundTrip_EndingACallEarlyReachesTheServer(t *testing.T) {
	cause := errors.New("the client left")
	for _, how := range []string{"cancel before the head", "cancel in the body", "close the body"} {
		t.Run(how, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			heard := make(chan struct{})
			s := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if countBody(w, r); how == "cancel before the head" {
					cancel(cause)
				} else {
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
				close(heard)
			})
			resp, err := newRig(t).open(ctx, s.URL, "a")
			want := cause
			if err == nil {
				if how == "close the body" {
					want = http.ErrBodyReadAfterClose
					resp.Body.Close()
				} else {
					cancel(cause)
				}
				_, err = io.ReadAll(resp.Body)
			}
			if <-heard; !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestRoundTrip_DialsWhatTheStandardTransportWould(t *testing.T) {
	r := newRig(t)
	r.Standard.DialContext = func(_ context.Context, _, addr string) (net.Conn, error) { return nil, errors.New(addr) }
	for host, want := range map[string]string{
		"bücher.test": "xn--bcher-kva.test:80", "bücher.test:81": "xn--bcher-kva.test:81", "my_host.test": "my_host.test:80", "[::1]": "[::1]:80",
	} {
		if got := r.post("http://"+host, "a"); got != want {
			t.Errorf("dialled %q, want %q", got, want)
		}
	}
}

func TestRoundTrip_HonoursAProxy(t *testing.T) {
	r := newRig(t)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	r.Standard.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	target := serve(t, countBody).URL + "/v1"
	if got := r.post(target, "a"); got != "200 "+target {
		t.Errorf("got %q", got)
	}
}

func TestPool_BoundsIdleConnectionsInNumberAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := newRig(t), time.Now()
		closedAfter := make(chan time.Duration, 3)
		for range 3 {
			near, far := net.Pipe()
			go func() {
				_, _ = io.ReadAll(far)
				closedAfter <- time.Since(start)
			}()
			r.keep(newConn(r.Transport, origin{}, near, near))
			time.Sleep(10 * time.Second)
		}
		for _, want := range []time.Duration{20 * time.Second, 60 * time.Second, 70 * time.Second} {
			if got := <-closedAfter; got != want {
				t.Errorf("one closed after %v, want %v", got, want)
			}
		}
	})
}

func TestArrived_CountsTheBodyThatCameWithTheHead(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("a", 1000)) })
	resp, err := newRig(t).open(t.Context(), s.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	before := Arrived(resp)
	if resp.Body.Close(); before != 1000 || Arrived(resp) != 0 {
		t.Errorf("got %d, and %d once closed; want 1000 and 0", before, Arrived(resp))
	}
}
