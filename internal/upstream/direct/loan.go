package direct

import (
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
)

// A Loan lends the pieces of a body to a transport, which may go on reading after the reply has come.
// Once the loan has ended, their memory can be used again. A [Transport] sends them from where they lie.
type Loan struct {
	mu     sync.Mutex
	pieces [][]byte
	ended  bool
}

// Lend makes pieces the body of req.
func (l *Loan) Lend(req *http.Request, pieces [][]byte) {
	for _, p := range pieces {
		req.ContentLength += int64(len(p))
	}
	l.pieces, req.Body = pieces, &borrower{loan: l}
	req.GetBody = func() (io.ReadCloser, error) { return &borrower{loan: l}, nil }
}

// End waits for a write of the pieces that is under way. Closing the reply, which must come first, ends one that is stuck.
func (l *Loan) End() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
}

// write writes what is left of a message that has some of l's pieces.
func (l *Loan) write(w io.Writer, rest net.Buffers) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return http.ErrBodyReadAfterClose
	}
	_, err := rest.WriteTo(w)
	return err
}

type borrower struct {
	loan *Loan
	rest net.Buffers // nil before the first read
}

func (b *borrower) Read(p []byte) (int, error) {
	b.loan.mu.Lock()
	defer b.loan.mu.Unlock()
	if b.rest == nil {
		b.rest = slices.Clone(b.loan.pieces)
	}
	if b.loan.ended && len(b.rest) > 0 {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.rest.Read(p)
}

func (*borrower) Close() error { return nil }
