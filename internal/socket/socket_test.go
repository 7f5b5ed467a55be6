package socket

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"testing"
	"time"
)

// pair returns the two ends of a connection, the first of them wrapped.
func pair(t testing.TB, wrap func(net.Conn) net.Conn) (net.Conn, *net.TCPConn) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	near, err1 := net.Dial("tcp", l.Addr().String())
	far, err2 := l.Accept()
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	_ = near.(*net.TCPConn).SetWriteBuffer(32 << 10) // so that writes are cut short
	return wrap(near), far.(*net.TCPConn)
}

func TestLean_CarriesEveryByteBothWays(t *testing.T) {
	c, far := pair(t, Lean)
	go func() {
		_, _ = io.Copy(far, far)
		far.Close()
	}()
	text := make([]byte, 3<<20)
	_, _ = rand.Read(text)
	go func() {
		defer func() { _ = c.(interface{ CloseWrite() error }).CloseWrite() }()
		sizes := []int{0, 1, 200 << 10, 7, 0, 30 << 10, 1, 2, 3, 4, 300 << 10, 100 << 10}
		for turn, rest := 0, text; len(rest) > 0; turn++ {
			var pieces [][]byte
			for _, size := range sizes[:1+5*turn%len(sizes)] {
				size = min(size, len(rest))
				pieces, rest = append(pieces, rest[:size]), rest[size:]
			}
			for _, p := range Offer(c, pieces) {
				_, _ = c.Write(p)
			}
			want := min(sizes[turn%len(sizes)], len(rest))
			if n, err := c.Write(rest[:want]); n != want || err != nil {
				t.Errorf("wrote %d of %d bytes: %v", n, want, err)
			}
			rest = rest[want:]
		}
	}()
	if got, err := io.ReadAll(c); err != nil || !bytes.Equal(got, text) {
		t.Errorf("%d of %d bytes came back, or other ones: %v", len(got), len(text), err)
	}
}

func TestLean_FailsAsPackageNetDoes(t *testing.T) {
	reset := func(_ net.Conn, far *net.TCPConn) { _ = far.SetLinger(0); far.Close() }
	mishaps := map[string]func(net.Conn, *net.TCPConn){
		"overdue":       func(c net.Conn, _ *net.TCPConn) { _ = c.SetDeadline(time.Unix(1, 0)) },
		"overdue later": func(c net.Conn, _ *net.TCPConn) { _ = c.SetDeadline(time.Now().Add(5 * time.Millisecond)) },
		"closed":        func(c net.Conn, _ *net.TCPConn) { c.Close() },
		"closed later":  func(c net.Conn, _ *net.TCPConn) { time.AfterFunc(5*time.Millisecond, func() { c.Close() }) },
		"hung up":       func(_ net.Conn, far *net.TCPConn) { far.Close() },
		"reset":         reset,
	}
	for name, befall := range mishaps {
		describe := func(wrap func(net.Conn) net.Conn) (told []string) {
			c, far := pair(t, wrap)
			befall(c, far)
			_, readErr := c.Read(make([]byte, 1))
			_, writeErr := c.Write([]byte("x"))
			for _, err := range []error{readErr, writeErr} {
				if op, ok := errors.AsType[*net.OpError](err); ok {
					told = append(told, fmt.Sprint(op.Op, op.Net, op.Source == c.LocalAddr(), op.Addr == c.RemoteAddr(), op.Timeout(), op.Err))
				} else {
					told = append(told, fmt.Sprint(err))
				}
			}
			return told
		}
		if got, want := describe(Lean), describe(func(c net.Conn) net.Conn { return c }); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestQuiet(t *testing.T) {
	if !CanTellQuiet {
		t.Skip("not on", runtime.GOOS)
	}
	for _, stir := range []func(*net.TCPConn){func(far *net.TCPConn) { far.Close() }, func(far *net.TCPConn) { _, _ = far.Write([]byte("x")) }} {
		c, far := pair(t, Lean)
		if !Quiet(c) {
			t.Error("a new connection is not quiet")
		}
		stir(far)
		for limit := time.Now().Add(time.Minute); Quiet(c); time.Sleep(time.Millisecond) {
			if time.Now().After(limit) {
				t.Fatal("it is still quiet")
			}
		}
	}
}

func BenchmarkLean(b *testing.B) {
	c, far := pair(b, Lean)
	chunk := make([]byte, 280)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = c.Write(chunk)
		_, _ = far.Read(chunk)
		_, _ = far.Write(chunk)
		_, _ = c.Read(chunk)
	}
}
