package upstream

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/hourgate/hourgate/internal/socket"
)

// smallBody is the most that is copied, so that net/http sends it along with
// the headers, as it does only for a reader that it knows to be in memory.
const smallBody = 16 << 10

// A loan lends the pieces of a body to net/http, which may go on reading after
// the reply has come. Once the loan has ended, their memory can be used again.
type loan struct {
	mu     sync.Mutex
	pieces [][]byte
	ended  bool
}

// lend makes pieces the body of req.
func (l *loan) lend(req *http.Request, pieces [][]byte) {
	for _, p := range pieces {
		req.ContentLength += int64(len(p))
	}
	if l.pieces = pieces; req.ContentLength > smallBody {
		req.GetBody = l.open
	} else {
		whole := bytes.Join(pieces, nil)
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(whole)), nil }
	}
	req.Body, _ = req.GetBody()
}

func (l *loan) open() (io.ReadCloser, error) {
	return io.NopCloser(&borrower{loan: l, rest: slices.Clone(l.pieces)}), nil
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
}

type borrower struct {
	loan *loan
	rest net.Buffers
}

func (b *borrower) Read(p []byte) (int, error) {
	b.loan.mu.Lock()
	defer b.loan.mu.Unlock()
	if b.loan.ended && len(b.rest) > 0 {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.rest.Read(p)
}

// writeTo keeps the loan from ending while it writes. Closing the reply, which
// comes first, ends a write that is stuck.
func (b *borrower) writeTo(c net.Conn) (int64, error) {
	b.loan.mu.Lock()
	defer b.loan.mu.Unlock()
	if b.loan.ended {
		return 0, http.ErrBodyReadAfterClose
	}
	return socket.WriteAll(c, &b.rest)
}

// A bulkConn sends a long prompt from where it lies, in one system call. A plain
// connection would copy it, 32 KiB at a time.
type bulkConn struct{ net.Conn }

func (c bulkConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*borrower); ok {
			return body.writeTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}

// NetConn returns the connection that c wraps.
func (c bulkConn) NetConn() net.Conn { return c.Conn }
