package direct

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"time"
)

// A body of up to inlineBody bytes fits in the sockets' buffers, so sending it
// cannot wait on a server that has replied without reading.
const inlineBody = 16 << 10

// A conn carries one call at a time.
type conn struct {
	pool      *Transport
	to        origin
	socket    net.Conn
	stream    net.Conn         // socket, or TLS over it
	limited   io.LimitedReader // of stream; it bounds a reply's head
	in        *bufio.Reader
	idleSince time.Time
}

func newConn(pool *Transport, to origin, socket, stream net.Conn) *conn {
	c := &conn{pool: pool, to: to, socket: socket, stream: stream, limited: io.LimitedReader{R: stream}}
	size := 4 << 10
	if to.scheme == "https" {
		size = 512 // TLS has a buffer of its own, so this one spares no system call
	}
	c.in = bufio.NewReaderSize(&c.limited, size)
	return c
}

// close says no goodbye in TLS, which could wait for a server that is not reading.
func (c *conn) close() { _ = c.socket.Close() }

// isDrained reports whether all that has left the socket has been read. What has not would pass for the next call's reply.
func (c *conn) isDrained() bool {
	if c.to.scheme != "https" {
		return c.in.Buffered() == 0
	}
	// TLS reads ahead, and shows what it has only to a read. One that is overdue leaves the socket alone.
	_ = c.socket.SetReadDeadline(time.Unix(1, 0)) // if this fails, so does the read
	_, err := c.in.Peek(1)
	return errors.Is(err, os.ErrDeadlineExceeded) && c.socket.SetReadDeadline(time.Time{}) == nil
}

func (c *conn) roundTrip(req *http.Request) (*http.Response, error) {
	b := &body{conn: c, ctx: req.Context(), unwatch: context.AfterFunc(req.Context(), c.close)}
	// A server that refuses a body may cut it short. Its reply says more than the
	// failed write, and if there is none then the read fails too.
	switch rest := c.offer(req); {
	case rest == nil:
	case req.ContentLength <= inlineBody:
		b.sendErr = c.send(rest)
	default:
		b.sent = make(chan error, 1)
		go func() { b.sent <- c.send(rest) }()
	}
	resp, err := c.receive(req)
	if err != nil {
		b.finish(err)
		return nil, cmp.Or(context.Cause(b.ctx), err)
	}
	b.source, b.last, resp.Body = resp.Body, isLast(resp), b
	return resp, nil
}

// isLast reports whether resp's server may be about to hang up. Some do so
// without saying, and a call that is sent meanwhile is lost.
func isLast(resp *http.Response) bool {
	switch status := resp.StatusCode; {
	case resp.Close, status < http.StatusOK:
		return true
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return false // these come in floods, and a dial for each would use up the ports
	case status >= http.StatusBadRequest:
		return true // it may have left the request unread, or its handler may have crashed
	}
	// llama.cpp hangs up after every stream, though it announces Keep-Alive.
	return resp.ContentLength < 0 && resp.Header.Get("Server") == "llama.cpp"
}

// receive returns the first reply that is not merely informational.
func (c *conn) receive(req *http.Request) (*http.Response, error) {
	limit := c.pool.Standard.MaxResponseHeaderBytes
	c.limited.N = limit
	if _, err := c.in.Peek(1); err != nil {
		return nil, err // ReadResponse would call an EOF here unexpected
	}
	for {
		switch resp, err := http.ReadResponse(c.in, req); {
		case err != nil && c.limited.N == 0:
			return nil, fmt.Errorf("its headers are over the limit of %d bytes", limit)
		case err != nil:
			return nil, err
		case resp.StatusCode >= http.StatusOK, resp.StatusCode == http.StatusSwitchingProtocols:
			c.limited.N = math.MaxInt64
			return resp, nil
		}
	}
}
