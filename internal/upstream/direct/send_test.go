//go:build unix

package direct

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"testing"

	"github.com/hourgate/hourgate/internal/socket"
)

// FuzzHead holds a head that is written here to the one that net/http writes.
func FuzzHead(f *testing.F) {
	f.Add("", "/v1/chat/completions", "", "X-Stainless-Lang", " python ")
	f.Add("[::1]:80", "/models/a b:c", "alt=sse&k=%20", "User-Agent", "é/1")
	for _, name := range []string{"User-Agent", "Host", "Content-Length", "Transfer-Encoding", "Trailer", "lower", "a b", ""} {
		f.Add("", "", "", name, "")
		f.Add("", "", "", name, "7")
	}
	for _, odd := range []string{"a\r\nX: y", "a b", "\x00", "bücher.example", "[fe80::1%en0]"} {
		f.Add(odd, "/", "", "A", "b")
		f.Add("", odd, odd, "A", "b")
		f.Add("", "/", "", "A", odd)
	}
	f.Fuzz(func(t *testing.T, host, path, query, name, value string) {
		req := &http.Request{
			Method: http.MethodPost, Host: host, URL: &url.URL{Scheme: "http", Host: "provider:8000", Path: path, RawQuery: query},
			Header: http.Header{"Accept": {"a", "b"}, name: {value}},
		}
		new(Loan).Lend(req, [][]byte{[]byte("{}")})
		head, isUsual := appendHead(nil, req)
		if !isUsual {
			return
		}
		var theirs bytes.Buffer
		if err := req.Write(&theirs); err != nil {
			t.Fatalf("net/http refuses %q: %v", head, err)
		}
		fields := func(head []byte) (lines map[string]int) {
			lines = map[string]int{}
			for line := range bytes.SplitSeq(head, []byte("\r\n")) {
				name, value, _ := bytes.Cut(line, []byte(":"))
				lines[fmt.Sprintf("%s:%s", name, bytes.Trim(value, " \t"))]++
			}
			return lines
		}
		if !reflect.DeepEqual(fields(append(head, "{}"...)), fields(theirs.Bytes())) {
			t.Errorf("got %q, want %q", head, theirs.Bytes())
		}
	})
}

func TestRoundTrip_SendsALoanWhole(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%x %d", sha256.Sum256(body), len(r.Header.Get("Padding")))
	})
	text := make([]byte, 2<<20)
	_, _ = rand.Read(text)
	for _, wrap := range []func(net.Conn) net.Conn{socket.Lean, func(c net.Conn) net.Conn { return c }} {
		r := newRig(t)
		r.Standard.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			c, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return wrap(c), c.(*net.TCPConn).SetWriteBuffer(32 << 10) // so that it takes only a part
		}
		for i, size := range []int{3, inlineBody, 200 << 10, len(text), 200 << 10, 3} {
			padding := i / 4 * (150 << 10) // the socket takes only a part of this head
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL, nil)
			req.Header.Set("Padding", string(bytes.Repeat([]byte("a"), padding)))
			var loan Loan
			loan.Lend(req, [][]byte{text[:1], nil, text[1 : size-1], text[size-1 : size]})
			resp, err := r.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			if loan.End(); string(got) != fmt.Sprintf("%x %d", sha256.Sum256(text[:size]), padding) {
				t.Errorf("a body of %d bytes was changed", size)
			}
		}
	}
}

func TestLoan_IsNotReadOnceEnded(t *testing.T) {
	var loan Loan
	req := new(http.Request)
	loan.Lend(req, [][]byte{[]byte("a"), []byte("b")})
	if all, err := io.ReadAll(req.Body); string(all) != "ab" || err != nil {
		t.Errorf("got %q, %v", all, err)
	}
	again, _ := req.GetBody()
	loan.End()
	_, readErr := again.Read(make([]byte, 1))
	for _, err := range []error{readErr, loan.write(bufio.NewWriter(nil), loan.pieces)} {
		if !errors.Is(err, http.ErrBodyReadAfterClose) {
			t.Errorf("got %v", err)
		}
	}
}
