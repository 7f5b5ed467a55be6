package direct

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// A body is a reply's. It gives its connection back once it is read to the end.
// Only the call's context may interrupt a read.
type body struct {
	conn    *conn
	source  io.Reader
	ctx     context.Context
	unwatch func() bool
	last    bool // no other call may follow on this connection

	sent    chan error // of the request, if another goroutine sends it
	sendErr error
	err     error // that ended the call
}

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	n, err := b.source.Read(p)
	if err != nil {
		if !errors.Is(err, io.EOF) {
			err = cmp.Or(context.Cause(b.ctx), err)
		}
		b.finish(err)
	}
	return n, err
}

// Arrived returns how much of a reply's body is known to have come, and has not been read.
func Arrived(resp *http.Response) int {
	if b, ok := resp.Body.(*body); ok && b.err == nil {
		return b.conn.in.Buffered()
	}
	return 0
}

// Close drops the connection of an unfinished reply, which cancels the call.
func (b *body) Close() error {
	if b.err == nil {
		b.finish(http.ErrBodyReadAfterClose)
	}
	return nil
}

func (b *body) finish(err error) {
	b.err = err
	if b.unwatch() && b.source != nil && errors.Is(err, io.EOF) && !b.last && b.wasSent() && b.conn.isDrained() {
		b.conn.pool.keep(b.conn)
	} else {
		b.conn.close()
	}
}

// sendGrace is how long after its reply a request may take to be seen as sent.
const sendGrace = 50 * time.Millisecond

func (b *body) wasSent() bool {
	if b.sent == nil {
		return b.sendErr == nil
	}
	select {
	case err := <-b.sent:
		return err == nil
	case <-time.After(sendGrace):
		return false
	}
}
