package front

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hourgate/hourgate/internal/socket"
)

// net/http turns a write that overflows its 4 KiB buffer into three system
// calls: the buffer, the rest, and the end of the chunk. They cost more than
// all of Hourgate's own work on those bytes, so they are gathered into one.
const minGathered, maxGathered = 3 << 10, 128 << 10

var gathered = sync.Pool{New: func() any { return new([]byte) }}

// stuckClient is how long a client may go without reading.
const stuckClient = 5 * time.Minute

// Listener returns what server should serve in the place of l.
func Listener(server *http.Server, l net.Listener) net.Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	return listener{l}
}

type (
	connKey  struct{}
	listener struct{ net.Listener }
)

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: socket.Lean(c)}, nil
}

// A conn is a client's. It carries HTTP/1, so one goroutine at a time writes to it.
type conn struct {
	net.Conn
	held    *[]byte   // nil unless gathering
	renewed time.Time // when the write deadline was last put off
}

// connOf returns the connection of r, or nil if it cannot gather.
func connOf(r *http.Request) *conn {
	if c, ok := r.Context().Value(connKey{}).(*conn); ok && r.ProtoMajor == 1 {
		return c
	}
	return nil
}

// gather calls write, and sends all that it wrote at once.
func (c *conn) gather(write func() error) error {
	held := gathered.Get().(*[]byte)
	defer gathered.Put(held)
	*held, c.held = (*held)[:0], held
	err := write()
	if c.held = nil; err == nil {
		_, err = c.Write(*held)
	}
	if err != nil {
		_ = c.Close() // net/http believes that the bytes went, and would write on
	}
	return err
}

// Write limits each write, since a limit on a whole reply would cut long streams.
func (c *conn) Write(p []byte) (int, error) {
	if c.held != nil {
		*c.held = append(*c.held, p...)
		return len(p), nil
	}
	if time.Since(c.renewed) > time.Second {
		c.renewed = time.Now()
		_ = c.Conn.SetWriteDeadline(c.renewed.Add(stuckClient)) // the write fails too, if this does
	}
	return c.Conn.Write(p)
}

// SetWriteDeadline keeps net/http from clearing Write's own after each reply.
func (*conn) SetWriteDeadline(time.Time) error { return nil }

// CloseWrite lets net/http get a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
