//go:build unix

package direct

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hourgate/hourgate/internal/socket"
)

// serveTLS returns a server that r trusts, which answers with its protocol and the size of the body.
func serveTLS(r *rig, http2 bool) (*httptest.Server, origin) {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		n, _ := io.Copy(io.Discard, req.Body)
		fmt.Fprint(w, req.Proto, " ", n)
	}))
	s.EnableHTTP2, s.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	s.StartTLS()
	r.t.Cleanup(s.Close)
	r.Standard.TLSClientConfig, r.Standard.ForceAttemptHTTP2 = s.Client().Transport.(*http.Transport).TLSClientConfig, true
	return s, origin{"https", s.Listener.Addr().String()}
}

func TestTLS_TakesOverFromTheSecondCallToAServerWithNoHTTP2(t *testing.T) {
	r := newRig(t)
	s, to := serveTLS(r, false)
	for _, size := range []int{1, 1, inlineBody + 1, 8 << 20, 1} {
		if got, want := r.post(s.URL, strings.Repeat("a", size)), fmt.Sprint("200 HTTP/1.1 ", size); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if r.dials.Load() != 2 || len(r.idle[to]) != 1 {
		t.Fatalf("dialled %d times, and kept %d", r.dials.Load(), len(r.idle[to]))
	}
	s.CloseClientConnections()
	for socket.Quiet(r.idle[to][0].socket) {
		time.Sleep(time.Millisecond) // until the kernel has heard
	}
	if got := r.post(s.URL, "ab"); got != "200 HTTP/1.1 2" {
		t.Errorf("after the server hung up, got %q", got)
	}
}

func TestTLS_KeepsToHTTP2AndOffersItAgain(t *testing.T) {
	r := newRig(t)
	s, to := serveTLS(r, true)
	r.noHTTP2.Store(to, time.Now().Add(-offerAgain))
	for range 3 {
		if got := r.post(s.URL, "a"); got != "200 HTTP/2.0 1" {
			t.Errorf("got %q", got)
		}
	}
}

func TestTLS_ChecksTheCertificate(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"unknown authority": func(r *rig) { r.Standard.TLSClientConfig.RootCAs = x509.NewCertPool() },
		"not other.test":    func(r *rig) { r.Standard.TLSClientConfig.ServerName = "other.test" },
	} {
		r := newRig(t)
		s, to := serveTLS(r, false)
		r.noHTTP2.Store(to, time.Now())
		spoil(r)
		if got := r.post(s.URL, "a"); !strings.Contains(got, name) {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}

// A corked connection keeps what is written after the handshake, so that it can go in one packet.
type corked struct {
	net.Conn
	held *bytes.Buffer
}

func (c *corked) Write(p []byte) (int, error) {
	if c.held != nil {
		return c.held.Write(p)
	}
	return c.Conn.Write(p)
}

// TLS takes what follows a reply off the socket, which then seems quiet.
func TestTLS_DropsAConnectionWithMoreAfterTheReply(t *testing.T) {
	const reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"
	for name, follow := range map[string]func(*tls.Conn){
		"a second reply": func(c *tls.Conn) { _, _ = io.WriteString(c, reply+"no") },
		"a goodbye":      func(c *tls.Conn) { _ = c.CloseWrite() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			certified, _ := serveTLS(r, false)
			address := listen(t, func(plain net.Conn) {
				cork := &corked{Conn: plain}
				c := tls.Server(cork, certified.TLS)
				if _, err := http.ReadRequest(bufio.NewReader(c)); err == nil {
					cork.held = new(bytes.Buffer)
					_, _ = io.WriteString(c, reply+"hi")
					follow(c)
					_ = plain.SetWriteDeadline(time.Time{}) // which the goodbye has set
					_, _ = cork.held.WriteTo(plain)
				}
			})
			r.noHTTP2.Store(origin{"https", address}, time.Now())
			for call := range 2 {
				if got := r.post("https://"+address, "a"); got != "200 hi" {
					t.Errorf("call %d got %q", call, got)
				}
			}
		})
	}
}
